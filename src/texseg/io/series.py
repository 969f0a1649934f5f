"""Choosing one of the several images in a file or folder."""

from collections.abc import Sequence

from texseg.base.errors import TexsegError


def choose_series(names: Sequence[Sequence[str]], series: int | str | None) -> int:
    """The index of the series asked for by number from 0, or by any one of its ``names``."""
    matches = [index for index, known in enumerate(names) if series is None or series in known]
    if len(matches) == 1:
        return matches[0]
    if str(series).isdecimal() and int(str(series)) < len(names):
        return int(str(series))
    listed = "; ".join(f"{index}: {', '.join(filter(None, known))}" for index, known in enumerate(names[:30]))
    problem = f"it holds {len(names)} series" if series is None else f"no single series is called {series!r}"
    raise TexsegError(f"{problem}; choose one with --series (series=) from {listed}")
