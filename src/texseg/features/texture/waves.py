"""Magnitudes of complex Gabor filters, sampled no more finely than they vary.

``GaborBank`` gives the paper's real filters at every pixel. These drop samples between the axes' passes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from texseg.arrays import Array, Shape, trim
from texseg.base.cached import cached_property
from texseg.filters.bank import GaborBank
from texseg.numerics.raster import Raster


@dataclass(frozen=True)
class Band:
    """The filters of one wavelength, which read samples at ``pitch`` and give them at ``out``."""

    wavelength: float
    steps: tuple[float, ...]
    pitch: Shape
    out: Shape
    n_directions: int
    envelope: float  # σ, in wavelengths
    truncation: float  # in σ

    @cached_property
    def _positions(self) -> list[Array]:
        """An even number of taps where the pitch grows, so that each output lies amid its block."""
        positions = []
        for step, pitch, out in zip(self.steps, self.pitch, self.out, strict=True):
            reach, stride = self.truncation * self.envelope * self.wavelength / (step * pitch), out // pitch
            count = 2 * int(reach) + 1 if stride == 1 else max(stride, 2 * round(reach))
            positions.append((np.arange(count) - (count - 1) / 2) * step * pitch)
        return positions

    @cached_property
    def reach(self) -> Shape:
        """The pixels that the filters use up on each side."""
        axes = zip(self._positions, self.pitch, self.out, strict=True)
        return tuple((len(taps) * pitch - out) // 2 for taps, pitch, out in axes)

    @cached_property
    def _filters(self) -> list[tuple[list[str], list[Array]]]:
        """For each direction and its mirror image, their names, and each axis's cosine and any sine."""
        sampling = tuple(step * pitch for step, pitch in zip(self.steps, self.pitch, strict=True))
        if 2 * min(sampling) > self.wavelength:
            return []
        bank = GaborBank((self.wavelength,), self.n_directions, steps=sampling)
        directions = bank.directions_at(self.wavelength).round(9)
        named = list(zip(bank.names_at(self.wavelength), directions, strict=True))
        filters = []
        for slopes in dict.fromkeys(map(tuple, np.abs(directions))):
            pair = [(-d[d != 0].prod(), name) for name, d in named if tuple(np.abs(d)) == slopes]
            taps = [np.array(self._taps(axis, slopes), np.float32) for axis in range(len(slopes))]
            filters.append(([name for _, name in sorted(pair)], taps))
        return filters

    def _taps(self, axis: int, slopes: Sequence[float]) -> list[Array]:
        positions = self._positions[axis]
        envelope = np.exp(-0.5 * (positions / (self.envelope * self.wavelength)) ** 2)
        envelope /= envelope.sum()
        if not slopes[axis]:
            return [envelope]
        phase = 2 * math.pi / self.wavelength * slopes[axis] * positions
        cosine = envelope * np.cos(phase)
        if axis == np.argmax(slopes):  # no response to brightness itself
            cosine -= envelope * cosine.sum()
        return [cosine, envelope * np.sin(phase)]

    @cached_property
    def names(self) -> list[str]:
        return [name for names, _ in self._filters for name in names]

    def magnitudes(self, plane: Raster, margin: Shape, out: Array | None = None) -> Raster:
        """Each filter's, over the box and a ``margin``. ``out`` is an array to hold them."""
        from texseg.kernels.separable import correlate_axis
        from texseg.kernels.waves import fill_magnitudes

        spare = plane.spare([len(p) for p in self._positions], self.out, margin)[0]
        source, strides, done = trim(plane.values, (*spare[:-2], 0, 0)), plane.strides_to(self.out), 0
        if out is None:
            out = np.empty((len(self.names), *plane.grid_at(self.out, margin)), np.float32)
        for names, (*outer, down, across) in self._filters:
            terms = source[None]
            if outer:  # of a volume
                terms = np.stack([correlate_axis(source, taps, 0, strides[0]) for taps in outer[0]])
            fill_magnitudes(terms, (down, across), strides[-2:], spare[-2:], out[done : done + len(names)])
            done += len(names)
        return Raster(out, self.out, margin)


band = lru_cache(maxsize=64)(Band)
