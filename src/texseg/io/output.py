"""Writing labels and maps on their source's grid."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from texseg.base import limits
from texseg.base.boxes import blocks, streaming_size
from texseg.base.errors import TexsegError, TexsegWarning, reading
from texseg.image.classes import ClassTable, class_table
from texseg.image.geometry import MapGrid, position_kind
from texseg.image.image import Image
from texseg.io.atomic import PathLike, atomic_output, is_zarr_labels
from texseg.io.formats import DICOM, NPY, OUTPUTS, RTSTRUCT, Format, format_of, output_suffix
from texseg.io.names import given_names
from texseg.io.npy import create_array
from texseg.io.product import Product
from texseg.io.pyramids import PyramidLevel
from texseg.io.xarrays import bare

_COMPUTED_BYTES = 2**26  # of a Dask array, at a time


def write_labels(
    path: PathLike,
    labels: Any,
    like: Image,
    *,
    n_classes: int = 0,
    classes: ClassTable = (),
    record: dict[str, Any],
    overwrite: bool = False,
) -> None:
    """Write labels so that they land on their image, with its spacing and position.

    Parameters
    ----------
    path : str or path-like
        Its ending decides the format. The file appears whole or not at all.
    labels : array of uint8, of shape ``like.label_shape``
        0 is masked, and 1 to K are classes. A NumPy, Dask, Zarr or xarray array.
    like : Image
        The image that was labelled.
    n_classes : int
        K, for classes with the usual names and colours.
    classes : tuple of LabelClass
        In place of ``n_classes``: each class's number, name and colour, as in ``Model.classes``.
    record : dict
        JSON values to keep in the file, which ``read_record`` returns. The classes' ``names`` are added,
        unless they are the usual ones.
    overwrite : bool
        Whether an existing file may be replaced. An input never is.

    Examples
    --------
    >>> import tempfile, numpy as np, texseg
    >>> image, labels = texseg.as_image(np.zeros((8, 8))), np.ones((8, 8), "uint8")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     texseg.io.write_labels(f"{folder}/labels.tif", labels, image, n_classes=1, record={"seed": 0})
    ...     texseg.io.read_record(f"{folder}/labels.tif")
    {'seed': 0}
    """
    if not (classes or n_classes):
        raise TexsegError("write_labels needs classes or n_classes")
    if names := given_names([one.name for one in classes]):
        record = {"names": list(names)} | record
    if isinstance(like.geometry, PyramidLevel):  # so that the labels can be scored against annotations
        record = record | {"downsample": list(like.geometry.downsample)}
    _write(Path(path), Product(bare(labels), like, record, classes or class_table(n_classes)), overwrite)


def write_maps(
    path: PathLike,
    maps: Any,
    names: Sequence[str],
    like: Image,
    overwrite: bool = False,
    record: dict[str, Any] | None = None,
) -> None:
    """Write maps of real values, such as features or probabilities, as the channels of one file.

    Parameters
    ----------
    path : str or path-like
        Its ending decides the format: TIFF, .npy, NIfTI, NRRD or Zarr.
    maps : array of float32, of shape ``(len(names), *like.label_shape)``
        A NumPy, Dask, Zarr or xarray array.
    names : sequence of str
        One for each map.
    like : Image
        The image whose spacing and position the file gets.
    overwrite : bool
        Whether an existing file may be replaced. An input never is.
    record : dict, optional
        JSON values to keep in the file, which ``read_record`` returns.
    """
    _write(Path(path), Product(bare(maps), like, record or {}, names=tuple(names)), overwrite)


def check_format(path: PathLike, like: Image, maps: int = 0) -> Format:
    """Refuse, before any work is done, a format that cannot hold the result for an image.

    Parameters
    ----------
    path : str or path-like
        The output's name.
    like : Image
        The image to be labelled.
    maps : int
        How many maps ``write_maps`` is to write, or 0 for labels.

    Returns
    -------
    Format
        The output's format.

    Raises
    ------
    TexsegError
        If the ending is unknown, the format lacks room, or its extra is not installed.
    """
    suffix = output_suffix(path)
    usable = [ending for ending, known in OUTPUTS.items() if known.holds_maps or not maps]
    with reading(Path(path)):
        if suffix not in usable:
            raise TexsegError(f"the name must end with one of {', '.join(usable)}")
        chosen = OUTPUTS[suffix]
        if chosen.flat and math.prod(like.label_shape[:-2]) > 1:
            raise TexsegError(
                f"{suffix} holds one flat image, but the labels are {limits.describe(like.label_shape)}: "
                f"use {default_suffix(like)}"
            )
        if not chosen.streamed:  # such a format holds only labels, which are bytes
            limits.check_decoded_size(like.label_shape, 1)
        writer = chosen.load(chosen.writer)
        if chosen in (DICOM, RTSTRUCT):
            writer.check(like)
    return chosen


def default_suffix(image: Image) -> str:
    """Choose the format for an image's labels that keeps most of its geometry.

    Parameters
    ----------
    image : Image
        Of a file or an array.

    Returns
    -------
    str
        An ending, such as ``".nii.gz"`` for a DICOM series.
    """
    if isinstance(image.geometry, MapGrid):
        return ".tif"
    suffix = format_of(image.path).labels_suffix if image.path and not image.stacked else ".tif"
    return ".ome.tif" if suffix == ".tif" and image.voxel else suffix


def read_record(path: PathLike) -> dict[str, Any]:
    """Read the version, settings and seed of the run that wrote a file.

    Parameters
    ----------
    path : str or path-like
        Labels or maps that texseg wrote, in any format but .npy.

    Returns
    -------
    dict
        As in ``Result.record``.

    Raises
    ------
    TexsegError
        If the file holds no record.
    """
    with reading(Path(path)):
        found = OUTPUTS.get(output_suffix(path) or "")
        if found is None or found is NPY:
            raise TexsegError("this format has no room for a record")
        try:
            return dict(found.load(found.writer).read_record(Path(path))["texseg"])
        except (LookupError, TypeError) as error:
            raise TexsegError("it holds no record of a texseg run") from error


def _write(path: Path, product: Product, overwrite: bool) -> None:
    like, is_maps = product.like, bool(product.names)
    grid_shape = product.values.shape[1:] if is_maps else product.values.shape
    if tuple(grid_shape) != like.label_shape:
        given, wanted = limits.describe(product.values.shape), limits.describe(like.label_shape)
        raise TexsegError(f"{path}: the values are {given} but their image is {wanted}")
    chosen = check_format(path, like, len(product.names))
    writer = chosen.load(chosen.writer)
    with atomic_output(path, overwrite, (like.path, *like.files)) as draft:
        writer.write(draft, _computed(product, draft.with_name("values.computed")))
    if path.is_dir() and is_zarr_labels(path):
        writer.list_in_image(path)
    warn_of_lost_position(path, like)


def warn_of_lost_position(path: Path, like: Image) -> None:
    chosen = OUTPUTS[output_suffix(path) or ""]
    if (position := position_kind(like)) and position not in chosen.positions:
        better = next(suffix for suffix, known in OUTPUTS.items() if position in known.positions)
        message = f"{path} has no room for the image's position; {better} keeps it"
        warnings.warn(message, TexsegWarning, stacklevel=4)


def _computed(product: Product, scratch: Path) -> Product:
    """A Dask array goes to disk first: taken by page, each of its chunks would be computed many times."""
    lazy = product.values
    if not hasattr(lazy, "compute"):
        return product
    stored = create_array(scratch, lazy.shape, lazy.dtype)
    size = streaming_size(lazy.shape, _COMPUTED_BYTES // lazy.dtype.itemsize, lazy.chunksize)
    for region in blocks(lazy.shape, size):
        stored[region] = lazy[region].compute()
    return replace(product, values=stored)
