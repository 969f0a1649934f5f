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
from texseg.image.geometry import MapGrid, StageGrid, position_in_patient
from texseg.image.image import Image
from texseg.io.atomic import PathLike, atomic_output, is_zarr_labels
from texseg.io.formats import WRITERS, load, output_suffix, reader_of
from texseg.io.npy import create_array
from texseg.io.product import Product

_LABELS_ONLY = (".png", ".dcm", ".geojson")
_STREAMED = ("tiff_writer", "zarr_writer", "npy", "nifti")
_COMPUTED_PIXELS = 2**26


def write_labels(
    path: PathLike,
    labels: Any,
    like: Image,
    *,
    n_classes: int,
    record: dict[str, Any],
    overwrite: bool = False,
) -> None:
    """Write uint8 ``labels`` of ``like.label_shape`` in the format that the name ends with."""
    _write(Path(path), Product(labels, like, record, n_classes), overwrite)


def write_maps(
    path: PathLike,
    maps: Any,
    names: Sequence[str],
    like: Image,
    overwrite: bool = False,
    record: dict[str, Any] | None = None,
) -> None:
    """Write float32 ``maps`` of ``(len(names), *like.label_shape)``."""
    _write(Path(path), Product(maps, like, record or {}, names=tuple(names)), overwrite)


def check_format(path: PathLike, like: Image, maps: bool = False) -> Any:
    """Refuse a format that cannot hold the result for ``like``. Returns its writer's module."""
    suffix = output_suffix(path)
    with reading(Path(path)):
        if suffix is None or (maps and suffix in _LABELS_ONLY):
            known = [suffix for suffix in WRITERS if not (maps and suffix in _LABELS_ONLY)]
            raise TexsegError(f"the name must end with one of {', '.join(known)}")
        if suffix in (".png", ".geojson") and math.prod(like.label_shape[:-2]) > 1:
            raise TexsegError(
                f"{suffix} holds one flat image, but the labels are {limits.describe(like.label_shape)}: "
                f"use {default_suffix(like)}"
            )
        if WRITERS[suffix] not in _STREAMED:
            limits.check_decoded_size(like.label_shape, 1)
        writer = load(WRITERS[suffix])
        if suffix == ".dcm":
            writer.check(like)
    return writer


def default_suffix(image: Image) -> str:
    """The ending of the format that keeps most of an image's geometry."""
    family = reader_of(image.path) if image.path else "tiff"
    if family == "tiff" and image.voxel and not isinstance(image.geometry, MapGrid):
        return ".ome.tif"
    suffixes = {"pictures": ".png", "tiff": ".tif", "npy": ".npy", "nrrd": ".nrrd", "zarr": ".ome.zarr"}
    return suffixes.get(family, ".nii.gz")


def read_record(path: PathLike) -> dict[str, Any]:
    """The version, settings and seed of the run that wrote a file."""
    path = Path(path)
    with reading(path):
        suffix = output_suffix(path)
        if suffix in (None, ".npy"):
            raise TexsegError("this format has no room for a record")
        try:
            return dict(load(WRITERS[str(suffix)]).read_record(path)["texseg"])
        except (LookupError, TypeError) as error:
            raise TexsegError("it holds no record of a texseg run") from error


def _write(path: Path, product: Product, overwrite: bool) -> None:
    like = product.like
    if tuple(product.values.shape)[bool(product.names) :] != like.label_shape:
        shapes = limits.describe(product.values.shape), limits.describe(like.label_shape)
        raise TexsegError(f"{path}: the values are {shapes[0]} but their image is {shapes[1]}")
    writer = check_format(path, like, bool(product.names))
    with atomic_output(path, overwrite, (like.path, *like.files)) as draft:
        writer.write(draft, _computed(product, draft.with_name("values.computed")))
    if path.is_dir() and is_zarr_labels(path):
        writer.list_in_image(path)
    if (keeping := _formats_with_position(like)) and output_suffix(path) not in keeping:
        message = f"{path} has no room for the image's position; {keeping[0]} keeps it"
        warnings.warn(message, TexsegWarning, stacklevel=3)


def _computed(product: Product, scratch: Path) -> Product:
    """A Dask array goes to disk first: taken by page, each of its chunks would be computed many times."""
    lazy = product.values
    if not hasattr(lazy, "compute"):
        return product
    stored = create_array(scratch, lazy.shape, lazy.dtype)
    size = streaming_size(lazy.shape, _COMPUTED_PIXELS // lazy.dtype.itemsize, lazy.chunksize)
    for region in blocks(lazy.shape, size):
        stored[region] = lazy[region].compute()
    return replace(product, values=stored)


def _formats_with_position(image: Image) -> tuple[str, ...]:
    if isinstance(image.geometry, MapGrid):
        return ".tif", ".tiff", ".geojson"
    medical = (".nii.gz", ".nii", ".nrrd", ".dcm")
    if isinstance(image.geometry, StageGrid) and any(axis[2] for axis in image.geometry.levels[0].values()):
        return ".ome.zarr", ".zarr", *medical
    return medical if position_in_patient(image) is not None else ()
