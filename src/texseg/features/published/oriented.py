"""What the fractal and energy features share: one windowed measure of each Gabor response."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import numpy as np

from texseg.arrays import Array, Shape, trim
from texseg.base.errors import check_range
from texseg.features.base import FeatureBlock, channel_labels
from texseg.filters.bank import GaborBank
from texseg.filters.masks import MAX_LENGTH
from texseg.study.study import Study

_WORKING_MAPS = 16  # a strip's partial responses and the measure's own arrays


class Measure(Protocol):
    """A local statistic of one response."""

    @property
    def name(self) -> str: ...

    @property
    def halo(self) -> Shape: ...

    def __call__(self, response: Array) -> Array:
        """The statistic wherever ``halo`` fits."""


def window_shape(window: int, steps: tuple[float, ...]) -> Shape:
    """The odd number of pixels on each axis that a window's side covers."""
    check_range("window", window, 1, MAX_LENGTH, whole=True)
    return tuple(2 * int(window / 2 / step) + 1 for step in steps)


@dataclass(frozen=True)
class OrientedFeature:
    """The settings of the bank and the window. Lengths are in pixels of the finest axis, at scale 1."""

    wavelengths: tuple[float, ...] = field(
        default=(2.5, 4.0, 6.3, 10.0), metadata={"help": "Wavelengths of the Gabor filters, in pixels."}
    )
    n_directions: int | None = field(
        default=None, metadata={"help": "Filter directions at each wavelength: 8 in 2-D and 13 in 3-D."}
    )
    envelope: float = field(default=0.45, metadata={"help": "The filters' σx, in wavelengths."})
    aspect: float = field(default=1.0, metadata={"help": "The filters' σy over their σx."})
    mask_size: int | None = field(
        default=None, metadata={"help": "Side of the filters' masks, in pixels. They reach 3σ unless set."}
    )
    window: int = field(default=9, metadata={"help": "Side of the window that is measured, in pixels."})
    invariant: bool = field(default=False, metadata={"help": "Give a texture one class at any rotation."})

    def __post_init__(self) -> None:
        # Steps so fine that they leave out no wavelength: that depends on the study's scale.
        bank = self.bank((1e-3, 1e-3))
        window_shape(self.window, bank.steps)
        object.__setattr__(self, "wavelengths", bank.wavelengths)

    def bank(self, steps: tuple[float, ...] = (1.0, 1.0)) -> GaborBank:
        """The filters, for pixels of these sizes."""
        return GaborBank(
            self.wavelengths, self.n_directions, self.envelope, self.aspect, self.mask_size, steps
        )

    def measure(self, steps: tuple[float, ...]) -> Measure:
        raise NotImplementedError

    def fit(self, study: Study) -> "OrientedExtractor":
        steps = tuple(step / (study.scale or 1) for step in study.steps)  # longer lengths are finer pixels
        return OrientedExtractor(self.bank(steps), self.measure(steps), self.invariant, channel_labels(study))


@dataclass(frozen=True)
class OrientedExtractor:
    """Maps in the order channel, wavelength, direction."""

    bank: GaborBank
    measure: Measure
    invariant: bool
    channels: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        names = [name for wavelength in self.bank.wavelengths for name in self._names_at(wavelength)]
        return tuple(f"{channel}{self.measure.name}_{name}" for channel in self.channels for name in names)

    @property
    def halo(self) -> Shape:
        return tuple(a + b for a, b in zip(self.bank.halo, self.measure.halo, strict=True))

    @property
    def alignment(self) -> Shape:
        return (1,) * len(self.halo)

    @property
    def bytes_per_pixel(self) -> int:
        return 4 * (len(self.names) + _WORKING_MAPS + 3 * len(self.bank.directions) * self.invariant)

    def compute(self, pixels: Array) -> FeatureBlock:
        shape = trim(pixels[0], self.halo).shape
        counts = [len(self._names_at(wavelength)) for wavelength in self.bank.wavelengths]
        maps = np.empty((len(pixels), sum(counts), *shape), np.float32)
        for channel, out in zip(pixels, maps, strict=True):
            parts = dict(zip(self.bank.wavelengths, np.split(out, np.cumsum(counts)[:-1]), strict=True))
            self.bank.scan(channel, self.measure.halo[0], partial(self._fill, parts))
        return FeatureBlock.of(maps.reshape(-1, *shape))

    def _fill(
        self,
        parts: dict[float, Array],
        wavelength: float,
        rows: slice,
        responses: Iterator[tuple[int, Array]],
    ) -> None:
        out = parts[wavelength][:, rows]
        circle = self.invariant and self._is_circle(wavelength)
        values = np.empty((len(self.bank.directions), *out.shape[1:]), np.float32) if circle else out
        for index, response in responses:
            values[index] = self.measure(response)
        if circle:
            _harmonics(values, out)
        elif self.invariant:
            out.sort(axis=0)

    def _is_circle(self, wavelength: float) -> bool:
        """Whether a rotation only shifts this wavelength's directions round."""
        return self.bank.directions_at(wavelength).shape == (len(self.bank.directions), 2)

    def _names_at(self, wavelength: float) -> list[str]:
        names = self.bank.names_at(wavelength)
        if not self.invariant:
            return names
        kind, count = (
            ("harmonic", len(names) // 2 + 1) if self._is_circle(wavelength) else ("rank", len(names))
        )
        return [f"w{wavelength:g}_{kind}{index}" for index in range(count)]


def _harmonics(values: Array, out: Array) -> None:
    """Magnitudes of the DFT over the first axis, divided by its length so that the first is the mean."""
    basis = np.fft.rfft(np.eye(len(values)), axis=0, norm="forward").astype(np.complex64)
    parts = np.concatenate([basis.real, basis.imag]) @ values.reshape(len(values), -1)
    real, imaginary = np.square(parts, out=parts).reshape(2, *out.shape)
    np.sqrt(real + imaginary, out=out)
