"""The one way that kernels are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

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


class _QuickCache(FunctionCache):
    """Loads machine code without first setting up the compiler, which imports much of Numba and of SciPy.

    Cached code needs only Numba's runtime. After a miss, the compiler sets itself up.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def inlined(function: Callable[..., Any]) -> Any:
    """A step of kernels that is compiled into each, so that it can take a constant number of lanes."""
    return numba.njit(inline="always")(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial loop that releases the GIL, cached on disk where that is possible.

    Numba's cache misses edits to a helper in another file, so touch a kernel's file after such an edit.
    """
    compiled: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _QuickCache(function)
    return compiled
