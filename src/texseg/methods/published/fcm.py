"""Fuzzy c-means: each pixel belongs to every class in part."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegWarning, check_range
from texseg.features.base import Extractor
from texseg.methods.base import Labeller
from texseg.methods.published.classes import CentreSettings, Classes
from texseg.methods.published.labeller import CentreLabeller
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.confidence import Membership
from texseg.methods.refiner.regularisers import WindowMean
from texseg.methods.sample import Sample
from texseg.numerics.kmeans import Anchors, settled
from texseg.numerics.memberships import power_in_place, shares_and_least
from texseg.numerics.vectors import Vectors, separations
from texseg.study.study import Study

_KEPT_APART = 0.5  # the least share of their K-means distance that two centres may shrink to
_HARD = 1.01  # as good as K-means, so there is no point in going lower


@dataclass(frozen=True, kw_only=True)
class FuzzyCMeans(CentreSettings):
    """Bezdek's fuzzy c-means, started from K-means. The result's ``memberships`` holds each class's share.

    Parameters
    ----------
    fuzziness : float, optional
        The exponent q, above 1. On long, noisy vectors the usual q = 2 draws the centres together into one.
        Where that happens, q - 1 is halved until they stay apart, with a warning if q was given.
    start, centres, restarts, max_iterations, tolerance
        As for `KMeans`.

    References
    ----------
    J. Chen and E. C. Frey, "Feature-Based Image Clustering and Segmentation Using Wavelets",
    arXiv:1907.03591.
    """

    fuzziness: float | None = field(
        default=None,
        metadata={"help": "The exponent q, above 1. By default 2, or less where the classes would merge."},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fuzziness is not None:
            check_range("fuzziness", self.fuzziness, 1.001, 10)

    def fit(self, study: Study, extractor: Extractor, n_classes: int | None) -> Labeller:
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
        refiner = Refiner(WindowMean((0,) * study.ndim), Membership(fuzziness))
        return CentreLabeller(found.centres, refiner, classes.summary | summary)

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
        shares, least = shares_and_least(distances, fuzziness)
        weights = power_in_place(shares, fuzziness)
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
        # By the centres' mean move, since their sum would ask more of each the more there are.
        converged = settled(previous, centres, totals[0, -1], tolerance * len(centres))
        merging = bool((separations(centres) < floor).any())
    return FuzzyClustering(centres, iterations, converged, merging)
