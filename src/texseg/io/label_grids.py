"""Laying a label image on the grid of the image that it belongs to."""

import itertools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base import limits
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.base.views import View
from texseg.image.geometry import MapGrid, StageGrid, affine_of, describe_grid, position_in_patient
from texseg.image.image import Image
from texseg.io.formats import DICOM
from texseg.io.regridding import regridded
from texseg.io.stores import compressed

_TOLERANCE = 0.1  # pixels, at the far corners of the grid


def on_grid(labels: Image, like: Image, numbers_of: Callable[[Image], Any]) -> Any:
    if getattr(getattr(labels.geometry, "header", None), "is_segmentation", False):
        labels = DICOM.load("dicom.seg_reader").laid_on(labels, like)
    if "T" in labels.axes and "T" in like.fixed:
        labels = labels.select(time=like.fixed["T"])
    values = numbers_of(labels)
    if position_in_patient(labels) is not None and position_in_patient(like) is not None:
        in_place = _in_patient(values, labels, like)
    elif not _same_place(labels, like):
        in_place = None
    elif labels.sizes.items() <= like.sizes.items():
        in_place = View(values, labels.axes, "".join(axis for axis in like.axes if axis in labels.axes))
    elif labels.label_shape in shapes_that_fit(like):
        in_place = values  # axes that were only guessed, as in a plain TIFF, are taken as they lie
    else:
        in_place = None
    return _resampled(values, labels, like) if in_place is None else in_place


def shapes_that_fit(like: Image) -> tuple[Shape, ...]:
    return like.label_shape, like.shape, like.label_shape[-3:]


def _resampled(values: Any, labels: Image, like: Image) -> Any:
    if (found := regridded(values, labels, like)) is None:
        raise mismatch(describe_grid(labels), like)
    resampled, covered = found
    share = f"about {covered:.0%}" if covered >= 0.01 else "under 1%"
    warnings.warn(
        f"{labels.path or 'the mask or labels'}: resampled by nearest neighbour from "
        f"{limits.describe(labels.label_shape)} to the grid of {like.path or 'the image'}"
        + (f", of which it covers {share}; the rest is 0" if covered < 0.995 else ""),
        TexsegWarning,
        stacklevel=5,
    )
    return resampled


def _same_place(labels: Image, like: Image) -> bool:
    grids = labels.geometry, like.geometry
    if all(isinstance(grid, StageGrid) for grid in grids):
        return _near(np.linalg.solve(affine_of(like), affine_of(labels)), np.eye(4), _sizes(labels))
    if all(isinstance(grid, MapGrid) and "transform" in grid.profile for grid in grids):
        ours, theirs = (np.reshape(grid.profile["transform"], (3, 3)) for grid in grids)
        systems = [grid.profile["crs"] for grid in grids if grid.profile["crs"]]
        same_system = len(systems) < 2 or systems[0] == systems[1] or _same_code(*systems)
        return same_system and _near(np.linalg.solve(theirs, ours), np.eye(3), _sizes(labels)[:2])
    return True


def _same_code(ours: Any, theirs: Any) -> bool:
    return ours.to_epsg() is not None and ours.to_epsg() == theirs.to_epsg()


def _in_patient(values: Any, labels: Image, like: Image) -> Any:
    """Transpose and flip a scan onto ``like``'s voxels, or give ``None`` if that is not enough.

    A segmentation may cover only part of them.
    """
    exact = np.linalg.solve(affine_of(like), affine_of(labels))
    mapping, sizes = exact.round().astype(int), _sizes(labels)
    if sizes[2] == 1:  # the thickness of a single slice does not matter
        mapping[:3, 2] = 1 - abs(mapping[:3, :2]).sum(axis=1)
    permutation = mapping[:3, :3]
    if not (np.array_equal(permutation @ permutation.T, np.eye(3)) and _near(exact, mapping, sizes)):
        return None
    before = mapping[:3, 3] + np.minimum(permutation, 0) @ (sizes - 1)
    after = _sizes(like) - abs(permutation) @ sizes - before
    cropped = labels.geometry.cropped
    if min(*before, *after) < 0 or (max(*before, *after) > 0 and not cropped):
        return None
    images_axes = "".join("XYZ"[row] for row in abs(permutation).argmax(axis=0))
    renamed = labels.axes.translate(str.maketrans("XYZ", images_axes))
    order = like.axes if "T" in labels.axes else like.axes.replace("T", "")
    if "T" in labels.axes and "T" not in like.axes:
        raise mismatch(describe_grid(labels), like)
    flipped = "".join(axis for axis, row in zip("XYZ", permutation, strict=True) if row.sum() < 0)
    view = View(values, renamed, order, flipped)
    margins = dict(zip("XYZ", zip(before, after, strict=True), strict=True))
    return compressed(np.pad(view[...], [margins.get(axis, (0, 0)) for axis in order])) if cropped else view


def _sizes(image: Image) -> Array:
    return np.array([image.sizes.get(axis, 1) for axis in "XYZ"])


def _near(mapping: Array, wanted: Array, sizes: Array) -> bool:
    corners = np.array(list(itertools.product(*((0, size - 1) for size in sizes), [1])))
    return bool(abs((mapping - wanted) @ corners.T).max() <= _TOLERANCE)


def mismatch(grid: str, like: Image) -> TexsegError:
    return TexsegError(
        f"the mask or labels lie on another grid: {grid}, where {like.path or 'the image'} is "
        f"{describe_grid(like)}"
    )
