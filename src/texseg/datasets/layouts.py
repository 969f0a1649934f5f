"""Region shapes for mosaics."""

import numpy as np
from scipy import ndimage

from texseg.arrays import Array, Shape
from texseg.base.errors import TexsegError

LAYOUTS = ("stripes", "polygons", "curved", "detailed", "scattered")

# How boundaries wander: (wavelength, amplitude), both as fractions of a region's width.
_WARPS = {
    "polygons": (),
    "curved": ((0.5, 0.1),),
    "detailed": ((0.2, 0.12),),
    "scattered": ((0.5, 0.1),),
}
_SCATTERED_REGIONS_PER_CLASS = 12


def regions(shape: Shape, n_classes: int, layout: str = "curved", seed: int = 0) -> Array:
    """A map of regions, to fill with textures.

    Parameters
    ----------
    shape : tuple of int
        The size in pixels along 2 or 3 axes.
    n_classes : int
        From 1 to 255.
    layout : {"curved", "stripes", "polygons", "detailed", "scattered"}, default "curved"
        ``stripes`` are equal bands along the last axis. ``polygons``, ``curved`` and ``detailed`` give each
        class one region, with straight, smooth or deeply indented boundaries. ``scattered`` puts each class
        in a dozen places.
    seed : int, default 0
        The same seed gives the same map.

    Returns
    -------
    ndarray of uint8
        Classes from 1 to ``n_classes``, of ``shape``.

    Examples
    --------
    >>> regions((1, 6), 3, "stripes").tolist()
    [[1, 1, 2, 2, 3, 3]]
    """
    if layout not in LAYOUTS:
        raise TexsegError(f"unknown layout {layout!r}: choose from {', '.join(LAYOUTS)}")
    if len(shape) not in (2, 3) or min(shape) < 1:
        raise TexsegError(f"a mosaic needs a shape of 2 or 3 positive sizes, not {shape}")
    if not 1 <= n_classes <= 255:
        raise TexsegError(f"a mosaic holds 1 to 255 classes, not {n_classes}")
    if layout == "stripes":
        bands = 1 + np.arange(shape[-1]) * n_classes // shape[-1]
        return np.broadcast_to(bands.astype(np.uint8), shape).copy()

    rng = np.random.default_rng([seed, 0])
    count = n_classes * (_SCATTERED_REGIONS_PER_CLASS if layout == "scattered" else 1)
    centres = np.zeros(shape, np.uint8)
    classes = 1 + rng.permutation(count) % n_classes
    centres[tuple(_spread_points(shape, count, rng).T)] = classes
    nearest = ndimage.distance_transform_edt(centres == 0, return_distances=False, return_indices=True)
    width = (np.prod(shape) / count) ** (1 / len(shape))
    warped = []
    position: Array
    for position, size in zip(np.indices(shape, np.float32, sparse=True), shape, strict=True):
        for wavelength, amplitude in _WARPS[layout]:
            position = position + float(amplitude * width) * _smooth_noise(shape, wavelength * width, rng)
        warped.append(np.clip(position, 0, size - 1).astype(np.int32))
    voronoi = centres[tuple(nearest)]
    return voronoi[tuple(warped)]


def _spread_points(shape: Shape, count: int, rng: np.random.Generator) -> Array:
    """Random points, each the farthest of a few candidates from the others, so that no region is tiny."""
    candidates = rng.uniform(0.05, 0.95, (count, 12, len(shape))) * shape
    points = candidates[:, 0].copy()
    for index in range(1, count):
        gaps = np.linalg.norm(candidates[index, :, None] - points[:index], axis=-1).min(axis=1)
        points[index] = candidates[index, gaps.argmax()]
    return points.astype(int)


def _smooth_noise(shape: Shape, wavelength: float, rng: np.random.Generator) -> Array:
    """Noise of unit variance, interpolated from random values half a wavelength apart."""
    knots = [np.arange(-wavelength, size + wavelength, wavelength / 2) for size in shape]
    field = rng.standard_normal([len(k) for k in knots], np.float32)
    for size, positions in zip(shape, knots, strict=True):
        weights = np.exp(-4 * ((np.arange(size) - positions[:, None]) / wavelength) ** 2)
        weights /= np.linalg.norm(weights, axis=0)
        field = np.tensordot(field, weights.astype(np.float32), (0, 0))
    return field
