"""Writes a report on one result or on many."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from texseg.base.threads import Progress
from texseg.io.atomic import PathLike
from texseg.report.markup import Command, name_of, write_page
from texseg.report.sheet import Summary, sheet_page
from texseg.report.single import single_page

if TYPE_CHECKING:
    from texseg.model.result import Result


def write_report(
    results: "Result | Iterable[Result | Summary]",
    path: PathLike,
    command: Command = None,
    overwrite: bool = False,
    failures: Iterable[tuple[object, object]] = (),
    progress: Progress | None = None,
) -> None:
    """Write one HTML page that needs no other file: a full report on a result, or a contact sheet of several.

    ``results`` may be a generator, and each is dropped once drawn. ``command`` is the line, or the list of
    arguments, that repeats the run. ``failures`` are the ``(name, message)`` of files that gave no result.
    ``progress`` is as for ``texseg.segment``.
    """
    if isinstance(results, Iterable):
        write_page(path, overwrite, "Contact sheet", sheet_page(results, failures, command))
    else:
        page = single_page(results, command, progress)
        write_page(path, overwrite, name_of(results.image), page, "viewer.js")
