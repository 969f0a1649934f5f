"""The classifiers that learn from the strokes alone. Each is right where the others are wrong."""

import warnings
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import parallel_map
from texseg.methods.refiner.regularisers import softmin
from texseg.methods.taught.senses import Senses
from texseg.methods.taught.strokes import Strokes
from texseg.numerics.forest import Forest
from texseg.numerics.raster import block_means, smoothed
from texseg.study.window import Window

_CELL_TREES, _RELATIVE_TREES, _PIXEL_TREES = 24, 20, 12
_CELL_LEAVES, _PIXEL_LEAVES, _LEAVES_OF_A_CLASS = 256, 96, 8
# Of the log probabilities: from a cell's pixels, all its features, its relative ones, and the network's.
_WEIGHTS, _WEIGHTS_WITH_NETWORK = (0.12, 0.42, 0.46), (0.25, 0.25, 0.25, 0.37)
_NETWORK_PENALTY = 0.002  # on the squared weights, for entries whose variances add up to 1


def cell_forest(strokes: Strokes, n_classes: int, n_trees: int, seed: int, relative: bool = False) -> Forest:
    leaves, cells = max(_CELL_LEAVES, _LEAVES_OF_A_CLASS * n_classes), strokes.once_a_cell
    rows = cells.relative_rows if relative else cells.cell_rows
    return Forest.grown(rows, cells.labels, n_classes, n_trees, leaves, seed)


def pixel_forest(strokes: Strokes, n_classes: int, n_trees: int, seed: int) -> Forest:
    leaves = max(_PIXEL_LEAVES, _LEAVES_OF_A_CLASS * n_classes)
    return Forest.grown(strokes.pixel_rows, strokes.labels, n_classes, n_trees, leaves, seed)


@dataclass(frozen=True)
class Opinions:
    pixels: Array  # (classes, *shape): the votes of the pixels' forest
    pooled: Array  # (classes, *cells): their means
    cells: Array  # the mean probabilities of the experts on cells
    forests: Array  # the mean votes of the two forests on cells
    logits: Array  # all the experts' together


@dataclass(frozen=True)
class Experts:
    cells: Forest
    relative: Forest  # blind to the exposure, which changes from one image to the next
    pixels: Forest
    network: tuple[Array, Array] | None  # a logistic regression's weights and intercepts
    weights: tuple[float, ...]
    sigma: float = 0.8  # in cells, over which each one's probabilities are smoothed
    floor: float = 0.03  # on them, so that no one expert can rule a class out

    @classmethod
    def of(cls, strokes: Strokes, senses: Senses, n_classes: int, seed: int) -> "Experts":
        jobs = [
            lambda: pixel_forest(strokes, n_classes, _PIXEL_TREES, seed),
            lambda: cell_forest(strokes, n_classes, _CELL_TREES, seed),
            lambda: cell_forest(strokes, n_classes, _RELATIVE_TREES, seed, relative=True),
        ]
        pixels, cells, relative = parallel_map(lambda job: job(), jobs)
        if not len(entries := senses.network_entries):
            return cls(cells, relative, pixels, None, _WEIGHTS)
        network = _regression(strokes.once_a_cell, entries, n_classes)
        return cls(cells, relative, pixels, network, _WEIGHTS_WITH_NETWORK)

    def opinions(self, window: Window, senses: Senses) -> Opinions:
        """They are kept in the window, since the labelling follows the fit."""
        return window.latest("opinions", self, lambda: self._opinions(window, senses))

    def _opinions(self, window: Window, senses: Senses) -> Opinions:
        table, pixels = senses.of_cells(window), self.pixels.shares(senses.of_pixels(window))
        pooled, of_cells = block_means(pixels, senses.cell), [self.cells.shares(table)]
        of_cells.append(self.relative.shares(senses.relative(window)))
        if self.network:
            slopes, intercepts = self.network
            of_cells.append(
                softmin(-(np.tensordot(slopes, table[senses.network_entries], 1).T + intercepts).T)
            )
        weights, sigmas = np.array(self.weights, np.float32), (self.sigma,) * len(senses.cell)
        logs = [np.log(smoothed(shares, sigmas) + self.floor) for shares in (pooled, *of_cells)]
        mean = np.tensordot(weights[1:] / weights[1:].sum(), of_cells, 1)
        return Opinions(pixels, pooled, mean, (of_cells[0] + of_cells[1]) / 2, np.tensordot(weights, logs, 1))


def _regression(strokes: Strokes, entries: Array, n_classes: int) -> tuple[Array, Array]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    rows = strokes.cell_rows[:, entries].astype(float)
    spread = np.sqrt(rows.var(axis=0).sum()) + 1e-12
    model = LogisticRegression(C=1 / (_NETWORK_PENALTY * len(rows)), class_weight="balanced")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(rows / spread, strokes.labels)
    # With two classes, the library gives the second's odds against the first.
    weights, intercepts = np.zeros((n_classes, len(entries)), np.float32), np.zeros(n_classes, np.float32)
    modelled = model.classes_[-len(model.coef_) :]
    weights[modelled], intercepts[modelled] = model.coef_ / spread, model.intercept_
    return weights, intercepts
