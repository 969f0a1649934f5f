"""Labelling with one level of a fitted hierarchy."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from texseg.arrays import Array, Shape
from texseg.features.base import Extractor
from texseg.features.cells import cells_of, valid_cells
from texseg.methods.adaptive.boundaries import Boundaries, contradictions
from texseg.methods.adaptive.confidence import confidence
from texseg.methods.adaptive.graph import relative, rows_of
from texseg.methods.adaptive.metric import distances, whitening
from texseg.methods.adaptive.parts import FORBIDDEN
from texseg.methods.adaptive.pixels import Pixels, Vocabulary
from texseg.methods.base import Labelling
from texseg.numerics.potts import Lattice, padded_count

if TYPE_CHECKING:
    from texseg.study.window import Window

_RIDGE = 0.1
_UNEXPLAINED = 15.0  # stands for a cell's squared distance in the directions that tell no classes apart
_BOUNDARY_PRICE = 3.2  # at smoothness 1, for each side of a cell
_SWEEPS = 6
_BAND_SHARE = 0.1
_HALO_CELLS = {2: 16, 3: 6}


@dataclass(frozen=True)
class Level:
    """The classes at one level of the hierarchy, in their final order."""

    shares: Array
    means: Array  # (classes, entries), less the study's mean
    word_counts: Array  # (classes, words)


@dataclass(frozen=True)
class AdaptiveLabeller:
    on_cells: ClassVar[bool] = True

    levels: dict[int, Level]
    n_classes: int
    mean: Array  # of the cells' feature vectors
    covariance: Array
    cell: Shape
    reach: Shape
    vocabulary: Vocabulary
    contrast: float
    smoothness: float
    summary: dict[str, Any]

    @property
    def class_counts(self) -> tuple[int, ...]:
        return tuple(sorted(self.levels))

    def with_classes(self, n_classes: int) -> "AdaptiveLabeller":
        return replace(self, n_classes=n_classes)

    @property
    def alignment(self) -> Shape:
        return self.cell

    @property
    def halo(self) -> Shape:
        return tuple(_HALO_CELLS[len(self.cell)] * side for side in self.cell)

    @property
    def bytes_per_pixel(self) -> int:
        # Messages take a float for each link and class, on the cells and then on a band round the boundaries.
        lanes = padded_count(self.n_classes)
        per_node = 4 * lanes * (len(self.cell) ** 2 + 4) + 40 * len(self.cell) ** 2
        return 20 + round(per_node * (_BAND_SHARE + 0.5 / math.prod(self.cell)))

    @cached_property
    def _discriminants(self) -> Array:
        """``(entries, classes - 1)``: what tells the classes apart, with unit spread within them."""
        level = self.levels[self.n_classes]
        means = level.means.astype(float)
        whiten = whitening(self.covariance - (means.T * level.shares) @ means, self.covariance, _RIDGE)
        return (whiten @ np.linalg.qr(((means[1:] - means[0]) @ whiten).T)[0]).astype(np.float32)

    def label(self, window: "Window", extractor: Extractor, details: bool) -> Labelling:
        if self.n_classes == 1:
            return Labelling(np.ones(window.shape, np.uint8), np.ones(window.shape, np.float32))
        level, directions = self.levels[self.n_classes], self._discriminants
        active = valid_cells(window, self.cell)
        table = cells_of(window, extractor, self.cell)
        points = rows_of(np.tensordot(directions.T, table, 1), active) - self.mean @ directions
        costs = distances(points, level.means @ directions, _UNEXPLAINED)
        cell_costs = np.zeros((*active.shape, self.n_classes), np.float32)
        cell_costs[active] = costs
        if window.hints is not None:
            costs += FORBIDDEN * contradictions(window.hints, self.cell, active, self.n_classes)
        steps = relative(tuple(np.multiply(self.cell, window.steps)))
        lattice = window.cached(("lattice", self.cell), lambda: Lattice.over(active, steps))
        cells = np.zeros(active.shape, np.uint8)
        cells[active] = lattice.beliefs(costs, _BOUNDARY_PRICE * self.smoothness, _SWEEPS).argmin(axis=1)
        placed = Boundaries(
            window,
            Pixels.of(window, self.reach),
            self.vocabulary,
            self.vocabulary.costs(level.word_counts),
            self.cell,
            cell_costs,
            self.contrast,
        ).placed(cells)
        sureness = confidence(placed, window.valid, cells, active, cell_costs, self.cell) if details else None
        return Labelling(placed.labels + 1, sureness)
