"""Distances from many feature vectors to a few centres."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from texseg.arrays import Array, kernel_array
from texseg.base.threads import parallel_map
from texseg.numerics.feature_block import FeatureBlock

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
        return cls(kernel_array(table).ravel(), np.arange(size) * count, count)

    def part(self, start: int, stop: int) -> "Vectors":
        return Vectors(self.values, self.offsets + start, stop - start)

    def take(self, indices: Array) -> Array:
        """Some of the vectors, one a row."""
        return self.values[indices[:, None] + self.offsets]

    def in_pieces(self, function: Callable[[int, int], Outcome]) -> list[Outcome]:
        """Call ``function(start, stop)`` over all the vectors, on the pool."""
        if self.count <= _PIECE:  # small tables are clustered in tight loops, where the pool's overhead shows
            return [function(0, self.count)]
        starts = range(0, self.count, _PIECE)
        return parallel_map(lambda start: function(start, min(start + _PIECE, self.count)), starts)

    def distances(self, centres: Array) -> Array:
        """Squared distances, float32 ``(centres, count)``."""
        from texseg.kernels.centres import fill_distances

        centres = kernel_array(centres)
        out = np.empty((len(centres), self.count), np.float32)
        self.in_pieces(
            lambda start, stop: fill_distances(self.values, self.offsets, start, stop, centres, out)
        )
        return out

    def nearest(self, centres: Array) -> tuple[Array, Array]:
        """Each vector's nearest centre (int32) and its squared distance to it."""
        from texseg.kernels.centres import fill_nearest

        found = np.empty(self.count, np.int32), np.empty(self.count, np.float32)
        centres, penalties = kernel_array(centres), np.zeros(len(centres), np.float32)
        self.in_pieces(
            lambda *span: fill_nearest(self.values, self.offsets, *span, centres, penalties, *found)
        )
        return found

    def assign(self, centres: Array, labels: Array, distances: Array) -> Array:
        """Update ``labels`` (-1 for none yet) and ``distances`` in place.

        Returns the change in each cluster's sum, with that of its count as a last column.
        """
        from texseg.kernels.centres import fill_nearest, move

        nearest = np.empty(self.count, np.int32)
        centres, penalties = kernel_array(centres), np.zeros(len(centres), np.float32)

        def piece(start: int, stop: int) -> Array:
            gains = np.zeros((len(centres) + 1, len(self.offsets) + 1))
            fill_nearest(self.values, self.offsets, start, stop, centres, penalties, nearest, distances)
            move(self.values, self.offsets, start, stop, nearest, labels, gains)
            return gains[:-1]

        first, *others = self.in_pieces(piece)
        return sum(others, first)


def separations(centres: Array) -> Array:
    """The squared distance between each two centres."""
    return Vectors.of(centres.T).distances(centres)


def distance_maps(block: FeatureBlock, centres: Array) -> Array:
    """Each pixel's squared distance to each centre, float32 ``(centres, *shape)``."""
    return np.ascontiguousarray(_on_grid(block, _vectors_of(block).distances(centres)))


def _vectors_of(block: FeatureBlock) -> Vectors:
    """One run from the block's first pixel to its last, with the maps' margins in between."""
    maps = kernel_array(block.maps)
    last = np.ravel_multi_index([n - 1 for n in block.shape], maps.shape[1:])
    return Vectors(maps.ravel(), np.ravel_multi_index(tuple(block.entries.T), maps.shape), int(last) + 1)


def _on_grid(block: FeatureBlock, run: Array) -> Array:
    """A view of such a run's values without those in the margins."""
    strides = [run.itemsize * math.prod(block.maps.shape[axis + 2 :]) for axis in range(len(block.shape))]
    return as_strided(run, (*run.shape[:-1], *block.shape), (*run.strides[:-1], *strides))
