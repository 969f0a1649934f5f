"""What is measured round each cell before any word is learnt: tone, contrast and Gabor energy."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.boxes import round_up
from texseg.base.cached import cached_property
from texseg.base.errors import TexsegError
from texseg.base.threads import parallel_map
from texseg.features.cells import cell_of
from texseg.features.planes import mixed
from texseg.features.texture.waves import Band, band
from texseg.numerics.raster import Raster, pitch_of, whole_blocks

# Each wavelength, and the length of the samples that it is measured on.
_BANDS = {2: ((2.6, 1), (4.5, 1), (9.0, 2), (18.0, 4)), 3: ((2.6, 1), (4.5, 1))}
_DIRECTIONS = {2: 6, 3: 9}  # none waves along more than two axes
_CONTRAST_RADIUS = {2: 3, 3: 2}


@dataclass(frozen=True)
class CellFeatures:
    """Tone, contrast and Gabor energy, pooled over each cell, before any texton is assigned.

    Every array has one extra cell on each side, which the 3×3 smoothing of the cells uses up.
    """

    groups: dict[str, Array]  # (maps, *cells)
    colours: Raster  # the vectors that colour textons code
    patterns: Raster  # and those that pattern textons code


@dataclass(frozen=True)
class Measures:
    """The filters of the default features. Lengths are in pixels of the finest axis, at scale 1."""

    steps: tuple[float, ...]
    scale: float
    mixing: Array  # turns the channels into planes, of which the first is the one filtered
    cell: Shape
    bands: tuple[tuple[float, int], ...]
    n_directions: int
    contrast_radius: int  # of the local mean from which contrast is measured, in samples
    envelope: float = 0.5  # the Gabor filters' σ, in wavelengths
    truncation: float = 2.4  # where they end, in σ
    tone_floor: float = 0.5  # a logarithm this mild spreads dark tones and leaves black in reach
    pattern_floor: float = 0.006

    @classmethod
    def of(cls, steps: tuple[float, ...], scale: float, mixing: Array) -> "Measures":
        ndim = len(steps)
        cell = cell_of(steps, scale)
        return cls(steps, scale, mixing, cell, _BANDS[ndim], _DIRECTIONS[ndim], _CONTRAST_RADIUS[ndim])

    def _pitch(self, length: float) -> Shape:
        return pitch_of(length * self.scale, self.steps)

    @cached_property
    def _bands(self) -> list[Band]:
        steps = tuple(step / self.scale for step in self.steps)
        shape = self.n_directions, self.envelope, self.truncation
        bands = [
            band(wavelength, steps, self._pitch(length), self._pitch(max(length, 2)), *shape)
            for wavelength, length in self.bands
        ]
        if not any(found.names for found in bands):
            raise TexsegError("every wavelength is under two pixels: raise the scale")
        return [found for found in bands if found.names]

    def _surround(self, length: int) -> list[Array]:
        """The taps of the local mean from which contrast is measured."""
        radius = self.contrast_radius * max(length * self.scale, length)
        radii = [round(radius / (step * p)) for step, p in zip(self.steps, self._pitch(length), strict=True)]
        return [(r + 1 - np.abs(np.arange(-r, r + 1))) / (r + 1) ** 2 for r in radii]

    @cached_property
    def halo(self) -> Shape:
        # The pyramid uses up one sample of each level, and cells are smoothed with their neighbours.
        reaches = [np.add(b.reach, np.multiply(b.pitch, np.greater(b.pitch, 1))) for b in self._bands]
        for length in (1, 2):
            reaches.append(
                np.multiply([len(t) // 2 + 1 for t in self._surround(length)], self._pitch(length))
            )
        most = np.max(reaches, axis=0).tolist()
        return tuple(round_up(reach, side) + side for reach, side in zip(most, self.cell, strict=True))

    @property
    def bytes_per_pixel(self) -> int:
        planes, channels = self.mixing.shape
        return 2 * channels + (30 + 4 * planes) // math.prod(self._pitch(1))

    @property
    def names(self) -> dict[str, list[str]]:
        planes = range(len(self.mixing))
        return {
            "tone": [f"tone{plane}" for plane in planes],
            "contrast": ["fine_contrast0", *(f"contrast{plane}" for plane in planes)],
            "energy": [f"energy_{name}" for found in self._bands for name in found.names],
        }

    def __call__(self, pixels: Array) -> CellFeatures:
        channels = Raster(whole_blocks(pixels, self.cell, self.halo), (1,) * len(self.cell), self.halo)
        channels = channels.reduced(self._pitch(1))
        halved = channels.reduced(self._pitch(2))
        fine, planes = self._mixed(channels, 1), self._mixed(halved, len(self.mixing))
        levels = {planes.pitch: planes[0], fine.pitch: fine[0]}
        if self._bands[-1].pitch not in levels:
            levels[self._bands[-1].pitch] = planes[0].reduced(self._bands[-1].pitch)
        # The coarsest band is too sparse for words. The others write straight into the patterns.
        pitch = self._bands[0].out
        counts = [len(found.names) for found in self._bands if found.out == pitch]
        patterns = np.empty((sum(counts), *fine.grid_at(pitch, self.cell)), np.float32)
        bands = itertools.zip_longest(self._bands, np.split(patterns, np.cumsum(counts)[:-1]))
        jobs: list[Callable[[], Array]] = [
            *(partial(self._energy, found, levels[found.pitch], room) for found, room in bands),
            partial(self._contrast, 1, fine),
            partial(self._contrast, 2, planes),
        ]
        maps = parallel_map(lambda job: job(), jobs)
        tones = halved.pooled(self.cell, self.cell)
        tones = self._mixed(tones.holding(_log(tones.values.clip(0), self.tone_floor)), len(self.mixing))
        return CellFeatures(
            {
                "tone": tones.values,
                "contrast": np.concatenate(maps[-2:]),
                "energy": np.concatenate(maps[:-2]),
            },
            (planes if len(self.mixing) > 1 else fine).cropped(self.cell),
            Raster(patterns, pitch, self.cell),
        )

    def _mixed(self, channels: Raster, count: int) -> Raster:
        if self.mixing.shape == (1, 1):
            return channels
        return channels.holding(mixed(self.mixing[:count], channels.values))

    def _energy(self, found: Band, plane: Raster, patterns: Array | None) -> Array:
        strength = self._strength(found.magnitudes(plane, self.cell, patterns))
        if patterns is not None:
            _log(patterns, self.pattern_floor)
        return strength

    def _contrast(self, length: int, planes: Raster) -> Array:
        detail = planes.filtered(self._surround(length), planes.pitch, self.cell)
        values = detail.values - planes.cropped(self.cell).values
        return self._strength(detail.holding(np.abs(values, out=values)))

    def _strength(self, magnitudes: Raster) -> Array:
        """A logarithm would spread a strong edge's faint fringe far into a plain neighbour."""
        return np.sqrt(magnitudes.pooled(self.cell).values)


def _log(values: Array, floor: float) -> Array:
    """Overwrites its argument."""
    values += floor
    return np.log(values, out=values)
