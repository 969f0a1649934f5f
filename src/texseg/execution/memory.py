"""The memory budget, and arrays that go to disk when they would not fit in it."""

import math
import re
import tempfile
import weakref
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from texseg.arrays import Shape
from texseg.errors import TexsegError
from texseg.io.stores import RawFile

DEFAULT_MEMORY = 1_500_000_000
_LEAST_MEMORY = 100_000
_PROCESS_BYTES = 250_000_000  # Python, NumPy, Numba and a format's library
_RESULT_SHARE = 8  # a result stays in memory if it takes at most this fraction of the budget
_SMALL_RESULT_BYTES = 1 << 24
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


def parse_memory(memory: float | str | None) -> int:
    """Bytes, from a number or from text such as "2GB" or "512 MiB"."""
    size: Any = DEFAULT_MEMORY if memory is None else memory
    if isinstance(size, str) and (match := _SIZE.fullmatch(size)):
        number, prefix, binary = match.groups()
        size = float(number) * (1024 if binary else 1000) ** " kmgt".index((prefix or " ").lower())
    if not isinstance(size, Real) or not _LEAST_MEMORY <= float(size) < math.inf:
        raise TexsegError(f"memory must be a size such as '2GB' or '500MB', not {memory!r}")
    return int(float(size))


def working_memory(memory: int) -> int:
    """What the budget leaves for windows."""
    return memory - memory // _RESULT_SHARE - min(_PROCESS_BYTES, memory // 2)


def new_store(shape: Shape, dtype: Any, memory: float, folder: Path | None = None) -> Any:
    """Zeros that are read and written by window: an array, or a file that goes when the store does."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= max(memory / _RESULT_SHARE, _SMALL_RESULT_BYTES):
        return np.zeros(shape, dtype)
    file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    store = Spilled(file, shape, dtype)
    weakref.finalize(store, file.close)
    file.truncate(size)
    return store


class Spilled(RawFile, NDArrayOperatorsMixin):
    """A result on disk. Slicing reads a window; arithmetic, comparison and pickling read all of it."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(target is self for target in options.get("out", ())):
            return NotImplemented
        return getattr(ufunc, method)(*(self[...] if item is self else item for item in inputs), **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self[...],)
