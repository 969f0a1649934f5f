"""Sums over each part and each pair of parts, from which the cues for merging them are worked out."""

from dataclasses import dataclass

from texseg.arrays import Array
from texseg.methods.adaptive.parts import Partition, Points

_CONTEXT_LAG = 2  # in nodes


@dataclass(frozen=True)
class Tally:
    tags: Array
    sizes: Array
    masses: Array  # the sizes, with outliers counting for little
    vectors: Array  # (parts, entries)
    points: Array  # (parts, directions)
    squares: Array  # (parts, directions, directions): of the points' outer products
    # (parts, parts, 4 + directions): pairs of nodes a little way apart; nodes of the one that, taken alone,
    # look like the other; and over their links, the sums of 1, the squared change, and the wider change.
    pairs: Array

    @classmethod
    def of(cls, points: Points, parts: Partition) -> "Tally":
        from texseg.kernels.parts import sum_pairs, sum_parts

        graph, labels, count, rows = points.graph, parts.labels, len(parts), points.rows
        pairs = sum_pairs(labels, count, points.costs(parts), graph.pairs(_CONTEXT_LAG), graph.links, rows)
        sizes, masses, vectors, sums, squares = sum_parts(labels, count, graph.weights, graph.vectors, rows)
        return cls(parts.tags, sizes, masses, vectors, sums, squares, pairs)

    def merges(self, weights: Array, count: int) -> tuple[Array, Array]:
        """The part that holds each one after 0 to ``count`` merges, and the cues of each merge."""
        from texseg.kernels.merging import merge_parts

        sums = (self.tags, self.sizes, self.masses, self.vectors, self.points, self.squares, self.pairs)
        return merge_parts(*sums, weights, count)

    def between(self, owners: Array) -> tuple[float, float]:
        """For merged parts, the share of nodes that look like another, and the links that join two."""
        confused, links = self.pairs[owners[:, None] != owners, 1:3].sum(axis=0)
        return float(confused / self.sizes.sum()), float(links)
