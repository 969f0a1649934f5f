"""Cutting the graph into more parts than there are classes, and tidying them."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.base.boxes import round_up
from texseg.base.cached import cached_property
from texseg.base.threads import checkpoint
from texseg.methods.adaptive.graph import Graph, covariance
from texseg.methods.adaptive.metric import least_variance
from texseg.methods.refiner.costs import FORBIDDEN
from texseg.numerics.kmeans import seeded
from texseg.numerics.potts import padded_count

_RIDGE = 0.2
_TIDYINGS = 2
_SWEEPS = 2
_BOUNDARY_PRICE = 2.2  # at smoothness 1, for each side of a node
_STROKES = 6  # of one label that get their own parts; smaller ones join the largest
_ANCHOR = 0.3  # of the way to its stroke that a part's mean is drawn, so that it cannot drift off


@dataclass(frozen=True, eq=False)
class Partition:
    labels: Array  # each node's part
    tags: Array  # each part's hinted label, or 0

    def __len__(self) -> int:
        return len(self.tags)

    @property
    def is_tagged(self) -> bool:
        return any(self.tags.tolist())

    @cached_property
    def n_classes(self) -> int:
        """Parts that hints give one label are one class."""
        tags = self.tags.tolist()
        return tags.count(0) + len(set(tags) - {0})

    def compact(self) -> "Partition":
        used = np.bincount(self.labels, minlength=len(self)) > 0
        return self if used.all() else Partition((np.cumsum(used) - 1)[self.labels], self.tags[used])


@dataclass(frozen=True)
class Points:
    """The graph's nodes in the learnt metric, laid out for the kernels."""

    graph: Graph
    rows: Array  # (nodes, directions), padded with directions that are all 0
    table: Array  # (directions, nodes), padded with nodes as well
    total: Array  # their covariance
    metric: Array  # as ``part_costs`` takes it
    hints: Array  # each node's hinted label, or 0

    @classmethod
    def of(cls, graph: Graph, values: Array, hints: Array) -> "Points":
        from texseg.kernels.parts import WIDE

        (nodes, directions), width = values.shape, padded_count(values.shape[1])
        table = np.zeros((width, round_up(nodes, WIDE)), np.float32)
        table[:directions, :nodes] = values.T
        total = covariance(rows := table.T[:nodes].copy())
        metric = np.array([_RIDGE / directions, least_variance(total), _ANCHOR])
        return cls(graph, rows, table, total, metric, hints.astype(np.uint8))

    def costs(self, parts: Partition) -> Array:
        """Each node's distance from each part, by the covariance within them. More columns may follow."""
        from texseg.kernels.parts import part_costs

        hints = self.hints_for(parts)
        return part_costs(self.table, self.rows, parts.labels, len(parts), hints, self.total, self.metric)

    def hints_for(self, parts: Partition) -> Array:
        """They count only once parts have been made from them."""
        return self.hints if parts.is_tagged else self.hints[:0]


@dataclass(frozen=True)
class Partitioner:
    points: Points
    smoothness: float

    @cached_property
    def _link_weights(self) -> Array:
        return self.points.graph.lattice.weights(_BOUNDARY_PRICE * self.smoothness)

    def start(self, count: int, least: int, rng: np.random.Generator) -> Partition:
        """About ``count`` parts, and at least ``least`` if so many differ."""
        labels = seeded(self.points.table, count, rng, len(self.points.rows))[1].astype(np.intp)
        parts = self._tagged(self.tidied(Partition(labels, np.zeros(labels.max() + 1, int)), least))
        for _ in range(_TIDYINGS - 1):
            parts = self.tidied(parts, least)
        return parts

    def tidied(self, parts: Partition, least: int) -> Partition:
        """Each node in the part that suits it and its neighbours, unless under ``least`` classes are left."""
        from texseg.kernels.parts import tidy

        checkpoint()
        points, lattice = self.points, self.points.graph.lattice
        links = lattice.edges, self._link_weights, lattice.trust
        labels, used = tidy(
            points.costs(parts), points.hints_for(parts), parts.tags, float(FORBIDDEN), *links, _SWEEPS
        )
        tidied = Partition(labels, parts.tags[used])
        return tidied if tidied.n_classes >= min(least, parts.n_classes) else parts

    def _tagged(self, parts: Partition) -> Partition:
        """With a new part for each stroke, which then grows from it."""
        hints = self.points.hints
        if not hints.any():
            return parts
        labels, tags = parts.labels.copy(), parts.tags.tolist()
        for name in np.unique(hints[hints > 0]):
            painted = hints == name
            strokes = self.points.graph.components(painted)
            ranks = np.argsort(np.argsort(-np.bincount(strokes), kind="stable"))
            labels[painted] = len(tags) + np.where(ranks < _STROKES, ranks, 0)[strokes]
            tags += [name] * _STROKES
        return Partition(labels, np.array(tags, int)).compact()
