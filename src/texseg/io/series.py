"""Choosing one of the several images in a file or folder."""

from collections.abc import Sequence

from texseg.base.errors import TexsegError


class _SeriesNeeded(TexsegError):
    """The file holds several images. ``choices`` describes each, in the order of their numbers."""

    choices: Sequence[str] = ()


def series_offered(error: BaseException | None) -> Sequence[str]:
    """The series to choose from, if the want of a choice is what caused ``error``."""
    while error is not None and not isinstance(error, _SeriesNeeded):
        error = error.__cause__
    return error.choices if error else ()


def choose_series(names: Sequence[Sequence[str]], series: int | str | None) -> int:
    """The index of the series asked for by number from 0, or by any one of its ``names``."""
    matches = [index for index, known in enumerate(names) if series is None or series in known]
    if len(matches) == 1:
        return matches[0]
    if str(series).isdecimal() and int(str(series)) < len(names):
        return int(str(series))
    choices = [f"{index}: {', '.join(filter(None, known))}" for index, known in enumerate(names)]
    problem = f"it holds {len(names)} series" if series is None else f"no single series is called {series!r}"
    error = _SeriesNeeded(f"{problem}; choose one with --series (series=) from {'; '.join(choices[:30])}")
    error.choices = choices
    raise error
