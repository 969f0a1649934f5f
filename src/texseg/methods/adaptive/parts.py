"""Cutting the graph into more parts than there are classes, and tidying them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texseg.arrays import Array
from texseg.execution.threads import checkpoint
from texseg.methods.adaptive.graph import Graph, covariance
from texseg.methods.adaptive.metric import class_sums, distances, whitening
from texseg.methods.lloyd import cluster, scattered_centres
from texseg.methods.vectors import Vectors

_RIDGE = 0.2
_KMEANS_ITERATIONS = 8
_TIDYINGS = 4
_SWEEPS = 4
FORBIDDEN = 1e3  # a cost that no saving in boundary makes up for
_SAMPLE = 8000


@dataclass(frozen=True)
class Partition:
    labels: Array  # each node's part
    tags: Array  # each part's hinted label, or 0

    def __len__(self) -> int:
        return len(self.tags)

    @property
    def n_classes(self) -> int:
        return count_classes(self.tags)

    def compact(self) -> "Partition":
        used = np.bincount(self.labels, minlength=len(self)) > 0
        return self if used.all() else Partition((np.cumsum(used) - 1)[self.labels], self.tags[used])


def count_classes(tags: Array) -> int:
    """Parts that hints give one label are one class."""
    return int(np.count_nonzero(tags == 0)) + len(set(tags.tolist()) - {0})


@dataclass(frozen=True)
class Partitioner:
    """The graph's nodes as points in the learnt metric."""

    graph: Graph
    points: Array  # (nodes, directions)
    hints: Array  # each node's hinted label, or 0
    price: float  # of a unit of boundary

    @cached_property
    def total(self) -> Array:
        return covariance(self.points)

    @cached_property
    def crossings(self) -> Array:
        """For each of the graph's links: 1, the squared change over it, and the change between the pairs."""
        before, first, second, after = (self.points.take(nodes, axis=0) for nodes in self.graph.links)
        first -= second
        rows = np.ones((len(first), 2 + first.shape[1]), np.float32)
        rows[:, 1] = np.einsum("ij,ij->i", first, first)
        rows[:, 2:] = (first + before - after) / 2
        return rows

    def whitening(self, sizes: Array, means: Array) -> Array:
        """By the covariance within the parts."""
        within = self.total - (means.T * sizes) @ means / len(self.points)
        return whitening(within, self.total, _RIDGE)

    def start(self, count: int, least: int, rng: np.random.Generator) -> Partition:
        """About ``count`` parts, and at least ``least`` if so many differ."""
        sample = self.points if len(self.points) <= _SAMPLE else rng.choice(self.points, _SAMPLE)
        centres = cluster(
            np.ascontiguousarray(sample.T),
            count,
            rng,
            max_iterations=_KMEANS_ITERATIONS,
            start=scattered_centres,
        ).centres
        labels = Vectors.of(self.points.T).nearest(centres)[0].astype(np.intp)
        parts = self.tidied(Partition(labels, np.zeros(len(centres), int)).compact(), least)
        parts = self._tagged(parts)
        for _ in range(_TIDYINGS - 1):
            parts = self.tidied(parts, least)
        return parts

    def costs(self, parts: Partition) -> Array:
        """Each node's distance from each part."""
        sizes = np.bincount(parts.labels)
        means = class_sums(self.points, parts.labels, len(parts)) / sizes[:, None]
        whiten = self.whitening(sizes, means).astype(np.float32)
        return distances(self.points @ whiten, means.astype(np.float32) @ whiten)

    def tidied(self, parts: Partition, least: int) -> Partition:
        """Each node in the part that suits it and its neighbours, unless under ``least`` classes are left."""
        checkpoint()
        costs = self.costs(parts)
        if parts.tags.any():
            hinted = np.flatnonzero(self.hints)
            costs[hinted] += FORBIDDEN * (self.hints[hinted, None] != parts.tags)
        labels = self.graph.lattice.beliefs(costs, self.price, _SWEEPS).argmin(axis=1)
        tidy = Partition(labels, parts.tags).compact()
        return tidy if tidy.n_classes >= min(least, parts.n_classes) else parts

    def _tagged(self, parts: Partition) -> Partition:
        """Name each part after its strokes. One that several labels share is divided between them."""
        hinted = np.flatnonzero(self.hints)
        if not len(hinted):
            return parts
        votes = np.zeros((len(parts), self.hints.max() + 1))
        np.add.at(votes, (parts.labels[hinted], self.hints[hinted]), 1)
        claims = votes > 0.3 * votes.max(axis=0)  # a stroke may graze a part that it does not mean
        labels, tags = parts.labels.copy(), parts.tags.tolist()
        for part in np.flatnonzero(claims.any(axis=1)):
            members, names = np.flatnonzero(parts.labels == part), np.flatnonzero(claims[part])
            points, strokes = self.points[members], self.hints[members]
            costs = distances(points, np.array([points[strokes == name].mean(axis=0) for name in names]))
            costs -= FORBIDDEN * (strokes[:, None] == names)
            labels[members] = len(tags) + costs.argmin(axis=1)
            tags += names.tolist()
        return Partition(labels, np.array(tags)).compact()
