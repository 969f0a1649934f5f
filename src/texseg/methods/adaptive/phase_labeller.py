"""Labelling each pixel with the phases of the fine reading."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array, Shape
from texseg.features.base import Extractor
from texseg.methods.refined import Levelled
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.costs import ClassCosts
from texseg.numerics.neighbours import least_index
from texseg.numerics.vectors import distance_maps
from texseg.study.window import Window


@dataclass(frozen=True)
class Phases:
    """The classes for one K, in their final order."""

    centres: Array  # (classes, planes)
    variances: Array
    penalties: Array  # for being rare

    @property
    def are_intermediate(self) -> Array:
        """Whether a mix of two other classes can pass for each."""
        others = self.centres - self.centres[:, None]
        return np.array([(away @ away.T < 0).any() for away in others])


@dataclass(frozen=True)
class PhaseLabeller(Levelled):
    levels: Mapping[int, Phases]
    n_classes: int
    refiner: Refiner
    summary: dict[str, Any]
    lining: float  # more ``mixing`` where the pixel looks like a class that lies between two others
    mixing: float = 0.5  # how much a slope widens every class: a pixel on an edge is a mix of its two sides
    most_cost: float = 5.0

    @property
    def halo(self) -> Shape:
        return tuple(reach + 1 for reach in self.refiner.halo)

    def costs(self, window: Window, extractor: Extractor) -> ClassCosts:
        phases, block = self.levels[self.n_classes], window.features(extractor)
        costs = distance_maps(block, phases.centres)
        costs /= 2 * phases.variances.reshape(-1, *self.alignment)
        costs += phases.penalties.reshape(-1, *self.alignment)
        costs -= costs.min(axis=0)
        mixing = (self.mixing + self.lining * phases.are_intermediate).astype(
            np.float32
        ) / phases.variances.mean()
        costs /= 1 + mixing.take(least_index(costs)) * _squared_slopes(block.maps, window.steps)
        return ClassCosts(window, np.minimum(costs, np.float32(self.most_cost), out=costs), self.alignment)


def _squared_slopes(planes: Array, steps: tuple[float, ...]) -> Array:
    """By central differences, which are 0 along the middle of a thin line."""
    total = np.zeros(planes.shape[1:], np.float32)
    for axis, step in enumerate(steps):
        for plane in planes:
            lines = np.moveaxis(plane, axis, 0)
            np.moveaxis(total, axis, 0)[1:-1] += np.square((lines[2:] - lines[:-2]) * np.float32(0.5 / step))
    return total
