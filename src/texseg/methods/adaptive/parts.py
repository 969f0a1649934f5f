"""Cutting the graph into more parts than there are classes, and tidying them."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.base.cached import cached_property
from texseg.base.threads import checkpoint
from texseg.methods.adaptive.graph import Graph, covariance
from texseg.methods.adaptive.metric import class_sums, distances, whitening
from texseg.methods.refiner.costs import FORBIDDEN
from texseg.numerics.kmeans import cluster, scattered_centres
from texseg.numerics.sampling import spread_indices
from texseg.numerics.vectors import Vectors

_RIDGE = 0.2
_KMEANS_ITERATIONS = 6
_TIDYINGS = 3
_SWEEPS = 4
_BOUNDARY_PRICE = 2.2  # at smoothness 1, for each side of a node
_STROKES = 6  # of one label that get their own parts; smaller ones join the largest
_ANCHOR = 0.3  # of the way to its stroke that a part's mean is drawn, so that it cannot drift off
_LEAST_SAMPLE = 2500  # of the nodes, for K-means. A large graph gives a third of its own


@dataclass(frozen=True, eq=False)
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
    smoothness: float

    @cached_property
    def total(self) -> Array:
        return covariance(self.points)

    def crossings(self, links: Array) -> Array:
        """For some of the graph's links: 1, the squared change over each, and the wider change."""
        before, first, second, after = (self.points.take(nodes, axis=0) for nodes in links)
        change = first - second
        squares = np.einsum("ij,ij->i", change, change)
        return np.column_stack([np.ones_like(squares), squares, (change + before - after) / 2])

    def whitening(self, sizes: Array, means: Array) -> Array:
        """By the covariance within the parts."""
        within = self.total - (means.T * sizes) @ means / len(self.points)
        return whitening(within, self.total, _RIDGE)

    def start(self, count: int, least: int, rng: np.random.Generator) -> Partition:
        """About ``count`` parts, and at least ``least`` if so many differ."""
        sample = self.points[spread_indices(len(self.points), max(_LEAST_SAMPLE, len(self.points) // 3), rng)]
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
        if parts.tags.any():
            hinted = np.flatnonzero(self.hints)
            counts = np.bincount(parts.labels[hinted], minlength=len(parts))[:, None]
            sums = class_sums(self.points[hinted], parts.labels[hinted], len(parts))
            means += _ANCHOR * (sums - counts * means) / counts.clip(1)
        return distances(self.points @ whiten, means.astype(np.float32) @ whiten)

    def tidied(self, parts: Partition, least: int) -> Partition:
        """Each node in the part that suits it and its neighbours, unless under ``least`` classes are left."""
        checkpoint()
        costs = self.costs(parts)
        if parts.tags.any():
            hinted = np.flatnonzero(self.hints)
            costs[hinted] += FORBIDDEN * (self.hints[hinted, None] != parts.tags)
        labels = self.graph.lattice.beliefs(costs, _BOUNDARY_PRICE * self.smoothness, _SWEEPS).argmin(axis=1)
        tidy = Partition(labels, parts.tags).compact()
        return tidy if tidy.n_classes >= min(least, parts.n_classes) else parts

    def _tagged(self, parts: Partition) -> Partition:
        """With a new part for each stroke, which then grows from it."""
        labels, tags = parts.labels.copy(), parts.tags.tolist()
        for name in np.unique(self.hints[self.hints > 0]):
            painted = self.hints == name
            strokes = self.graph.components(painted)
            ranks = np.argsort(np.argsort(-np.bincount(strokes), kind="stable"))
            labels[painted] = len(tags) + np.where(ranks < _STROKES, ranks, 0)[strokes]
            tags += [name] * _STROKES
        return Partition(labels, np.array(tags, int)).compact()
