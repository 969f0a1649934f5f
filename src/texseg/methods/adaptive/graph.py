"""The cells of all sampled windows as one graph, with a feature vector at each node."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from texseg.arrays import Array, Shape, columns_of
from texseg.base.cached import cached_property
from texseg.methods.adaptive.outliers import tame
from texseg.numerics.potts import Lattice, relative_steps

MOST_LAG = 8  # in nodes: the gap between two windows


@dataclass(frozen=True)
class Graph:
    """The windows' grids are stacked along the first axis, too far apart for any lag to join two."""

    vectors: Array  # (nodes, entries), float32, less their mean
    mean: Array
    weights: Array  # how much each node counts towards the size of its part
    nodes: Array  # the stacked grid: each place's node, or -1
    steps: tuple[float, ...]  # a node's size on each axis, over the least
    planes: Array  # the number of each node's image, from 0
    _pairs: dict[int, Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        tables: list[Array],
        actives: list[Array],
        extremes: list[Array],
        sides: tuple[float, ...],
        planes: Sequence[int] | int = 0,
    ) -> "Graph":
        """``tables`` are ``(entries, *grid)``, and ``actives`` say which of their places count.

        ``extremes`` are each place's share of black or white, and ``sides`` a node's, in pixels at scale 1.
        ``planes`` are equal for the tables of one image, which follow each other.
        """
        from texseg.kernels.tallies import centred_rows

        stacked = _stacked(actives)
        nodes = np.full(stacked.shape, -1)
        nodes[stacked] = np.arange(np.count_nonzero(stacked))
        table = np.hstack([columns_of(t, a) for t, a in zip(tables, actives, strict=True)])
        weights = tame(table, stacked, _stacked(extremes), sides)
        mean = table.mean(axis=1)
        vectors = centred_rows(table, mean)
        owners = np.repeat(np.broadcast_to(planes, len(tables)), list(map(np.count_nonzero, actives)))
        numbers = np.cumsum(np.diff(owners, prepend=owners[0]) != 0)
        return cls(vectors, mean, weights, nodes, relative_steps(sides), numbers)

    def __len__(self) -> int:
        return len(self.vectors)

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice.over(self.nodes >= 0, self.steps, diagonals=False)

    @cached_property
    def covariance(self) -> Array:
        return covariance(self.vectors)

    def components(self, chosen: Array) -> Array:
        """For each chosen node, the number from 0 of the connected group of them that it is in."""
        from scipy import ndimage

        places = (self.nodes >= 0) & chosen[self.nodes]
        return ndimage.label(places, np.ones((3,) * places.ndim))[0][places] - 1

    def pairs(self, lag: int) -> Array:
        """``(2, n)``: all nodes that lie about ``lag`` apart along an axis."""
        if lag not in self._pairs:
            runs = [_runs(self.nodes, axis, (0, max(1, round(lag / s)))) for axis, s in enumerate(self.steps)]
            ends = np.concatenate(runs, axis=1)
            self._pairs[lag] = ends.compress(ends.min(axis=0) >= 0, axis=1)
        return self._pairs[lag]

    @cached_property
    def links(self) -> Array:
        """Rows of four nodes in a line: one before, two that touch, and one after. At an end, one repeats."""
        padded = np.pad(self.nodes, 1, constant_values=-1)
        runs = [_runs(padded, axis, (0, 1, 2, 3)) for axis in range(padded.ndim)]
        lines = np.concatenate(runs, axis=1)
        before, first, second, after = lines[:, (lines[1] >= 0) & (lines[2] >= 0)]
        return np.stack(
            [np.where(before < 0, first, before), first, second, np.where(after < 0, second, after)]
        )


def _stacked(grids: list[Array]) -> Array:
    shapes = np.array([grid.shape for grid in grids])
    starts = np.cumsum([0, *(shapes[:, 0] + MOST_LAG)])
    stacked = np.zeros((starts[-1], *shapes.max(axis=0)[1:]), grids[0].dtype)
    for start, grid in zip(starts, grids, strict=False):
        stacked[start:][tuple(map(slice, grid.shape))] = grid
    return stacked


def _runs(nodes: Array, axis: int, offsets: Shape) -> Array:
    """A column for each place, with the nodes at these offsets from it along an axis."""
    lines = np.moveaxis(nodes, axis, 0)
    count = max(0, len(lines) - offsets[-1])
    return np.stack([lines[offset : offset + count].ravel() for offset in offsets])


def covariance(rows: Array) -> Array:
    """About zero. Long sums are taken in pieces, since the rows are float32."""
    pieces = np.array_split(rows, -(-len(rows) // 4096))
    return np.sum([piece.T @ piece for piece in pieces], axis=0, dtype=float) / len(rows)
