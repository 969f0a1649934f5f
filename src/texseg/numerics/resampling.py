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
        column = (-1, *[1] * (-1 - axis))
        terms = zip(positions - span.start, weights, strict=True)
        array = np.asarray(sum(array.take(p, axis) * w.reshape(column) for p, w in terms if w.any()))
    return array
