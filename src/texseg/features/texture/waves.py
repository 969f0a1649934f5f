"""Magnitudes of complex Gabor filters, sampled no more finely than they vary.

``GaborBank`` gives the paper's real filters at every pixel. These drop samples between the axes' passes.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from texseg.arrays import Array, Shape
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
    def _filters(self) -> list[tuple[list[str], list[list[Array]]]]:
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
            taps = [self._taps(axis, slopes) for axis in range(len(slopes))]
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

    @property
    def names(self) -> list[str]:
        return [name for names, _ in self._filters for name in names]

    def magnitudes(self, plane: Raster, margin: Shape) -> Raster:
        from texseg.kernels.separable import correlate_axis

        source = np.ascontiguousarray(plane.support([len(p) for p in self._positions], self.out, margin)[0])
        strides = plane.strides_to(self.out)
        parts = []
        for _, taps in self._filters:
            terms = [source]
            for axis, choices in enumerate(taps):
                terms = [
                    correlate_axis(t, c, axis, strides[axis]) for t, c in itertools.product(terms, choices)
                ]
            if len(terms) == 2:
                parts.append(terms)
            else:
                cos_cos, cos_sin, sin_cos, sin_sin = terms
                parts += [[cos_cos - sin_sin, sin_cos + cos_sin], [cos_cos + sin_sin, sin_cos - cos_sin]]
        out = np.empty((len(parts), *parts[0][0].shape), np.float32)
        for (real, imaginary), magnitude in zip(parts, out, strict=True):
            real *= real
            imaginary *= imaginary
            np.sqrt(np.add(real, imaginary, out=real), out=magnitude)
        return Raster(out, self.out, margin)


band = lru_cache(maxsize=64)(Band)
