"""The fast guided filter (He and Sun, 2015): smoothing that follows the edges of another image."""

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.threads import parallel_map
from texseg.numerics.neighbours import coverage, window_total
from texseg.numerics.raster import Raster, block_means


def guided(
    maps: Array,
    guide: Array,
    pitch: Shape,
    radius: int,
    flatness: float,
    active: Array,
    sharp: Array | None = None,
) -> Array:
    """``maps`` ``(n, *blocks)`` at the pixels of ``guide``, as a linear function of it round each block.

    Changes in the guide whose variance is well under ``flatness`` are not followed. Only the ``active``
    blocks count. ``sharp`` maps are added with no smoothing, and only interpolated.
    """
    radii = (radius,) * guide.ndim
    counted, coarse = coverage(active.shape, radii, active), block_means(guide, pitch)

    def mean(values: Array) -> Array:
        return window_total(values, radii, active) / counted

    def at_pixels(values: Array) -> Array:
        return Raster(np.pad(values, 1, "edge"), pitch, pitch).interpolated(guide.shape)

    level = mean(coarse)
    variance = np.maximum(mean(coarse * coarse) - level * level, 0) + np.float32(flatness)
    filtered = np.empty((len(maps), *guide.shape), np.float32)

    def fill(index: int) -> None:
        own = mean(maps[index])
        slope = (mean(coarse * maps[index]) - level * own) / variance
        np.multiply(at_pixels(mean(slope)), guide, out=filtered[index])
        intercept = mean(own - slope * level)
        filtered[index] += at_pixels(intercept if sharp is None else intercept + sharp[index])

    parallel_map(fill, range(len(maps)))
    return filtered
