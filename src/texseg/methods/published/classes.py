"""The K-means clustering of a sample, from which all four published methods start."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError, TexsegWarning, check_range
from texseg.base.limits import MAX_CLASSES
from texseg.methods.base import class_order
from texseg.methods.published.class_count import count_classes
from texseg.methods.sample import Sample
from texseg.numerics.kmeans import Anchors, Clustering, cluster, lloyd, random_centres, spread_centres

_STARTS = {"k-means++": spread_centres, "random": random_centres}
_LOOSER_SHARES = (0, 1 / 16, 1 / 8, 1 / 4)
_TRIAL_POINTS = 4096  # enough to tell a good start from a bad one


@dataclass(frozen=True)
class Classes:
    """A sample's classes, in their final order."""

    centres: Array  # (classes, entries)
    anchors: Anchors | None
    summary: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class CentreSettings:
    """How K-means starts and stops. `KMeans` describes each setting."""

    start: Literal["k-means++", "random"] = field(
        default="k-means++", metadata={"help": "How the starting centres are drawn."}
    )
    centres: Array | None = field(
        default=None, metadata={"help": "Starting centres, one a row, in place of drawn ones."}
    )
    restarts: int = field(default=4, metadata={"help": "Starts to try; the tightest clustering is kept."})
    max_iterations: int = field(default=100, metadata={"help": "Stop after this many iterations."})
    tolerance: float = field(
        default=1e-3,
        metadata={"help": "Stop when the centres move less than this share of a class's spread."},
    )

    def __post_init__(self) -> None:
        if self.start not in _STARTS:
            raise TexsegError(f"start must be {' or '.join(_STARTS)}, not {self.start!r}")
        check_range("restarts", self.restarts, 1, 1000, whole=True)
        check_range("max_iterations", self.max_iterations, 1, 10_000, whole=True)
        check_range("tolerance", self.tolerance, 0, 10)

    def find_classes(
        self, sample: Sample, table: Array, n_classes: int | None, seed: int, transform: Array | None = None
    ) -> Classes:
        """Cluster a table of the sample's vectors, with distances measured after ``transform``.

        Too few distinct vectors give fewer classes and a warning.
        """
        hinted, strokes = sample.strokes(table)
        if transform is not None:
            table = transform @ table
        rng = np.random.default_rng(seed)
        anchors = sample.strokes(table)[1]
        summary: dict[str, Any] = {}
        if self.centres is not None:
            start = self._given_centres(len(table), n_classes, max(hinted, default=0))
            start = start if transform is None else start @ transform.T
            anchors = anchors and Anchors(hinted - 1, anchors.means)
        else:
            if n_classes is None:
                n_classes, summary = count_classes(sample, rng)
            start = self._best_start(table, n_classes, rng, anchors)
        found = lloyd(table, start, self.max_iterations, self.tolerance, anchors)
        if anchors and len(found.centres) == len(start):
            found, anchors = self._loosened(table, found, anchors)
        count = len(found.centres)
        if count < len(start):
            shortage = f"the features take only {count} distinct value{'s' * (count > 1)}"
            if anchors and max(*hinted, *(anchors.rows + 1)) > count:
                raise TexsegError(f"the hints name class {hinted[-1]}, but {shortage}")
            warnings.warn(f"{shortage}, so there are fewer classes than {len(start)}", TexsegWarning, 2)

        names = np.zeros(count, int)
        if anchors:
            names[anchors.rows] = hinted
        sizes = np.bincount(found.labels, minlength=count).clip(1)
        order = class_order(np.bincount(found.labels, sample.brightness, count) / sizes, names)
        summary |= {"iterations": found.iterations, "converged": found.converged}
        summary["inertia"] = found.inertia / table.shape[1]
        centres = found.centres if transform is None else np.linalg.solve(transform, found.centres.T).T
        held = strokes and anchors and Anchors(hinted - 1, strokes.means, anchors.share)
        return Classes(centres[order], held, summary)

    def _loosened(self, table: Array, held: Clustering, anchors: Anchors) -> tuple[Clustering, Anchors]:
        """The classes under the weakest pull that leaves each stroke in its own.

        A short stroke is a noisy sample of its class, so it should pick the class and not distort it.
        """
        for share in _LOOSER_SHARES:
            looser = replace(anchors, share=share)
            found = lloyd(table, held.centres, self.max_iterations, self.tolerance, looser)
            if len(found.centres) == len(held.centres) and looser.hold(found.centres):
                return found, looser
        return held, anchors

    def _best_start(
        self, table: Array, count: int, rng: np.random.Generator, anchors: Anchors | None
    ) -> Array:
        draw = _STARTS[self.start]
        if self.restarts == 1:
            start = draw(table, count, rng, anchors.means if anchors else None)
        else:
            trial = table.take(rng.permutation(table.shape[1])[: max(_TRIAL_POINTS, 100 * count)], axis=1)
            start = cluster(
                trial,
                count,
                rng,
                restarts=self.restarts,
                max_iterations=self.max_iterations,
                tolerance=10 * self.tolerance,
                start=draw,
                anchors=anchors,
            ).centres
        return np.resize(start, (count, len(table)))  # repeats begin empty, and so get another chance

    def _given_centres(self, entries: int, n_classes: int | None, largest_hint: int) -> Array:
        centres = np.array(self.centres, np.float32, ndmin=1)
        wanted = (n_classes or max(min(len(centres), MAX_CLASSES), largest_hint, 1), entries)
        if centres.shape != wanted or not np.isfinite(centres).all():
            raise TexsegError(
                f"centres must be finite, of shape (classes, entries) = {wanted}, not {centres.shape}"
            )
        return centres
