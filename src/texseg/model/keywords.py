"""The keyword arguments that all the calls share, and the check that none is mistyped."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypedDict

_USUAL_NAMES = dict.fromkeys(("k", "classes", "n_clusters", "n_segments"), "n_classes")


class ReadingOptions(TypedDict, total=False):
    """Which part of a file to use, as for ``texseg.read``."""

    channels: Sequence[int | str] | None
    series: int | str | None
    time: int | None
    slices: bool
    stack: bool


def check_keywords(function: Callable[..., Any], extra: Iterable[str]) -> None:
    """Refuse any of a call's ``extra`` keywords that is not one of the ``ReadingOptions``."""
    for name in set(extra) - ReadingOptions.__optional_keys__:
        known = [*inspect.signature(function).parameters, *ReadingOptions.__optional_keys__]
        close = difflib.get_close_matches(_USUAL_NAMES.get(name.lower(), name), known, 1)
        advice = f". Did you mean {close[0]!r}?" if close else ""
        raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}{advice}")
