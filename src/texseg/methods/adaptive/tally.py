"""Sums over each part and each pair of parts, from which the cues for merging them are worked out."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.methods.adaptive.metric import class_sums
from texseg.methods.adaptive.parts import Partition, Partitioner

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
    # look like the other; and the sums of ``Partitioner.crossings`` over their links.
    pairs: Array

    @classmethod
    def of(cls, partitioner: Partitioner, parts: Partition) -> "Tally":
        graph, labels, count = partitioner.graph, parts.labels, len(parts)

        def pair_counts(first: Array, second: Array) -> Array:
            return np.bincount(first * count + second, minlength=count**2).reshape(count, count)

        nearby = pair_counts(*labels[graph.pairs(_CONTEXT_LAG)])
        confused = pair_counts(labels, partitioner.costs(parts).argmin(axis=1))
        links = graph.links[:, labels[graph.links[1]] != labels[graph.links[2]]]
        crossings = class_sums(
            partitioner.crossings(links), labels[links[1]] * count + labels[links[2]], count**2
        )
        sizes = np.bincount(labels)
        by_part = partitioner.points[labels.astype(np.int16).argsort(kind="stable")]
        return cls(
            parts.tags,
            sizes.astype(float),
            np.bincount(labels, graph.weights),
            class_sums(graph.vectors, labels, count),
            class_sums(partitioner.points, labels, count),
            np.array([points.T @ points for points in np.split(by_part, sizes.cumsum()[:-1])], float),
            np.dstack([nearby + nearby.T, confused, crossings.reshape(count, count, -1)]),
        )

    def merges(self, weights: Array, count: int) -> tuple[Array, Array]:
        """The part that holds each one after 0 to ``count`` merges, and the cues of each merge."""
        from texseg.kernels.merging import N_CUES, merge_parts

        merged, evidence = np.zeros((count, 2), int), np.zeros((count, N_CUES))
        sums = (self.tags, self.sizes, self.masses, self.vectors, self.points, self.squares, self.pairs)
        merge_parts(*(values.copy() for values in sums), weights, merged, evidence)
        owners = np.tile(np.arange(len(self.sizes)), (count + 1, 1))
        for turn, (kept, gone) in enumerate(merged.tolist(), 1):
            owners[turn:, owners[turn] == gone] = kept
        return owners, evidence

    def between(self, owners: Array) -> tuple[float, float]:
        """For merged parts, the share of nodes that look like another, and the links that join two."""
        confused, links = self.pairs[owners[:, None] != owners, 1:3].sum(axis=0)
        return float(confused / self.sizes.sum()), float(links)
