"""How the classifiers do on strokes that they were not shown."""

import itertools
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import parallel_map
from texseg.methods.taught.experts import cell_forest, pixel_forest
from texseg.methods.taught.strokes import Strokes

_TREES = 4
_TOLD_APART = 0.62  # of two classes' pixels, where chance gives a half


@dataclass(frozen=True)
class HeldOut:
    """The votes ``(rows, classes)`` that each painted pixel gets from trees that never saw its stroke."""

    labels: Array
    pixels: Array
    cells: Array

    @classmethod
    def of(cls, strokes: Strokes, n_classes: int, seed: int) -> "HeldOut":
        folds, labels = strokes.folds, strokes.labels
        pixels, cells = np.zeros((2, len(labels), n_classes), np.float32)

        def vote(fold: int) -> None:
            # A class with a single pixel cannot be left out.
            left_out = (folds == fold) & np.isin(labels, labels[folds != fold])
            shown, hidden = strokes[~left_out], strokes[folds == fold]
            pixels[folds == fold] = pixel_forest(shown, n_classes, _TREES, seed).shares(hidden.pixel_rows.T).T
            cells[folds == fold] = cell_forest(shown, n_classes, _TREES, seed).shares(hidden.cell_rows.T).T

        parallel_map(vote, np.unique(folds))
        return cls(labels, pixels, cells)

    def _by_class(self, values: Array) -> Array:
        """``(true class, column)``: the mean over each class's pixels."""
        members = self.labels == np.arange(self.pixels.shape[1])[:, None]
        return members @ values.astype(float) / members.sum(axis=1, keepdims=True).clip(1)

    @property
    def pixel_votes(self) -> Array:
        """``(true class, class voted for)`` by the pixels' forest."""
        return self._by_class(self.pixels)

    def confused(self) -> list[tuple[int, int, float]]:
        """Pairs of classes, from 1, that neither forest tells apart, with the better one's accuracy."""
        right = []
        for votes in (self.pixels, self.cells):
            own = np.take_along_axis(votes, self.labels[:, None], axis=1)
            # A pixel that has no vote for either class says nothing about the pair.
            wins, losses = self._by_class(own > votes), self._by_class(own < votes)
            right.append((wins + wins.T + 1e-3) / (wins + wins.T + losses + losses.T + 1e-3))
        best = np.maximum(*right)
        pairs = itertools.combinations(range(len(best)), 2)
        return [(a + 1, b + 1, round(float(best[a, b]), 2)) for a, b in pairs if best[a, b] < _TOLD_APART]
