"""The one way that pixels are drawn from a study's windows."""

import math

import numpy as np

from texseg.arrays import Array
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


def moved(window: Window, positions: Array, offset: Array) -> Array:
    """The pixels at ``offset`` from these. Where that is no valid pixel of the window, they stay."""
    wanted = positions + offset[:, None]
    inside = wanted.clip(0, np.array(window.shape)[:, None] - 1)
    usable = (inside == wanted).all(axis=0)
    return np.where(usable if window.valid is None else usable & window.valid[*inside], inside, positions)
