"""Labelling with one level of a fitted hierarchy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.cached import cached_property
from texseg.features.base import Extractor, FeatureBlock
from texseg.features.planes import mixed
from texseg.methods.adaptive.fringes import Fringes
from texseg.methods.adaptive.metric import discriminants
from texseg.methods.adaptive.pixels import Vocabulary
from texseg.methods.refined import Levelled
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.costs import ClassCosts
from texseg.numerics.vectors import distance_maps
from texseg.study.window import Window

_BAND_SHARE = 0.1  # of the pixels, that lie near a boundary


@dataclass(frozen=True)
class Level:
    """The classes at one level of the hierarchy, in their final order."""

    shares: Array
    means: Array  # (classes, entries), less the study's mean
    word_counts: Array  # (classes, words)


@dataclass(frozen=True)
class AdaptiveLabeller(Levelled):
    levels: Mapping[int, Level]
    n_classes: int
    mean: Array  # of the cells' feature vectors
    covariance: Array
    cell: Shape
    vocabulary: Vocabulary
    fringes: Fringes | None
    refiner: Refiner
    summary: dict[str, Any]
    ridge: float = 0.1
    unexplained: float = 15.0  # stands for a cell's squared distance in the directions that part no classes

    @property
    def alignment(self) -> Shape:
        return self.cell

    @property
    def bytes_per_pixel(self) -> int:
        return 20 + round(super().bytes_per_pixel * (_BAND_SHARE + 0.5 / math.prod(self.cell)))

    @cached_property
    def _discriminants(self) -> Array:
        level = self.levels[self.n_classes]
        return discriminants(level.means, level.shares, self.covariance, self.ridge)

    def costs(self, window: Window, extractor: Extractor) -> ClassCosts:
        level, directions = self.levels[self.n_classes], self._discriminants
        projected = mixed(directions.T, window.features(extractor, self.cell).stacked())
        if self.fringes:
            projected = self.fringes.cleared(projected, window, self.cell, self.vocabulary.reach)
        costs = distance_maps(FeatureBlock.of(projected), (level.means + self.mean) @ directions)
        costs += np.float32(self.unexplained)
        np.sqrt(costs, out=costs)  # so that outliers sway little
        if window.valid is not None:
            costs *= window.valid_blocks(self.cell)
        at_pixels = self.vocabulary.pixel_costs(window, level.word_counts)
        return ClassCosts(window, costs, self.cell, at_pixels)
