"""The table of regions, which may be far longer than memory would hold."""

import itertools
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from texseg.image.classes import ClassTable
from texseg.image.image import Image
from texseg.io.tables import write_table
from texseg.io.xarrays import bare
from texseg.measure.regions import Columns, region_table, rows_of

_KEPT_BYTES = 2**22  # of a batch's table, before it goes to disk


def regions_in(file: str, image: Image, labels: Any, classes: ClassTable) -> Iterator[Columns]:
    for columns in region_table(image, bare(labels), classes):
        yield {"file": np.full(len(columns["region"]), file, object), **columns}


def write_regions(path: Path, table: Iterator[Columns], overwrite: bool) -> None:
    first = next(table)
    write_table(path, list(first), rows_of(itertools.chain([first], table)), overwrite)


class BatchRegions:
    """The regions of all the inputs so far. Only the last input settles which columns there are."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_KEPT_BYTES)  # noqa: SIM115
        self._columns: dict[str, None] = {}
        self._n_parts = 0

    def add(self, table: Iterable[Columns]) -> None:
        for columns in table:
            pickle.dump(columns, self._file)
            self._columns |= dict.fromkeys(columns)
            self._n_parts += 1

    def write(self, path: Path, overwrite: bool = False) -> None:
        self._file.seek(0)
        parts = (pickle.load(self._file) for _ in range(self._n_parts))
        write_table(path, list(self._columns), rows_of(parts), overwrite)

    def close(self) -> None:
        self._file.close()
