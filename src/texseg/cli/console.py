"""What the commands show: results, one-line errors and warnings, and progress."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import click

from texseg.base.errors import TexsegError, TexsegWarning

Progress = Callable[[str, float, int], None]

_log = logging.getLogger("texseg")
_listeners: ContextVar[tuple[Callable[[str], None], ...]] = ContextVar("warnings", default=())
# Arguments that the library's messages name, and that are spelt otherwise here.
_FLAGS = {
    "channel_axis": "--channel-axis",
    "n_classes": "--classes",
    "check_units": "--no-check-units",
    "min_size": "--min-size",
}
_BAR: dict[str, Any] = {
    "bar_format": "{desc} {percentage:3.0f}% |{bar}| {elapsed} spent, {remaining} left",
    "leave": False,
    "delay": 0.3,
    "miniters": 0,
    "smoothing": 0,  # the mean rate, as tiles finish in bursts
}


def say(line: str, *, err: bool = False) -> None:
    """Print one line. A file's name cannot add another, or send codes to the terminal."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)  # wipes any progress bar, which then draws itself again
    click.echo(text, err=err)


def tell(line: str) -> None:
    """Print a remark, apart from the results."""
    say(line, err=True)


def complain(problem: str) -> None:
    tell(f"Error: {problem}")


def table(rows: Sequence[tuple[str, object]]) -> None:
    width = max(len(name) for name, _ in rows)
    for name, value in rows:
        say(f"  {name:{width}}  {value}")


def wrote(*paths: object) -> None:
    say(f"Wrote {', '.join(map(str, paths))}")


def explain(error: Exception) -> str:
    """The cause of any failure, in a line."""
    _log.debug("The cause:", exc_info=error)
    if isinstance(error, TexsegError):
        flags = [flag for name, flag in _FLAGS.items() if name in str(error) and flag not in str(error)]
        return f"{error} (the option is {flags[0]})" if flags else str(error)
    if isinstance(error, MemoryError):
        return "out of memory: set a lower --memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {' '.join(str(error).split())} (texseg --debug shows where)"


def about(source: object, message: str) -> str:
    """A message that starts with the name of the input that it is about."""
    return message if message.startswith((f"{source}: ", f"{source} ")) else f"{source}: {message}"


def failure(source: object, error: Exception) -> str:
    return about(source, explain(error))


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.name.partition(".")[0] == _log.name or shows_everything():
            for line in self.format(record).splitlines():
                tell(line)


def _show_warning(message: Warning | str, category: type[Warning], *where: Any) -> None:
    if not issubclass(category, TexsegWarning):
        _log.debug("%s: %s", category.__name__, message)
    elif listeners := _listeners.get():
        for listener in listeners:
            listener(str(message))
    else:
        tell(f"Warning: {message}")


def _route_warnings() -> None:
    warnings.simplefilter("always", TexsegWarning)
    warnings.showwarning = _show_warning  # type: ignore[assignment]


@contextmanager
def messages() -> Iterator[None]:
    """Show texseg's remarks and warnings, and hide those of other libraries."""
    handler, level = _Remarks(), _log.level
    logging.root.addHandler(handler)
    _log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            _route_warnings()
            yield
    finally:
        logging.root.removeHandler(handler)
        _log.setLevel(level)


def show_everything() -> None:
    """Add tracebacks, and other libraries' warnings, to the ``messages``."""
    _log.setLevel(logging.DEBUG)


def shows_everything() -> bool:
    return _log.isEnabledFor(logging.DEBUG)


@contextmanager
def warnings_to(listener: Callable[[str], None]) -> Iterator[None]:
    """Hand over the warnings of one file of a batch, whichever thread or cluster worker it runs on."""
    _route_warnings()
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextmanager
def progress() -> Iterator[Progress]:
    """A progress callback. On a terminal it draws a bar with the time left."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from tqdm import tqdm

    bars: dict[tuple[str, int], Any] = {}

    def close() -> None:
        if bars:
            bars.popitem()[1].close()

    def draw(stage: str, done: float, total: int) -> None:
        if (stage, total) not in bars:
            close()
            # Starting at ``done`` keeps the tiles of a resumed run out of the rate.
            bars[stage, total] = tqdm(desc=stage[0].upper() + stage[1:], total=total, initial=done, **_BAR)
        bars[stage, total].update(max(done - bars[stage, total].n, 0))

    try:
        yield draw
    finally:
        close()
