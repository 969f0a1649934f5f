"""The pieces of regions that a grid has cut, kept on disk and joined one region at a time."""

import sqlite3
import tempfile
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from texseg.arrays import Array
from texseg.base.errors import TexsegWarning

_CLASSES = 256  # a piece's key is its serial number times this, plus its class
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE piece (key INTEGER PRIMARY KEY, corners INTEGER, outline BLOB);
CREATE TABLE link (one INTEGER, other INTEGER, PRIMARY KEY (one, other)) WITHOUT ROWID;
"""


class PolygonPieces:
    """Polygons with upright and level edges, and which of them belong together."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._database.executescript(_SCHEMA)
        self._keys_given = 0

    def new_keys(self, numbers: Array) -> Array:
        """A key for a piece of each of these classes."""
        serials = self._keys_given + np.arange(len(numbers), dtype=np.int64)
        self._keys_given += len(numbers)
        return serials * _CLASSES + numbers

    def add(self, key: int, polygon: Any) -> None:
        row = key, int(shapely.get_num_coordinates(polygon)), polygon.wkb
        self._database.execute("INSERT INTO piece VALUES (?, ?, ?)", row)

    def link(self, keys: Array, opposite: Array) -> None:
        """Note which pieces meet, from the key of each pixel on either side of a cut."""
        meet = (keys % _CLASSES == opposite % _CLASSES) & (keys % _CLASSES > 0)
        pairs = set(zip(keys[meet].tolist(), opposite[meet].tolist(), strict=True))
        self._database.executemany("INSERT INTO link VALUES (?1, ?2), (?2, ?1)", pairs)

    def joined(self, most_corners: int) -> Iterator[tuple[Any, int]]:
        """Take out each region, and its class. One that has too many corners comes out in parts."""
        all_whole = True
        while (key := self._database.execute("SELECT min(key) FROM piece").fetchone()[0]) is not None:
            polygons, whole = self._take_connected(key, most_corners)
            all_whole &= whole
            polygon = _union(polygons)
            del polygons  # the caller needs the room
            yield polygon, key % _CLASSES
        if not all_whole:
            warnings.warn(
                f"regions with more than {most_corners:,} corners are written as several polygons that "
                "adjoin: a larger memory budget keeps more of them whole",
                TexsegWarning,
                stacklevel=2,
            )

    def _take_connected(self, first: int, room: int) -> tuple[list[Any], bool]:
        """The pieces that connect to one, nearest first, and whether there was room for all their corners."""
        polygons: list[Any] = []
        waiting, query = deque([first]), self._database.execute
        while waiting:
            key = waiting.popleft()
            if row := query("SELECT corners, outline FROM piece WHERE key = ?", [key]).fetchone():
                room -= row[0]
                if polygons and room < 0:
                    return polygons, False
                polygons.append(shapely.from_wkb(row[1]))
                query("DELETE FROM piece WHERE key = ?", [key])
                waiting.extend(other for (other,) in query("SELECT other FROM link WHERE one = ?", [key]))
        return polygons, True


@contextmanager
def pieces_in(folder: Path) -> Iterator[PolygonPieces]:
    """An empty set of pieces, in a file that is removed afterwards."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        # No one else opens it, and a cluster's file system may have no locks.
        address = Path(scratch, "pieces.sqlite").absolute().as_uri() + "?nolock=1"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                yield PolygonPieces(database)
        except sqlite3.OperationalError as error:  # as from a full disk
            raise OSError(str(error)) from error


def _union(polygons: list[Any]) -> Any:
    """No piece lies in another's hole, so the holes are spared the overlay, which is slow and large."""
    if len(polygons) == 1:
        return polygons[0]
    rings, owners = shapely.get_rings(polygons, return_index=True)
    is_outer = np.diff(owners, prepend=-1) > 0
    filled = shapely.union_all(shapely.polygons(rings[is_outer]))
    outer, *holes = map(_corners_only, shapely.get_rings(filled))
    holes.extend(rings[~is_outer])
    return shapely.polygons(outer, holes or None)


def _corners_only(ring: Any) -> Any:
    """Without the points that cuts left along its straight edges."""
    points = shapely.get_coordinates(ring)
    level = np.diff(points[:, 1]) == 0
    return shapely.linearrings(points[:-1][level != np.roll(level, 1)])
