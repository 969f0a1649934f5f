"""Checks that a run's inputs suit the model, and that its output harms none of them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from texseg import io
from texseg.base import limits
from texseg.base.errors import TexsegError
from texseg.execution.lazy import is_dask
from texseg.execution.pickling import folder_of
from texseg.image.image import Image
from texseg.study.scaling import Scaling
from texseg.study.source import Source, name_of
from texseg.study.survey import survey

_RANGE_BLOCKS = 8  # places read to judge an image's units
_COPIED_BYTES = 1 << 26


def matched(image: Image, ndim: int, channel_names: tuple[str, ...], other: str) -> Image:
    """The image with its channels in the order of ``channel_names``, if it fits them and ``ndim``."""
    if (own := image.upright().ndim) != ndim:
        raise TexsegError(f"{name_of(image)} is {own}-D, but {other} is {ndim}-D")
    if image.n_channels != len(channel_names):
        plural = "s" * (image.n_channels > 1)
        raise TexsegError(
            f"{name_of(image)} has {image.n_channels} channel{plural}, but {other} has {len(channel_names)}"
        )
    reordered = image.channel_names != channel_names and sorted(image.channel_names) == sorted(
        set(channel_names)
    )
    # Numbers that stand in for names say nothing of what a channel holds.
    return image.select(channel_names) if reordered and not channel_names[0].startswith("channel ") else image


def range_of(sources: Sequence[Source]) -> Scaling:
    return Scaling.of(survey(sources, _RANGE_BLOCKS).values, sources[0].image.colour)


def check_range_of(image: Image, found: Scaling, scaling: Scaling, dtype: str, other: str) -> None:
    """Refuse an image whose range, ``found``, seems to be in other units than ``scaling``."""
    if scaling.differs_grossly(found, image.dtype.kind in "iu" and image.dtype.name == dtype):
        raise TexsegError(
            f"{name_of(image)} has values in the range {found}, but {other} the range {scaling}: "
            "convert it to the same units, or turn off check_units"
        )


def check_out(out: Any, image: Image, other_inputs: Sequence[Any], overwrite: bool) -> None:
    """Refuse, before any work, an ``out`` that cannot take the image's labels or would destroy an input."""
    parts = [file for item in (image, *other_inputs) for file in getattr(item, "files", ())]
    paths = [path for path in (image.path, *parts, *map(_path_of, other_inputs)) if path]
    if is_path(out):
        io.check_output(out, paths, overwrite)
        io.check_format(out, image)
    elif out is not None:
        if not hasattr(out, "dtype") or tuple(out.shape) != image.label_shape:
            found = limits.describe(out.shape) if hasattr(out, "dtype") else f"a {type(out).__name__}"
            raise TexsegError(
                f"out must be a path or an array of {limits.describe(image.label_shape)}, not {found}"
            )
        if not np.can_cast(np.uint8, out.dtype):
            raise TexsegError(f"out must have a type that holds labels up to 255, not {out.dtype}")
        if (
            is_dask(out)
            or getattr(out, "read_only", False)
            or (isinstance(out, np.ndarray) and not out.flags.writeable)
        ):
            raise TexsegError("out must be a writable NumPy or Zarr array")
        file = _path_of(out)
        on_an_input = file and any(path.exists() and file.samefile(path) for path in paths)
        if on_an_input or any(_same_store(out, item) for item in (image.source, *other_inputs)):
            raise TexsegError("out is also an input, and an input is never replaced")


def with_own_copies(image: Image, mask: Any, hints: Any) -> tuple[Image, Any, Any]:
    """With copies of arrays of ordinary size, which the caller may change before asking for confidence."""
    return replace(image, source=own_copy(image.source)), own_copy(mask), own_copy(hints)


def own_copy(array: Any) -> Any:
    return array.copy("K") if isinstance(array, np.ndarray) and array.nbytes <= _COPIED_BYTES else array


def _path_of(item: Any) -> Path | None:
    """The file or folder that holds a path's, an image's, a memory map's or a Zarr array's values."""
    if hasattr(item, "store_path"):
        return folder_of(item)
    names = (item, getattr(item, "path", None), getattr(item, "filename", None))
    return next((Path(name) for name in names if name is not None and is_path(name)), None)


def _same_store(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.shares_memory(a, b)
    return a is b or (hasattr(a, "store_path") and a.store_path == getattr(b, "store_path", None))


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)
