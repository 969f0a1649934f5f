"""What texseg raises and warns with."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path


class TexsegError(ValueError):
    """Bad input or settings. The message is one line that names the cause."""


class TexsegWarning(UserWarning):
    """The result is usable, but not what was asked for."""


class Cancelled(Exception):
    """The caller stopped the run."""


@contextmanager
def reading(path: Path | None) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the file."""
    try:
        yield
    except (Cancelled, MemoryError, Warning):
        raise
    except Exception as error:  # each library has its own exceptions, and damaged files raise any
        if path is None or str(error).startswith(f"{path}: "):
            raise
        cause = " ".join(str(getattr(error, "strerror", None) or error).split()) or type(error).__name__
        if not isinstance(error, TexsegError | FileNotFoundError | PermissionError):
            cause = f"damaged, cut off or of an unsupported kind ({cause[:200]})"
        raise TexsegError(f"{path}: {cause}") from error


def check_range(name: str, value: float, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse a setting that is not a number from ``low`` to ``high``."""
    if not isinstance(value, Integral if whole else Real) or not low <= value <= high:
        kind = "a whole number" if whole else "a number"
        raise TexsegError(f"{name} must be {kind} from {low:g} to {high:g}, not {value!r}")
