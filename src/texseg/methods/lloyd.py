"""K-means on a planar ``(entries, n)`` table of vectors."""

import math
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.methods.vectors import Vectors

_ROUNDING = 1e-5  # vectors closer than this share of their length differ only by float32 rounding


@dataclass(frozen=True)
class Clustering:
    centres: Array  # (clusters, entries), float32
    labels: Array  # (n,), int32, the nearest centre
    inertia: float  # the sum of squared distances to it
    iterations: int
    converged: bool


def cluster(
    table: Array,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    restarts: int = 1,
    max_iterations: int = 100,
    tolerance: float = 1e-3,
) -> Clustering:
    """The best of several runs from k-means++ starts. Too few distinct vectors give fewer clusters."""
    runs = (
        lloyd(table, spread_centres(table, n_clusters, rng), max_iterations, tolerance)
        for _ in range(restarts)
    )
    return min(runs, key=lambda run: run.inertia)


def spread_centres(table: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """Greedy k-means++: each centre is the best of a few vectors drawn by squared distance."""
    vectors = Vectors.of(table)
    centres = list(vectors.take(rng.integers(vectors.count, size=1)))
    least = vectors.distances(np.array(centres))[0]
    floor = _same_vector(centres[0])
    for draws in rng.random((n_clusters - 1, 2 + int(math.log(n_clusters)))):
        if least.max() <= floor:
            break
        running = np.cumsum(least, dtype=np.float64)
        candidates = vectors.take(running.searchsorted(draws * running[-1]))
        trials = vectors.distances(candidates)
        best = np.minimum(trials, least, out=trials).sum(axis=1).argmin()
        centres.append(candidates[best])
        least = trials[best]
    return np.array(centres)


def lloyd(table: Array, centres: Array, max_iterations: int = 100, tolerance: float = 1e-3) -> Clustering:
    """Lloyd's iteration from ``centres``.

    It stops when the centres together move less than ``tolerance`` times the root-mean-square distance
    of a vector from its centre. An empty cluster takes the vector farthest from any centre, and is
    dropped if every vector lies on one.
    """
    vectors = Vectors.of(table)
    centres = np.array(centres, np.float32)
    labels, distances = np.full(vectors.count, -1, np.int32), np.empty(vectors.count, np.float32)
    totals = vectors.assign(centres, labels, distances, tally=True)
    iterations, converged = 0, False
    while iterations < max_iterations and not converged:
        counts = totals[:, -1:]
        moved = (totals[:, :-1] / np.maximum(counts, 1)).astype(np.float32)
        if not counts.all():
            _refill(vectors, moved, counts[:, 0] == 0, centres)
        shift = np.sqrt(np.square(moved - centres).sum(axis=1)).sum()
        centres = moved
        totals += vectors.assign(centres, labels, distances, tally=True)
        iterations += 1
        converged = tolerance > 0 and shift <= tolerance * math.sqrt(distances.sum() / vectors.count)
    used = totals[:, -1] > 0
    if not used.all():
        centres, labels = centres[used], (np.cumsum(used, dtype=np.int32) - 1)[labels]
    return Clustering(centres, labels, float(distances.sum(dtype=np.float64)), iterations, bool(converged))


def _refill(vectors: Vectors, centres: Array, empty: Array, previous: Array) -> None:
    """Move each empty cluster's centre onto the vector that is farthest from the others."""
    least = vectors.nearest(centres[~empty])[1]
    for index in np.flatnonzero(empty):
        farthest = vectors.take(least.argmax(keepdims=True))
        if least.max() <= _same_vector(farthest):
            centres[index] = previous[index]
        else:
            centres[index] = farthest[0]
            np.minimum(least, vectors.distances(farthest)[0], out=least)


def _same_vector(vector: Array) -> float:
    """The squared distance from ``vector`` that rounding can explain."""
    return _ROUNDING**2 * float(np.square(vector).sum())
