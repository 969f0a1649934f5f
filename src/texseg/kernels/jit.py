"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba

# Every fast-math flag except the two that assume away NaN and infinity.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial loop that releases the GIL, cached on disk where that is possible.

    Numba's cache misses edits to a helper in another file, so a kernel calls only helpers in its own.
    """
    options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**options)(function)
