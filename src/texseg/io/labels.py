"""Reading masks, hints and truth onto an image's grid."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import limits
from texseg.base.boxes import blocks, region_shape, streaming_size
from texseg.base.cached import cached_property
from texseg.base.errors import TexsegError, reading
from texseg.base.views import LazyArray, View
from texseg.image.image import Image
from texseg.io import npy
from texseg.io.address import file_of
from texseg.io.annotations import Use, is_annotations, read_annotations
from texseg.io.atomic import is_zarr
from texseg.io.formats import JPEG, NPY, PICTURES, TIFF, ZARR, format_of
from texseg.io.label_grids import mismatch, on_grid, shapes_that_fit
from texseg.io.label_values import ROUNDING, black_and_white, inside_of, numbers_in
from texseg.io.names import Names
from texseg.io.reading import open_image, open_stack
from texseg.io.side_files import has_map_files
from texseg.io.xarrays import is_xarray, xarray_labels

_ROUNDING_OF_ZERO = 1e-4  # less than for a class, since one that was scaled down would pass for 0
_pictures_in_use: WeakValueDictionary[tuple[Path, Path, bytes], Image] = WeakValueDictionary()


def read_labels(source: Any, like: Image | None = None) -> "Labels":
    """Read a mask, hints or truth as whole numbers, on an image's grid.

    Parameters
    ----------
    source : path-like, Image or array
        Whole numbers, palette indexes or flat colours. One image or volume serves for every time point.
        Or annotations: GeoJSON, a GeoPackage, a shapefile or a DICOM RTSTRUCT. Their name may end with the
        field that gives the class, as in ``"training.gpkg#cover"``.
    like : Image, optional
        The image that they belong to. Annotations are reprojected to it. Labels on another grid of the same
        map, patient or stage are resampled by nearest neighbour, with a warning.

    Returns
    -------
    Labels
        A lazy array of ``like.label_shape``: slice it, or pass it to ``numpy.asarray``. Missing data is 0.
        Its ``names`` are those of classes 1, 2, ..., if annotations give any.

    Examples
    --------
    >>> import numpy as np, texseg
    >>> image = texseg.as_image(np.zeros((4, 4)))
    >>> texseg.io.read_labels(2 * np.eye(4), image)[0].tolist()
    [2, 0, 0, 0]
    """
    return read_for("truth", source, like)


def read_mask(source: Any, like: Image | None = None) -> "Labels":
    """Read a mask, in which all that is not 0 counts as inside.

    Parameters
    ----------
    source : path-like, Image or array
        Any numbers, such as fractions, or a scan that is 0 outside the part to be used.
        Or annotations, of any class: ``"tissue.geojson#classification=Tumor"`` takes only some of them.
    like : Image, optional
        As for ``read_labels``.

    Returns
    -------
    Labels
        A lazy array of ``like.label_shape``: 1 inside, and 0 outside or where data is missing.
    """
    return read_for("mask", source, like)


def read_for(use: Use, source: Any, like: Image | None) -> "Labels":
    path, as_mask = Path(source) if isinstance(source, str | os.PathLike) else None, use == "mask"
    with reading(path):
        if path is not None and is_annotations(path):
            return _drawn(path, like, use)
        if path is not None:
            if file_of(path) != path:
                raise TexsegError("only the name of a file of annotations may end with # and a choice")
            source = _open(path, like)
        elif is_xarray(source):
            source = xarray_labels(source)
        if isinstance(source, Image):
            numbers_of = inside_of if as_mask else numbers_in
            values = numbers_of(source) if like is None else on_grid(source, like, numbers_of)
        else:
            values = source if hasattr(source, "shape") else np.asarray(source)
        shape = tuple(values.shape)
        if like is not None and shape not in shapes_that_fit(like):
            raise mismatch(limits.describe(shape), like)
        labels = (Mask if as_mask else Labels)(values, like.label_shape if like else shape, path)
        labels.files = source.files if isinstance(source, Image | Labels) else ()
        if isinstance(source, Labels) and not as_mask:
            labels.names, labels.drawn_classes = source.names, source.drawn_classes
        return labels


def _drawn(source: Path, like: Image | None, use: Use) -> "Labels":
    if like is None:
        raise TexsegError("annotations have no grid of their own: give the image that they belong to")
    found = read_annotations(source, like, use)
    labels = (Mask if use == "mask" else Labels)(found.values, like.label_shape, file_of(source))
    labels.files, labels.names, labels.drawn_classes = found.files, found.names, found.used
    return labels


def _open(path: Path, like: Image | None) -> Any:
    if like is not None and like.stacked and path.is_dir() and not is_zarr(path):
        return open_stack([path])
    found = format_of(path)
    if found is NPY:
        return npy.open_array(path.absolute())
    if found is JPEG:
        return black_and_white(open_image(path))
    if found in PICTURES:
        return _shared_picture(path)
    if found in (TIFF, ZARR) and like is not None and len(like.label_shape) > 2:
        with suppress(TexsegError):  # an array saved as it lay, whose three or four slices look like channels
            if (image := open_image(path, channel_axis=None)).label_shape == like.label_shape:
                return image
    return open_image(path)


def _shared_picture(path: Path) -> Image:
    """One mask may serve a whole study, which would otherwise decode it anew for each image and each pass."""
    if has_map_files(path):  # which may change while the picture does not
        return open_image(path)
    with path.open("rb") as file:
        key = path, path.absolute(), hashlib.file_digest(file, "sha256").digest()
    return _pictures_in_use.get(key) or _pictures_in_use.setdefault(key, open_image(path))


class Labels(LazyArray):
    """Whole numbers, read by window, and repeated along any leading axes that ``shape`` adds."""

    files: tuple[Path, ...] = ()  # any besides ``path`` that hold them
    names: Names = ()  # of classes 1, 2, ..., where the file gives them
    drawn_classes: tuple[int, ...] | None = None  # those that it holds, if it was drawn from annotations

    def __init__(self, values: Any, shape: Shape, path: Path | None) -> None:
        axes = "0123456789"[: len(values.shape)]
        self._values, self.shape, self.path = View(values, axes, axes), shape, path
        kind = self._values.dtype.kind
        if kind not in "biuf":
            raise TexsegError(f"labels must be whole numbers, not {values.dtype}")
        self.dtype = np.dtype({"b": np.uint8, "f": np.int64}.get(kind, values.dtype)).newbyteorder("=")

    def read(self, region: Region) -> Array:
        with reading(self.path):
            block = self._whole(self._filled(region[-self._values.ndim :]))
        block = block.astype(self.dtype, copy=False)
        return block if block.ndim == self.ndim else np.broadcast_to(block, region_shape(region))

    def _filled(self, region: Region) -> Array:
        block = np.ma.filled(self._values.read(region), 0)
        return np.nan_to_num(block, posinf=0, neginf=0) if block.dtype.kind == "f" else block

    def _whole(self, block: Array) -> Array:
        if block.dtype.kind != "f":
            return block
        whole = block.round()
        wrong = abs(block - whole) > np.where(whole == 0, _ROUNDING_OF_ZERO, ROUNDING)
        if not whole.any() and block.any() and not self._has_a_class:
            wrong = block != 0
        if wrong.any():
            value = block[wrong][0]
            advice = ": if they were scaled down, save them as 0, 1, 2 and so on" if 0 < value < 1 else ""
            raise TexsegError(f"labels must be whole numbers, but one is {value:g}{advice}")
        return whole

    @cached_property
    def _has_a_class(self) -> bool:
        """Only beside a class, in any window, can a faint value be the rounding error of a 0."""
        shape = self._values.shape
        windows = blocks(shape, streaming_size(shape))
        return any(self._filled(window).round().any() for window in windows)


class Mask(Labels):
    """1 where the values are not 0."""

    def __init__(self, values: Any, shape: Shape, path: Path | None) -> None:
        super().__init__(values, shape, path)
        self.dtype = np.dtype(np.uint8)

    def _whole(self, block: Array) -> Array:
        return block != 0
