"""Tone, slope and curvature at several scales, which tell a classifier of edges, ridges and blobs."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.boxes import round_up
from texseg.base.cached import cached_property
from texseg.base.threads import parallel_map
from texseg.features.base import FeatureBlock
from texseg.features.cells import CELL_SIDE, cell_of
from texseg.features.planes import mixed, plane_mixing
from texseg.numerics.raster import Raster, gaussian_taps, pitch_of, whole_blocks
from texseg.study.adjustment import Levels
from texseg.study.study import Study

_SHAPES = ("slope", "valley", "ridge", "bend")
_MOST_PLANES = 16
_SIGMAS = {2: (1.0, 3.5, 8.0, 16.0), 3: (0.7, 1.6, 3.5)}
_ENERGY_SIGMAS = {2: (3.0, 10.0), 3: (2.5,)}


@dataclass(frozen=True, eq=False)
class PixelShapes:
    """Each pixel's own values, and the tone, slope and curvature of its nearest neighbours."""

    mixing: Array  # (planes, channels). Slope and curvature are the first plane's
    steps: tuple[float, ...]
    sigma: float

    @property
    def names(self) -> tuple[str, ...]:
        planes = range(len(self.mixing))
        return (*(f"tone{p}" for p in planes), *(f"value{p}" for p in planes), "detail", *_SHAPES)

    @property
    def alignment(self) -> Shape:
        return (1,) * len(self.steps)

    @property
    def halo(self) -> Shape:
        return tuple(len(gaussian_taps(self.sigma / step)) // 2 + 1 for step in self.steps)

    @property
    def bytes_per_pixel(self) -> int:
        return 4 * len(self.names) + 8 * len(self.mixing)

    def compute(self, pixels: Array) -> FeatureBlock:
        pixel, none = self.alignment, (0,) * len(self.steps)
        planes = Raster(mixed(self.mixing, pixels), pixel, self.halo)
        smooth = planes.filtered([gaussian_taps(self.sigma / step) for step in self.steps], pixel)
        maps, count = (
            np.empty((len(self.names), *planes.cropped(none).values.shape[1:]), np.float32),
            len(self.mixing),
        )
        maps[:count], maps[count : 2 * count] = smooth.cropped(none).values, planes.cropped(none).values
        np.subtract(maps[count], maps[0], out=maps[2 * count])
        shapes_of(smooth[0], pixel, self.steps, none, maps[-len(_SHAPES) :])
        return FeatureBlock.of(maps)


@dataclass(frozen=True, eq=False)
class ScaleSpace:
    """The same at each of several scales, with the change from the one before, as means over each cell."""

    mixing: Array
    steps: tuple[float, ...]
    scale: float
    cell: Shape
    sigmas: tuple[float, ...]  # in pixels of the finest axis
    pitches: tuple[Shape, ...]  # at which each is measured
    energy_sigmas: tuple[float, ...]  # over which the size of the finer scales' curvature is averaged
    energy_scales: int = 2
    pixel_sigma: float = 0.7  # at scale 1
    least_spread: float = 0.01  # of the study's range: a blank image's noise is not stretched without end

    @classmethod
    def of(cls, study: Study) -> "ScaleSpace":
        scale, steps, ndim = study.feature_scale, study.steps, study.ndim
        mixing = plane_mixing(study, np.random.default_rng(study.seed), _MOST_PLANES)
        sigmas = tuple(scale * sigma for sigma in _SIGMAS[ndim])
        pitches = tuple(
            pitch_of(np.clip(0.6 * sigma, scale * CELL_SIDE[ndim] / 2, scale * CELL_SIDE[ndim]), steps)
            for sigma in sigmas
        )
        energy_sigmas = tuple(scale * sigma for sigma in _ENERGY_SIGMAS[ndim])
        return cls(mixing, steps, scale, cell_of(steps, scale), sigmas, pitches, energy_sigmas)

    @cached_property
    def of_pixels(self) -> PixelShapes:
        return PixelShapes(self.mixing, self.steps, self.pixel_sigma * self.scale)

    @cached_property
    def names(self) -> tuple[str, ...]:
        scales, planes = range(len(self.sigmas)), range(len(self.mixing))
        energies = itertools.product(range(self.energy_scales), range(len(self.energy_sigmas)))
        return (
            *(f"tone{p}_s{s}" for s in scales for p in planes),
            *(f"change{p}_s{s}" for s in scales[1:] for p in planes),
            *(f"{shape}_s{s}" for s in scales for shape in _SHAPES[:-1]),
            *(f"curvature_s{s}_w{width}" for s, width in energies),
        )

    @property
    def alignment(self) -> Shape:
        return self.cell

    @property
    def bytes_per_pixel(self) -> int:
        """With the features of the pixels, which are held beside these."""
        return self.of_pixels.bytes_per_pixel + 8 * len(self.names) // math.prod(self.cell)

    def relative(self, maps: Array, levels: Levels | None) -> Array:
        """These features as they would be if the image had a median of 0 and a spread of 1."""
        if levels is None:
            return maps
        spread = float(np.abs(self.mixing[0]) @ levels.spreads) + self.least_spread
        each = (-1, *[1] * len(self.cell))
        medians, tones = np.zeros(len(maps), np.float32), len(self.sigmas) * len(self.mixing)
        medians[:tones] = np.tile(self.mixing @ levels.medians, len(self.sigmas))
        is_root = [name.startswith(("slope", "curvature")) for name in self.names]
        gains = np.where(is_root, spread**-0.5, 1 / spread).astype(np.float32)
        return (maps - medians.reshape(each)) * gains.reshape(each)

    def _taps(self, sigma: float, pitch: Shape) -> list[Array]:
        return [gaussian_taps(sigma / (step * side)) for step, side in zip(self.steps, pitch, strict=True)]

    def _lags(self, sigma: float, pitch: Shape) -> Shape:
        """The samples over which differences are taken."""
        return tuple(
            max(1, int(sigma / 2 / (step * side))) for step, side in zip(self.steps, pitch, strict=True)
        )

    def _margin(self, index: int) -> Shape:
        """What a scale's maps must have to spare."""
        widest = self._taps(self.energy_sigmas[-1] if index < self.energy_scales else 0, self.cell)
        return tuple(len(taps) // 2 * side for taps, side in zip(widest, self.cell, strict=True))

    @cached_property
    def halo(self) -> Shape:
        reaches = []
        for index, (sigma, pitch) in enumerate(zip(self.sigmas, self.pitches, strict=True)):
            radii = [len(taps) // 2 for taps in self._taps(sigma, pitch)]
            # The pyramid uses up a sample of each level, which is under two of the last.
            reaches.append((np.add(radii, self._lags(sigma, pitch)) + 2) * pitch + self._margin(index))
        return tuple(map(round_up, np.max(reaches, axis=0).tolist(), self.cell))

    def compute(self, pixels: Array) -> FeatureBlock:
        none = (0,) * len(self.cell)
        channels = Raster(whole_blocks(pixels, self.cell, self.halo), (1,) * len(none), self.halo)
        level, levels = channels.reduced(self.pitches[0]), []
        level = level.holding(mixed(self.mixing, level.values))
        for pitch in self.pitches:
            levels.append(level := level.reduced(pitch))
        tones, shapes = zip(
            *parallel_map(lambda i: self._scale(i, levels[i]), range(len(levels))), strict=True
        )
        energies = [
            np.sqrt(maps[-1:].filtered(self._taps(sigma, self.cell), self.cell, none).values)
            for maps in shapes[: self.energy_scales]
            for sigma in self.energy_sigmas
        ]
        changes = [finer - coarser for finer, coarser in itertools.pairwise(tones)]
        shapes_alone = [maps[:-1].cropped(none).values for maps in shapes]
        return FeatureBlock.of(np.concatenate([*tones, *changes, *shapes_alone, *energies]), self.cell)

    def _scale(self, index: int, level: Raster) -> tuple[Array, Raster]:
        sigma, pitch, margin = self.sigmas[index], level.pitch, self._margin(index)
        smooth = level.filtered(self._taps(sigma, pitch), pitch)
        shapes = shapes_of(smooth[0], self._lags(sigma, pitch), self.steps, margin)
        return smooth.pooled(self.cell, (0,) * len(pitch)).values, shapes.pooled(self.cell)


def shapes_of(
    plane: Raster, lags: Shape, steps: tuple[float, ...], margin: Shape, out: Array | None = None
) -> Raster:
    """The root of the slope, the greatest and the least curvature, and the size of the mean curvature.

    In 2-D the middle two are the Hessian's eigenvalues. In 3-D they are a cheaper stand-in for them.
    """
    from texseg.kernels.curvature import fill_shapes

    reach, flat = np.multiply(lags, plane.pitch), 3 - len(lags)
    values, lengths = plane.cropped(tuple(reach + margin)).values, reach * steps
    if out is None:
        out = np.empty((len(_SHAPES), *np.subtract(values.shape, 2 * np.array(lags))), np.float32)
    volume, weights = np.ascontiguousarray(values)[(None,) * flat], np.pad(lengths.min() / lengths, (flat, 0))
    fill_shapes(volume, np.pad(lags, (flat, 0)), weights.astype(np.float32), out[:, *(None,) * flat])
    return Raster(out, plane.pitch, margin)
