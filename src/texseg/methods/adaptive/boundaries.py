"""Moving the boundaries between cells to the pixel, in a band that narrows as its samples do."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from texseg.arrays import Array, Shape
from texseg.features.cells import valid_cells
from texseg.methods.adaptive.graph import relative
from texseg.methods.adaptive.parts import FORBIDDEN
from texseg.methods.adaptive.pixels import Pixels, Vocabulary
from texseg.numerics.neighbours import near_boundary
from texseg.numerics.potts import Lattice
from texseg.numerics.raster import repeated

if TYPE_CHECKING:
    from texseg.study.window import Window

_SWEEPS = 6


@dataclass(frozen=True)
class _Pass:
    radius: int  # of the band, in samples of the labels so far
    price: np.float32  # of a unit of boundary
    cell_weight: np.float32  # of the cells' costs, beside the pixels'


_ON_CELLS, _ON_HALVES, _ON_FINER = (
    _Pass(radius, np.float32(price), np.float32(weight))
    for radius, price, weight in ((2, 3.5, 0.4), (1, 6, 0.3), (1, 8, 0.3))
)


@dataclass(frozen=True)
class Placed:
    labels: Array  # from 0
    band: Array  # the flat indices of the samples near a boundary
    beliefs: Array  # (band, classes): what each class would cost there


@dataclass(frozen=True)
class Boundaries:
    """All that is known of a window's classes once its cells are labelled."""

    window: "Window"
    pixels: Pixels
    vocabulary: Vocabulary
    word_costs: Array  # (words, classes)
    cell: Shape
    cell_costs: Array  # (*cells, classes)
    contrast: float  # the usual squared difference in colour between two pixels

    def placed(self, cells: Array) -> Placed:
        """The labels of the pixels, from those of the cells."""
        pitch, step = self.cell, _ON_HALVES
        found = self._moved(cells.copy(), self._band(cells, pitch, _ON_CELLS.radius), pitch, _ON_CELLS)
        while max(pitch) > 1:
            band = self._band(found.labels, pitch, step.radius)
            counts = tuple(min(side, 2) for side in pitch)
            pitch = tuple(side // count for side, count in zip(pitch, counts, strict=True))
            grid = tuple(slice(-(-n // side)) for n, side in zip(self.window.shape, pitch, strict=True))
            labels = np.ascontiguousarray(repeated(found.labels, counts)[grid])
            found, step = self._moved(labels, repeated(band, counts)[grid], pitch, step), _ON_FINER
        return found

    def _valid(self, pitch: Shape) -> Array | None:
        valid = self.window.valid
        return valid if valid is None or max(pitch) == 1 else valid_cells(self.window, pitch)

    def _band(self, labels: Array, pitch: Shape, radius: int) -> Array:
        """The samples within ``radius`` of a boundary."""
        return near_boundary(labels, (radius,) * labels.ndim, self._valid(pitch))

    def _moved(self, labels: Array, band: Array, pitch: Shape, step: _Pass) -> Placed:
        valid = self._valid(pitch)
        band = band if valid is None else band & valid
        places = np.flatnonzero(band)
        if not len(places):
            return Placed(labels, places, np.zeros((0, self.word_costs.shape[1]), np.float32))
        corners = np.array(np.unravel_index(places, band.shape)) * np.array(pitch)[:, None]
        # Up to two pixels on each axis stand for a sample.
        inside = np.array(list(itertools.product(*(range(p // 4, p, max(1, p // 2)) for p in pitch)))).T
        colours, patterns = self.pixels.describe(
            (corners[:, None] + inside[..., None]).reshape(band.ndim, -1)
        )
        words = self.vocabulary.words(colours, patterns).reshape(-1, len(places))
        costs = sum(self.word_costs.take(row, axis=0) for row in words) / np.float32(inside.shape[1])
        cells = np.ravel_multi_index(
            tuple(corners // np.array(self.cell)[:, None]), self.cell_costs.shape[:-1]
        )
        costs += step.cell_weight * self.cell_costs.reshape(-1, costs.shape[1]).take(cells, axis=0)

        lattice = Lattice.over(band, relative(tuple(np.multiply(pitch, self.window.steps))))
        # The samples just outside the band keep their labels, and so hold its rim.
        costs[np.arange(len(places)), labels.take(places)] -= step.price * lattice.loose_ends
        if self.window.hints is not None:
            costs += FORBIDDEN * contradictions(self.window.hints, pitch, band, costs.shape[1])
        colours = colours.reshape(len(colours), -1, len(places)).mean(axis=1)
        changes: Any = sum(np.square(channel.take(lattice.later) - channel[:, None]) for channel in colours)
        prices = step.price / (1 + changes / np.float32(self.contrast))  # boundaries follow edges
        beliefs = lattice.beliefs(costs, prices, _SWEEPS)
        labels.put(places, beliefs.argmin(axis=1))
        return Placed(labels, places, beliefs)


def block_hints(hints: Array, pitch: Shape) -> Array:
    """A hinted label in each block, or 0."""
    blocks = np.zeros([-(-n // side) for n, side in zip(hints.shape, pitch, strict=True)], np.uint8)
    painted = np.nonzero(hints)
    blocks[tuple(at // side for at, side in zip(painted, pitch, strict=True))] = hints[painted]
    return blocks


def contradictions(hints: Array, pitch: Shape, active: Array, n_classes: int) -> Array:
    """``(active blocks, classes)``: where a class goes against a hint."""
    stated = block_hints(hints, pitch)[active][:, None]
    return (stated > 0) & (stated != np.arange(1, n_classes + 1))
