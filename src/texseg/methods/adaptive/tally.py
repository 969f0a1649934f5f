"""Sums over each part and each pair of parts, which add up when two parts are merged."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.methods.adaptive.metric import class_sums
from texseg.methods.adaptive.parts import Partition, Partitioner, count_classes

_CONTEXT_LAG = 2  # in nodes


@dataclass(frozen=True)
class Tally:
    tags: Array
    sizes: Array
    points: Array  # (parts, directions)
    squares: Array  # (parts, directions, directions): of the points' outer products
    vectors: Array  # (parts, entries)
    words: Array  # (parts, words + 1), and the sum of brightness last
    neighbours: Array  # (parts, parts): pairs of nodes a little way apart
    confusions: Array  # (parts, parts): nodes of the one that, taken alone, look like the other
    crossings: Array  # (parts, parts, 2 + directions): see ``Partitioner.crossings``

    @classmethod
    def of(cls, partitioner: Partitioner, parts: Partition, words: Array) -> "Tally":
        graph, labels, count = partitioner.graph, parts.labels, len(parts)

        def pairs(first: Array, second: Array) -> Array:
            return np.bincount(first * count + second, minlength=count**2).reshape(count, count)

        neighbours = pairs(*labels[graph.pairs(_CONTEXT_LAG)])
        first, second = labels[graph.links[1:3]]
        sizes = np.bincount(labels)
        members = np.split(
            partitioner.points[labels.astype(np.int16).argsort(kind="stable")], sizes.cumsum()[:-1]
        )
        return cls(
            parts.tags,
            sizes.astype(float),
            class_sums(partitioner.points, labels, count),
            np.array([points.T @ points for points in members], float),
            class_sums(graph.vectors, labels, count),
            class_sums(words, labels, count),
            neighbours + neighbours.T,
            pairs(labels, partitioner.costs(parts).argmin(axis=1)),
            class_sums(partitioner.crossings, first * count + second, count**2).reshape(count, count, -1),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def n_classes(self) -> int:
        return count_classes(self.tags)

    @property
    def shares(self) -> Array:
        return self.sizes / self.sizes.sum()

    @property
    def confusion(self) -> float:
        """The share of nodes that, taken alone, look like another part."""
        return float(1 - np.trace(self.confusions) / self.sizes.sum())

    @property
    def boundary(self) -> float:
        """The links between different parts."""
        links = self.crossings[..., 0]
        return float(links.sum() - links.trace())

    def merged(self, kept: int, gone: int) -> "Tally":
        """With one part added to an earlier one."""
        others = np.arange(len(self) - 1)
        others[gone:] += 1

        def rows(values: Array) -> Array:
            folded = values[others]
            folded[kept] += values[gone]
            return folded

        return Tally(
            *map(rows, (self.tags, self.sizes, self.points, self.squares, self.vectors, self.words)),
            *(
                rows(rows(square).swapaxes(0, 1)).swapaxes(0, 1)
                for square in (self.neighbours, self.confusions, self.crossings)
            ),
        )
