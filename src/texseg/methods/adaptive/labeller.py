"""Labelling with one level of a fitted hierarchy."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from texseg.arrays import Array, Shape
from texseg.features.base import Extractor
from texseg.features.cells import cells_of, valid_cells
from texseg.methods.adaptive.boundaries import Boundaries, contradictions
from texseg.methods.adaptive.graph import relative, rows_of
from texseg.methods.adaptive.metric import distances, whitening
from texseg.methods.adaptive.parts import FORBIDDEN
from texseg.methods.adaptive.pixels import Pixels, Vocabulary
from texseg.methods.base import Labelling
from texseg.methods.potts import Lattice

if TYPE_CHECKING:
    from texseg.execution.window import Window

T = dict(fr=0.1, c0=15.0, lamf=3.5, swf=6)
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
        return 40

    @cached_property
    def _discriminants(self) -> Array:
        """``(entries, classes - 1)``: directions that tell the classes apart, with unit spread within them."""
        level = self.levels[self.n_classes]
        means = level.means.astype(float)
        whiten = whitening(self.covariance - (means.T * level.shares) @ means, self.covariance, T["fr"])
        return (whiten @ np.linalg.qr(((means[1:] - means[0]) @ whiten).T)[0]).astype(np.float32)

    def label(self, window: "Window", extractor: Extractor, details: bool) -> Labelling:
        if self.n_classes == 1:
            return Labelling(np.ones(window.shape, np.uint8), np.ones(window.shape, np.float32))
        level, directions = self.levels[self.n_classes], self._discriminants
        active = valid_cells(window.valid, window.shape, self.cell)
        table = cells_of(window, extractor, self.cell)
        points = rows_of(np.tensordot(directions.T, table, 1), active) - self.mean @ directions
        costs = distances(points, level.means @ directions, T["c0"])
        cell_costs = np.zeros((*active.shape, self.n_classes), np.float32)
        cell_costs[active] = costs
        if window.hints is not None:
            costs += FORBIDDEN * contradictions(window.hints, self.cell, active, self.n_classes)
        steps = relative(tuple(np.multiply(self.cell, window.steps)))
        lattice = window.cached(("lattice", self.cell), lambda: Lattice.over(active, steps))
        cells = np.zeros(active.shape, np.uint8)
        cells[active] = lattice.beliefs(costs, T["lamf"] * self.smoothness, T["swf"]).argmin(axis=1)
        labels = Boundaries(
            window,
            Pixels.of(window, self.reach),
            self.vocabulary,
            self.vocabulary.surprise(level.word_counts),
            self.cell,
            cell_costs,
            self.smoothness,
            self.contrast,
        ).placed(cells)
        return Labelling(labels + 1, np.ones(window.shape, np.float32) if details else None)
