"""Sending a job to workers, which may run in another folder or on another machine."""

import io
import pickle
import sys
from pathlib import Path
from typing import Any

from texseg.base.errors import TexsegError


class Pickled:
    """A value that Dask does not search for graphs, and that only a worker unpacks.

    So the scheduler needs none of the files that the value refers to.
    """

    def __init__(self, value: Any) -> None:
        self._value = value  # or its pickle, once it has travelled

    @property
    def value(self) -> Any:
        if isinstance(packed := self._value, bytes):
            self._value = pickle.loads(packed)
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return Pickled, (self._value if isinstance(self._value, bytes) else _packed(self._value),)


def folder_of(array: Any) -> Path | None:
    """Where a Zarr array lies on disk. ``None`` for one in memory or behind a URL, and for other objects."""
    if (
        "zarr" in sys.modules
        and isinstance(array, sys.modules["zarr"].Array)
        and hasattr(array.store, "root")
    ):
        return Path(array.store.root, array.path).absolute()
    return None


def open_zarr(folder: Path, mode: Any) -> Any:
    import zarr

    if not folder.is_dir():
        raise TexsegError(f"{folder}: a worker cannot see it, so put it on a disk that all of them share")
    return zarr.open_array(folder, mode=mode)


def _packed(value: Any) -> bytes:
    import cloudpickle

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            # A Zarr array's own pickle reads as zeros, with no error, wherever its path leads nowhere.
            folder = folder_of(item)
            return (open_zarr, (folder, "r")) if folder else super().reducer_override(item)

    Packer(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()
