"""The memory budget."""

import ctypes
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from numbers import Real
from typing import Any

from texseg.base.errors import TexsegError

DEFAULT_MEMORY = 1_500_000_000
_LEAST_MEMORY = 100_000
_PROCESS_BYTES = 250_000_000  # Python, NumPy, Numba and a format's library
RESULT_SHARE = 8  # a result stays in memory if it takes at most this fraction of the budget
READING_BYTES = 16  # for each channel of a pixel: the file's values, and those scaled, filled and padded
_M_ARENA_MAX = -8  # glibc's number for the setting
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)
_budget = ContextVar("memory", default=DEFAULT_MEMORY)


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
    return memory - memory // RESULT_SHARE - min(_PROCESS_BYTES, memory // 2)


@contextmanager
def budgeted(memory: int) -> Iterator[None]:
    """Make this the budget of the enclosed work, for the files that it opens and reads."""
    token = _budget.set(memory)
    try:
        yield
    finally:
        _budget.reset(token)


def decoded_files_memory() -> int:
    """How much of a study may stay decoded. It is the share of a result, which a fit does not have."""
    return _budget.get() // RESULT_SHARE


def writing_memory() -> int:
    """How much a writer may hold: half the windows' share, as not all that they freed can be used again."""
    return working_memory(_budget.get()) // 2


def share_one_heap() -> None:
    """Make this process's threads reuse each other's freed memory.

    glibc otherwise gives each thread a heap that keeps its own, so the peak grows with the workers.
    """
    if sys.platform == "linux" and "MALLOC_ARENA_MAX" not in os.environ:
        with suppress(AttributeError):  # other C libraries lack the call
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Hand back what many small arrays left in glibc's heap, which later large ones cannot use."""
    if sys.platform == "linux":
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
