"""Each class as a few typical looks, learnt from painted and unpainted cells alike."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.methods.adaptive.graph import covariance
from texseg.methods.adaptive.metric import class_sums, discriminants
from texseg.numerics.codebooks import codebook, words_of
from texseg.numerics.vectors import Vectors

_RIDGE = 0.1


@dataclass(frozen=True)
class Looks:
    """Mixture discriminant analysis (Hastie and Tibshirani, 1996), with hard assignments."""

    directions: Array  # (entries, discriminants)
    centres: Array  # (looks, discriminants)
    owners: Array  # each look's class
    n_classes: int
    unexplained: float = 15.0  # stands for a cell's squared distance in the directions that part no looks
    farthest: float = 4.0  # so that the looks alone cannot rule a class out

    def distances(self, parts: list[Array]) -> Array:
        """``(classes, *cells)``: from each class's nearest look, less the least. ``parts`` are entries."""
        directions = np.split(self.directions, np.cumsum([len(part) for part in parts[:-1]], dtype=int))
        points = sum(own.T @ part.reshape(len(part), -1) for own, part in zip(directions, parts, strict=True))
        squares = Vectors.of(np.asarray(points)).distances(self.centres)
        nearest = np.repeat(squares.max(axis=0, keepdims=True), self.n_classes, axis=0)
        for owner, square in zip(self.owners, squares, strict=True):
            np.minimum(nearest[owner], square, out=nearest[owner])
        distances = np.sqrt(nearest + np.float32(self.unexplained))
        return np.minimum(distances - distances.min(axis=0), self.farthest).reshape(-1, *parts[0].shape[1:])


class Examples:
    """Rows of features, whose entries count by ``gains``, from which looks are learnt under any labels."""

    def __init__(self, rows: Array, gains: Array) -> None:
        self._gains, self._mean = gains, rows.mean(axis=0) * gains
        self._rows = np.ascontiguousarray(rows * gains - self._mean)
        self._covariance = covariance(self._rows)

    def looks(self, labels: Array, n_classes: int, each: int, rng: np.random.Generator) -> Looks:
        """With up to ``each`` looks for each of the ``labels``, which count from 0."""
        rows, looks = self._rows, labels * each
        for label in np.unique(labels) if each > 1 else ():
            own = np.ascontiguousarray(rows[labels == label].T)
            looks[labels == label] += words_of(own, codebook(own, each, rng))
        names, looks, sizes = np.unique(looks, return_inverse=True, return_counts=True)
        means = class_sums(rows, looks, len(names)) / sizes[:, None]
        directions = discriminants(means, sizes / len(rows), self._covariance, _RIDGE)
        centres = (means + self._mean).astype(np.float32) @ directions
        return Looks(directions * self._gains[:, None], centres, names // each, n_classes)
