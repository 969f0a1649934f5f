"""Distances from many feature vectors to a few centres."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from texseg.arrays import Array
from texseg.execution.threads import parallel_map

Outcome = TypeVar("Outcome")

_PIECE = 1 << 16  # vectors in one thread's turn; fixed, so that sums do not depend on the worker count


@dataclass(frozen=True)
class Vectors:
    """``count`` vectors, of which entry ``e`` of the ``i``-th is ``values[offsets[e] + i]``."""

    values: Array
    offsets: Array
    count: int

    @classmethod
    def of(cls, table: Array) -> "Vectors":
        """The columns of a planar ``(entries, n)`` table."""
        size, count = table.shape
        return cls(_kernel_array(table).ravel(), np.arange(size) * count, count)

    def take(self, indices: Array) -> Array:
        """Some of the vectors, one a row."""
        return self.values[indices[:, None] + self.offsets]

    def in_pieces(self, function: Callable[[int, int], Outcome]) -> list[Outcome]:
        """Call ``function(start, stop)`` over all the vectors, on the pool."""
        starts = range(0, self.count, _PIECE)
        return parallel_map(lambda start: function(start, min(start + _PIECE, self.count)), starts)

    def distances(self, centres: Array) -> Array:
        """Squared distances, float32 ``(centres, count)``."""
        from texseg.kernels.centres import fill_distances

        centres = _kernel_array(centres)
        out = np.empty((len(centres), self.count), np.float32)
        self.in_pieces(
            lambda start, stop: fill_distances(self.values, self.offsets, start, stop, centres, out)
        )
        return out

    def nearest(self, centres: Array) -> tuple[Array, Array]:
        """Each vector's nearest centre (int32) and its squared distance to it."""
        labels, distances = np.empty(self.count, np.int32), np.empty(self.count, np.float32)
        self.assign(centres, labels, distances, tally=False)
        return labels, distances

    def assign(self, centres: Array, labels: Array, distances: Array, tally: bool) -> Array:
        """Update ``labels`` (-1 for none yet) and ``distances`` in place.

        With ``tally``, return the change in each cluster's sum, with that of its count as a last column.
        """
        from texseg.kernels.centres import BLOCK, assign

        centres = _kernel_array(centres)

        def piece(start: int, stop: int) -> Array:
            gains = np.zeros((len(centres) + 1 if tally else 0, len(self.offsets) + 1))  # last row: label -1
            scratch = np.empty((2, BLOCK), np.float32)
            assign(self.values, self.offsets, start, stop, centres, labels, distances, scratch, gains)
            return gains[:-1]

        first, *others = self.in_pieces(piece)
        return sum(others, first)


def _kernel_array(array: Array) -> Array:
    """The one layout that the kernels are compiled for."""
    array = np.ascontiguousarray(array, np.float32)
    return array if array.flags.writeable else array.copy()
