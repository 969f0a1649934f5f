"""Fuzzy c-means: each pixel belongs to every class in part."""

import warnings
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegWarning, check_range
from texseg.features.base import Extractor
from texseg.methods.base import Labeller, Labelling
from texseg.methods.published.classes import CentreSettings, Classes
from texseg.methods.published.kmeans import CentreLabeller
from texseg.methods.sample import Sample
from texseg.numerics.kmeans import Anchors, settled
from texseg.numerics.neighbours import least_index
from texseg.numerics.vectors import Vectors, distance_maps, nearest_map, separations

if TYPE_CHECKING:
    from texseg.study.study import Study
    from texseg.study.window import Window

_TINY = np.float32(1e-30)
_KEPT_APART = 0.5  # the least share of their K-means distance that two centres may shrink to
_HARD = 1.01  # as good as K-means, so there is no point in going lower


@dataclass(frozen=True, kw_only=True)
class FuzzyCMeans(CentreSettings):
    """Bezdek's fuzzy c-means, started from K-means. ``fuzziness`` is the exponent q.

    On long, noisy vectors the usual q = 2 draws the centres together into one. Where that happens, q - 1
    is halved until they stay apart, with a warning if q was given.
    """

    fuzziness: float | None = field(
        default=None,
        metadata={"help": "The exponent q, above 1. By default 2, or less where the classes would merge."},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fuzziness is not None:
            check_range("fuzziness", self.fuzziness, 1.001, 10)

    def fit(self, study: "Study", extractor: Extractor, n_classes: int | None) -> Labeller:
        sample = Sample.of(study, extractor)
        table = sample.table()
        classes = self.find_classes(sample, table, n_classes, study.seed)
        fuzziness, found = self._kept_apart(table, classes)
        if classes.anchors and not classes.anchors.hold(found.centres):  # soft classes drift further
            firm = Anchors(classes.anchors.rows, classes.anchors.means)
            fuzziness, found = self._kept_apart(table, replace(classes, anchors=firm))
        if self.fuzziness not in (None, fuzziness):
            message = (
                f"fuzziness {self.fuzziness:g} merges classes of these features, so {fuzziness:g} was used"
            )
            warnings.warn(message, TexsegWarning, stacklevel=2)
        summary = {"fuzziness": fuzziness, "iterations": found.iterations, "converged": found.converged}
        return FuzzyLabeller(found.centres, study.steps, classes.summary | summary, fuzziness)

    def _kept_apart(self, table: Array, classes: Classes) -> tuple[float, "FuzzyClustering"]:
        fuzziness = float(self.fuzziness or 2)
        while True:
            kept = _KEPT_APART if fuzziness > _HARD else 0
            found = fuzzy_cluster(
                table, classes.centres, fuzziness, self.max_iterations, self.tolerance, classes.anchors, kept
            )
            if not found.merging:
                return fuzziness, found
            fuzziness = (1 + fuzziness) / 2


@dataclass(frozen=True)
class FuzzyLabeller(CentreLabeller):
    fuzziness: float

    @property
    def bytes_per_pixel(self) -> int:
        return 24 + 12 * self.n_classes

    def label(self, window: "Window", extractor: Extractor, details: bool) -> Labelling:
        if not details:
            return Labelling(nearest_map(window.features(extractor), self.centres) + 1)
        distances = distance_maps(window.features(extractor), self.centres)
        shares = memberships(distances, self.fuzziness)
        return Labelling(least_index(distances) + 1, shares.max(axis=0), {"memberships": shares})


@dataclass(frozen=True)
class FuzzyClustering:
    centres: Array
    iterations: int
    converged: bool
    merging: bool


def fuzzy_cluster(
    table: Array,
    centres: Array,
    fuzziness: float,
    max_iterations: int,
    tolerance: float,
    anchors: Anchors | None = None,
    kept_apart: float = 0,
) -> FuzzyClustering:
    """Fuzzy c-means on a planar ``(entries, n)`` table, from ``centres``.

    It gives up once two centres are closer than ``kept_apart`` times their first distance.
    """
    vectors = Vectors.of(table)
    origin = table[:, :: 1 + vectors.count // 1000].mean(axis=1)
    centred = table - origin[:, None]  # which keeps float32 sums accurate
    floor = kept_apart**2 * separations(centres)

    def tally(start: int, stop: int) -> Array:
        distances = vectors.part(start, stop).distances(centres)
        shares, least = _shares(distances, fuzziness)
        weights = _power(shares, fuzziness)
        spread = np.full(len(weights), least.sum() / vectors.count)
        sums = weights @ centred[:, start:stop].T, weights @ np.ones(stop - start, np.float32)
        return np.column_stack([*sums, spread]).astype(np.float64)

    iterations, converged, merging = 0, False, False
    while iterations < max_iterations and not (converged or merging):
        totals = np.sum(vectors.in_pieces(tally), axis=0)
        previous, centres = centres, (origin + totals[:, :-2] / totals[:, -2:-1]).astype(np.float32)
        if anchors:
            anchors.pull(centres)
        iterations += 1
        converged = settled(previous, centres, totals[0, -1], tolerance)
        merging = bool((separations(centres) < floor).any())
    return FuzzyClustering(centres, iterations, converged, merging)


def memberships(distances: Array, fuzziness: float) -> Array:
    """Shares that sum to 1 along the first axis, from squared distances."""
    return _shares(distances.copy(), fuzziness)[0]


def _shares(distances: Array, fuzziness: float) -> tuple[Array, Array]:
    """The memberships, written over the distances, and the least distances.

    They are powers of ratios to the least distance, which cannot overflow however near to 1 q is.
    """
    distances += _TINY
    least = distances.min(axis=0)
    shares = _power(np.divide(least, distances, out=distances), 1 / (fuzziness - 1))
    shares *= 1 / shares.sum(axis=0)
    return shares, least


def _power(shares: Array, exponent: float) -> Array:
    """Raise values in 0..1 to a power in place, and keep them above 0, so that no class loses all weight."""
    if exponent == 1:
        return shares
    if exponent == 2:
        shares += _TINY**0.5  # far quicker than a maximum, and lost in any share that matters
        return np.square(shares, out=shares)
    np.maximum(shares, _TINY ** min(1 / exponent, 1), out=shares)
    np.log(shares, out=shares)  # NumPy vectorises log and exp, but not power
    shares *= exponent
    return np.exp(shares, out=shares)
