"""K-means on a planar ``(entries, n)`` table of vectors."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, kernel_array
from texseg.numerics.vectors import Vectors

_ROUNDING = 1e-5  # vectors closer than this share of their length differ only by float32 rounding


@dataclass(frozen=True)
class Clustering:
    centres: Array  # (clusters, entries), float32
    labels: Array  # (n,), int32, the nearest centre
    inertia: float  # the sum of squared distances to it
    iterations: int
    converged: bool


@dataclass(frozen=True)
class Anchors:
    """The mean vectors of a user's strokes, which hold some centres in place."""

    rows: Array  # which centres
    means: Array  # (rows, entries)
    share: float = 0.5  # of the way from its class's mean to the stroke's that a centre is drawn

    def pull(self, centres: Array) -> None:
        """Draw the centres towards their strokes, so that a class cannot drift away from its own."""
        centres[self.rows] += self.share * (self.means - centres[self.rows])

    def hold(self, centres: Array) -> bool:
        """Whether each stroke is nearest to its own centre."""
        return bool((Vectors.of(self.means.T).nearest(centres)[0] == self.rows).all())


def cluster(
    table: Array,
    n_clusters: int,
    rng: np.random.Generator,
    *,
    restarts: int = 1,
    max_iterations: int = 100,
    tolerance: float = 1e-3,
    start: Callable[..., Array] | None = None,
    anchors: Anchors | None = None,
) -> Clustering:
    """The best of several runs from k-means++, or another ``start``.

    Too few distinct vectors give fewer clusters. ``anchors`` must hold the first rows.
    """
    given = anchors.means if anchors else None
    starts = ((start or spread_centres)(table, n_clusters, rng, given) for _ in range(restarts))
    runs = (lloyd(table, centres, max_iterations, tolerance, anchors) for centres in starts)
    return min(runs, key=lambda run: run.inertia)


def random_centres(
    table: Array, n_clusters: int, rng: np.random.Generator, given: Array | None = None
) -> Array:
    """The ``given`` centres, then vectors drawn with equal chances."""
    centres = Vectors.of(table).take(rng.integers(table.shape[1], size=n_clusters))
    if given is not None:
        centres[: len(given)] = given
    return centres


def spread_centres(
    table: Array, n_clusters: int, rng: np.random.Generator, given: Array | None = None
) -> Array:
    """Greedy k-means++: after those ``given``, each is the best of a few drawn by squared distance."""
    vectors = Vectors.of(table)
    centres = list(random_centres(table, 1, rng) if given is None else given)
    least = vectors.distances(np.array(centres)).min(axis=0)
    floor = _same_vector(centres[0])
    for draws in rng.random((n_clusters - len(centres), 2 + int(math.log(n_clusters)))):
        if least.max() <= floor:
            break
        running = np.cumsum(least, dtype=np.float64)
        candidates = vectors.take(running.searchsorted(draws * running[-1]))
        trials = vectors.distances(candidates)
        best = np.minimum(trials, least, out=trials).sum(axis=1).argmin()
        centres.append(candidates[best])
        least = trials[best]
    return np.array(centres)


def seeded(table: Array, count: int, rng: np.random.Generator, columns: int = 0) -> tuple[Array, Array]:
    """Up to ``count`` of the vectors, by K-means++, and each one's nearest. Those past ``columns`` pad."""
    from texseg.kernels.centres import cover

    return cover(kernel_array(table), columns or table.shape[1], rng.random(count), _ROUNDING)


def covering(table: Array, count: int, rng: np.random.Generator, iterations: int) -> tuple[Array, Array]:
    """Up to ``count`` centres that cover the vectors, and each vector's. Quick, and not to convergence."""
    from texseg.kernels.centres import settle

    table = kernel_array(table)
    centres, labels = seeded(table, count, rng)
    settle(table, centres, labels, iterations)
    used = np.bincount(labels, minlength=len(centres)) > 0
    return centres[used], (np.cumsum(used) - 1)[labels]


def lloyd(
    table: Array,
    centres: Array,
    max_iterations: int = 100,
    tolerance: float = 1e-3,
    anchors: Anchors | None = None,
) -> Clustering:
    """Lloyd's iteration from ``centres``.

    An empty cluster takes the vector farthest from any centre, and is dropped if every vector lies on one.
    """
    vectors = Vectors.of(table)
    centres = np.array(centres, np.float32)
    labels, distances = np.full(vectors.count, -1, np.int32), np.empty(vectors.count, np.float32)
    totals = vectors.assign(centres, labels, distances)
    held = np.isin(np.arange(len(centres)), anchors.rows) if anchors else np.zeros(len(centres), bool)
    iterations, converged = 0, False
    while iterations < max_iterations and not converged:
        previous, counts = centres, totals[:, -1:]
        centres = np.where(counts > 0, totals[:, :-1] / np.maximum(counts, 1), previous).astype(np.float32)
        if anchors:
            anchors.pull(centres)
        if not counts.all():
            _refill(vectors, centres, (counts[:, 0] == 0) & ~held)
        totals += vectors.assign(centres, labels, distances)
        iterations += 1
        converged = settled(previous, centres, distances.sum() / vectors.count, tolerance)
    used = (totals[:, -1] > 0) | held
    if not used.all():
        centres, labels = centres[used], (np.cumsum(used, dtype=np.int32) - 1)[labels]
    return Clustering(centres, labels, float(distances.sum(dtype=np.float64)), iterations, converged)


def settled(before: Array, after: Array, mean_square: float, tolerance: float) -> bool:
    """Whether the centres' moves add up to under ``tolerance`` times a vector's distance from its centre."""
    moves = np.sqrt(np.square(after - before).sum(axis=1)).sum()
    return bool(tolerance > 0 and moves <= tolerance * math.sqrt(mean_square))


def _refill(vectors: Vectors, centres: Array, empty: Array) -> None:
    """Move each empty cluster's centre onto the vector that is farthest from the others."""
    least = vectors.nearest(centres[~empty])[1]
    for index in np.flatnonzero(empty):
        farthest = vectors.take(least.argmax(axis=0, keepdims=True))
        if least.max() > _same_vector(farthest):
            centres[index] = farthest[0]
            np.minimum(least, vectors.distances(farthest)[0], out=least)


def _same_vector(vector: Array) -> float:
    """The squared distance from ``vector`` that rounding can explain."""
    return _ROUNDING**2 * float(np.square(vector).sum())
