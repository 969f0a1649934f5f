"""Moving between an image's own grid and a model's, for voxels of another size.

``zoom`` is the model's pixels for each of the image's. Each pixel depends only on its position, so the
outcome is the same in every tile.
"""

import math
from collections.abc import Callable

import numpy as np

from texseg.arrays import Array, Region, Shape

Zoom = tuple[float, ...]
Taps = tuple[Array, Array]  # positions and weights, each (taps, pixels)


def zoomed_shape(shape: Shape, zoom: Zoom) -> Shape:
    return tuple(math.ceil(n * z) for n, z in zip(shape, zoom, strict=True))


def nearest(region: Region, zoom: Zoom, shape: Shape) -> list[Array]:
    """On each axis, the pixel of a grid of ``shape``, ``zoom`` times as fine, that each pixel lies in."""
    return [
        np.minimum(((np.arange(span.start, span.stop) + 0.5) * z).astype(np.intp), n - 1)
        for span, z, n in zip(region, zoom, shape, strict=True)
    ]


def span_of(positions: list[Array]) -> Region:
    return tuple(slice(int(p.min()), int(p.max()) + 1) for p in positions)


def pick(array: Array, region: Region, positions: list[Array]) -> Array:
    """The pixels at ``positions``, from an array whose last axes cover ``region``."""
    for axis, (span, wanted) in enumerate(zip(region, positions, strict=True), -len(region)):
        array = array.take(wanted - span.start, axis)
    return array


def resample(
    read: Callable[[Region], tuple[Array, Array | None]], region: Region, zoom: Zoom, shape: Shape
) -> tuple[Array, Array | None]:
    """A region of the model's grid from an image of ``shape``: cubic, and linear beside masked pixels."""

    def taps(profile: Callable[[Array], Array]) -> list[Taps]:
        return [_taps(span, z, n, profile) for span, z, n in zip(region, zoom, shape, strict=True)]

    cubic = taps(_cubic)
    needed = span_of([positions for positions, _ in cubic])
    values, valid = read(needed)
    if valid is None:
        return _weigh(values, needed, cubic), None
    values, linear = np.where(valid, values, 0), taps(_linear)
    share = _weigh(valid, needed, linear)
    clear = _weigh(~valid, needed, [(positions, abs(weights)) for positions, weights in cubic]) == 0
    beside = _weigh(values, needed, linear) / np.maximum(share, 1e-30)
    return np.where(clear, _weigh(values, needed, cubic), beside), share > 0


def block_taps(n_samples: int, old_pitch: int, offset: int, length: int, pitch: int) -> Taps:
    """Taps for the mean, over each block of ``pitch`` pixels, of a linear interpolation between samples.

    The blocks cover ``length`` pixels from ``offset`` on. The last pixel and the outer samples are repeated.
    """
    n_blocks = -(-length // pitch)
    pixels = offset + np.arange(n_blocks * pitch).clip(max=length - 1).reshape(n_blocks, pitch)
    centres = ((pixels + 0.5) / old_pitch - 0.5).clip(0, n_samples - 1)
    first = np.floor(centres[:, 0]).astype(np.intp)
    positions = first + np.arange(int((np.ceil(centres[:, -1]) - first).max()) + 1)[:, None]
    weights = _linear(abs(positions[..., None] - centres)).mean(axis=-1)
    return positions.clip(max=n_samples - 1), weights.astype(np.float32)


def weigh_last_first(array: Array, taps: list[Taps]) -> Array:
    """Apply each axis's taps. The last is the slowest to pick from, so it goes before the array grows."""
    for axis in reversed(range(array.ndim)):
        array = _weigh_axis(array, axis - array.ndim, *taps[axis])
    return array


def _taps(span: slice, zoom: float, length: int, profile: Callable[[Array], Array]) -> Taps:
    centres = (np.arange(span.start, span.stop) + 0.5) / zoom - 0.5
    width = max(1.0, 1 / zoom)  # a coarser grid needs a wider filter, or fine texture would alias
    reach = math.ceil(2 * width)
    positions = np.floor(centres).astype(np.intp) + np.arange(1 - reach, 1 + reach)[:, None]
    weights = profile(abs(positions - centres) / width)
    return positions.clip(0, length - 1), weights / weights.sum(axis=0)


def _cubic(x: Array) -> Array:
    """Catmull and Rom's spline."""
    return np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((-0.5 * x + 2.5) * x - 4) * x + 2) * (x < 2)


def _linear(x: Array) -> Array:
    return np.maximum(1 - x, 0)


def _weigh(array: Array, region: Region, taps: list[Taps]) -> Array:
    for axis, (span, (positions, weights)) in enumerate(zip(region, taps, strict=True), -len(region)):
        array = _weigh_axis(array, axis, positions - span.start, weights)
    return array


def _weigh_axis(array: Array, axis: int, positions: Array, weights: Array) -> Array:
    """``axis`` counts from the end."""
    column, terms = (-1, *[1] * (-1 - axis)), zip(positions, weights, strict=True)
    return np.asarray(sum(array.take(p, axis) * w.reshape(column) for p, w in terms if w.any()))
