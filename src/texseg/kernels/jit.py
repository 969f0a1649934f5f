"""The one way that kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

# Every fast-math flag except the two that assume away NaN and infinity.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


class _CompileNotice(event.Listener):
    """Explains the wait, once. Numba sends the event only for what it does not find in its cache."""

    given = False

    def on_start(self, happening: event.Event) -> None:
        if not self.given and happening.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.given = True
            logging.getLogger("texseg").warning(
                "Compiling texseg's kernels on first use; this takes a while."
            )

    def on_end(self, happening: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial loop that releases the GIL, cached on disk where that is possible.

    Numba's cache misses edits to a helper in another file, so touch a kernel's file after such an edit.
    """
    options: dict[str, Any] = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**options)(function)
