"""Writes a report on one result or on many."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from texseg.io.atomic import PathLike, atomic_output, check_output
from texseg.report.markup import Command, name_of, write_page
from texseg.report.sheet import Summary, sheet_page, summarise
from texseg.report.single import single_page

if TYPE_CHECKING:
    from texseg.result import Result


def write_report(
    results: "Result | Iterable[Result | Summary]",
    path: PathLike,
    command: Command = None,
    overwrite: bool = False,
    failures: Iterable[tuple[object, object]] = (),
) -> None:
    """Write one HTML page that needs no other file: a full report on one result, or a contact sheet.

    ``results`` may be a generator, and each is dropped once drawn. ``command`` is the line, or the list of
    arguments, that repeats the run. ``failures`` are the ``(name, message)`` of files that gave no result.
    """
    with atomic_output(path, overwrite) as draft:
        rest = iter(results if isinstance(results, Iterable) else [results])
        first = list(islice(rest, 2))
        if len(first) == 1 and not isinstance(first[0], Summary) and not failures:
            check_output(path, [first[0].image.path], overwrite)
            write_page(draft, name_of(first[0].image), single_page(first[0], command), "viewer.js")
            return

        def summaries() -> Iterator[Summary]:
            for result in chain((first.pop(0) for _ in range(len(first))), rest):
                summary = result if isinstance(result, Summary) else summarise(result)
                check_output(path, [summary.path], overwrite)
                yield summary

        write_page(draft, "Contact sheet", sheet_page(summaries(), failures, command))
