"""Each class as a few typical looks, learnt from painted and unpainted cells alike."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.methods.adaptive.graph import covariance
from texseg.methods.adaptive.metric import class_sums, discriminants
from texseg.numerics.codebooks import codebook, words_of
from texseg.numerics.vectors import Vectors

_LOOKS_OF_A_CLASS = 3
_RIDGE = 0.1


@dataclass(frozen=True)
class Looks:
    """Mixture discriminant analysis (Hastie and Tibshirani, 1996), with hard assignments."""

    directions: Array  # (entries, discriminants)
    centres: Array  # (looks, discriminants)
    owners: Array  # each look's class
    n_classes: int
    unexplained: float = 15.0  # stands for a cell's squared distance in the directions that part no looks

    @classmethod
    def of(
        cls, rows: Array, labels: Array, n_classes: int, gains: Array, rng: np.random.Generator
    ) -> "Looks":
        """From ``rows`` of features, whose entries are to count by ``gains``, and their classes from 0."""
        mean = rows.mean(axis=0)
        rows, looks = (rows - mean) * gains, labels * _LOOKS_OF_A_CLASS
        for label in np.unique(labels):
            own = np.ascontiguousarray(rows[labels == label].T)
            looks[labels == label] += words_of(own, codebook(own, _LOOKS_OF_A_CLASS, rng))
        names, looks, sizes = np.unique(looks, return_inverse=True, return_counts=True)
        means = class_sums(rows, looks, len(names)) / sizes[:, None]
        directions = discriminants(means, sizes / len(rows), covariance(rows), _RIDGE)
        centres = (means + mean * gains).astype(np.float32) @ directions
        return cls(directions * gains[:, None], centres, names // _LOOKS_OF_A_CLASS, n_classes)

    def distances(self, table: Array) -> Array:
        """``(classes, *cells)``: from each class's nearest look, less the least of those."""
        entries = table[: len(self.directions)].reshape(len(self.directions), -1)
        squares = Vectors.of(self.directions.T @ entries).distances(self.centres)
        nearest = np.repeat(squares.max(axis=0, keepdims=True), self.n_classes, axis=0)
        for owner, square in zip(self.owners, squares, strict=True):
            np.minimum(nearest[owner], square, out=nearest[owner])
        distances = np.sqrt(nearest + np.float32(self.unexplained))
        return (distances - distances.min(axis=0)).reshape(-1, *table.shape[1:])
