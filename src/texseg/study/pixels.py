"""The one way that pixels are drawn from a study's windows."""

import math

import numpy as np

from texseg.arrays import Array, at_places
from texseg.numerics.sampling import spread_indices
from texseg.study.window import Window

_STROKE_PIXELS = 256  # for each label in each window


def sample_pixels(
    windows: list[Window], count: int, rng: np.random.Generator, strokes: tuple[int, ...] = ()
) -> list[Array]:
    """For each window, the positions ``(ndim, n)`` of its share of ``count`` valid pixels, evenly spread.

    Some more are drawn from the strokes that have the labels ``strokes``.
    """
    sizes = [math.prod(w.shape) if w.valid is None else int(np.count_nonzero(w.valid)) for w in windows]
    share, positions = count / sum(sizes), []
    for window, size in zip(windows, sizes, strict=True):
        places = spread_indices(size, round(share * size), rng)
        if window.valid is not None:
            places = np.flatnonzero(window.valid)[places]
        for label in strokes if window.hints is not None else ():
            stroke = np.flatnonzero(window.hints == label)
            places = np.union1d(places, stroke[spread_indices(len(stroke), _STROKE_PIXELS, rng)])
        positions.append(np.array(np.unravel_index(places, window.shape)))
    return positions


def places_near(window: Window, positions: Array, offsets: Array) -> Array:
    """``(offsets, n)``: the flat index at each offset from each pixel, or its own if that is no valid one."""
    own = np.ravel_multi_index(tuple(positions), window.shape)
    jumps, places = np.cumprod((1, *window.shape[:0:-1]))[::-1], np.tile(own, (len(offsets), 1))
    for moved, offset in zip(places, offsets, strict=True):
        inside = np.ones(len(own), bool)
        for at, step, length in zip(positions, offset.tolist(), window.shape, strict=True):
            if step:
                inside &= at < length - step if step > 0 else at >= -step
        moved += inside * (offset @ jumps)
    return places if window.valid is None else np.where(window.valid.take(places), places, own)


def sample_near(windows: list[Window], count: int, rng: np.random.Generator, offsets: Array) -> Array:
    """``(channels, offsets, n)``: the scaled values at those places, for about ``count`` sampled pixels."""
    sampled = zip(windows, sample_pixels(windows, count, rng), strict=True)
    parts = [at_places(w.scaled(w.region)[0], places_near(w, positions, offsets)) for w, positions in sampled]
    return np.concatenate(parts, axis=2)
