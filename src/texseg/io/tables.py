"""Tables of measurements, as CSV."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from texseg.io.atomic import PathLike, atomic_output

# What a spreadsheet would run. Some also start a cell after a semicolon or tab.
_FORMULA = re.compile(r"(^|[;\t\r\n])([ \"]*[-=+@])")


def write_statistics(
    path: PathLike,
    rows: Sequence[Mapping[str, Any]],
    overwrite: bool = False,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Write a table as UTF-8 CSV.

    Text that a spreadsheet would run as a formula gets a leading ``'``.

    Parameters
    ----------
    path : str or path-like
        The file to write.
    rows : sequence of dict
        Such as ``Result.statistics()`` returns. Rows from several images may have different columns.
    overwrite : bool
        Whether an existing file may be replaced.
    inputs : iterable of path-like
        Files that must not be replaced, even with ``overwrite``.
    """
    with (
        atomic_output(path, overwrite, inputs) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        columns = list(dict.fromkeys(column for row in rows for column in row))
        lines: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
        csv.writer(file).writerows(map(_cell, line) for line in lines)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'\2", value)
    return f"{value:.12g}" if isinstance(value, float) else value
