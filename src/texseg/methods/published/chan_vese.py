"""Chan and Vese's active contour without edges, on feature vectors."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError, TexsegWarning, check_range
from texseg.base.threads import parallel_map
from texseg.features.base import Extractor
from texseg.methods.base import Labeller
from texseg.methods.published.classes import CentreSettings, Classes
from texseg.methods.published.labeller import CentreLabeller
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.confidence import Margin
from texseg.methods.refiner.costs import ClassCosts
from texseg.methods.refiner.regularisers import ShortestContour, contour_bytes
from texseg.methods.sample import Sample, class_means
from texseg.numerics.contour import boundary_length
from texseg.numerics.kmeans import lloyd
from texseg.numerics.neighbours import window_radii
from texseg.numerics.vectors import Vectors, distance_maps, separations
from texseg.study.study import Study

_FIT_PIXELS = 1 << 20
_LIKELY_MOST_CLASSES = 8  # to budget memory for, before the classes are counted
_CONFIDENCE_WIDTH = 5
_PATIENCE = 6  # iterations that the energy has to fall in


@dataclass(frozen=True, kw_only=True)
class ChanVese:
    """Minimise λ₁ Σ_inside |F - F₁|² + λ₂ Σ_outside |F - F₂|² + μ × length, in units of F's variance.

    Inside is label 2 and outside label 1. With more than two classes, label 1 takes λ₂ and all the others
    λ₁. The model's summary says whether the means converged.

    Parameters
    ----------
    smoothness : float
        μ, the cost of one pixel's length of boundary.
    inside_weight, outside_weight : float
        λ₁ and λ₂.
    contour : array of the image's shape, optional
        Above 0 where the inside starts. Without one K-means gives the start, with the brighter inside.
    max_iterations : int
        The most updates of the means.
    tolerance : float
        It stops once the pixels' class means move less than this share of a class's spread. With more
        than two classes it also stops once six iterations lower the energy by less than this share.

    References
    ----------
    J. Chen and E. C. Frey, "Feature-Based Image Clustering and Segmentation Using Wavelets",
    arXiv:1907.03591.
    """

    smoothness: float = field(
        default=2.0, metadata={"help": "μ, the cost of one pixel's length of boundary."}
    )
    inside_weight: float = field(default=1.0, metadata={"help": "λ₁, the weight of the misfit inside."})
    outside_weight: float = field(default=1.0, metadata={"help": "λ₂, the weight of the misfit outside."})
    contour: Array | None = field(
        default=None,
        metadata={"help": "A mask of the starting inside. By default K-means gives the start."},
    )
    max_iterations: int = field(default=50, metadata={"help": "Stop after this many iterations."})
    tolerance: float = field(
        default=0.005,
        metadata={"help": "Stop when the pixels' class means move less than this share of a class's spread."},
    )

    def __post_init__(self) -> None:
        check_range("smoothness", self.smoothness, 0, 1000)
        check_range("inside_weight", self.inside_weight, 0.001, 1000)
        check_range("outside_weight", self.outside_weight, 0.001, 1000)
        check_range("max_iterations", self.max_iterations, 1, 10_000, whole=True)
        check_range("tolerance", self.tolerance, 0, 10)

    def fit(self, study: Study, extractor: Extractor, n_classes: int | None) -> Labeller:
        needed = contour_bytes(study.ndim, n_classes or _LIKELY_MOST_CLASSES)
        sample = Sample.of(study, extractor, _FIT_PIXELS, needed)
        table = sample.table()
        start = CentreSettings(tolerance=0.01)
        if self.contour is None:
            classes = start.find_classes(sample, table, n_classes, study.seed)
        else:
            inside = self._inside(sample, n_classes)
            classes = _from_contour(start.find_classes(sample, table, 2, study.seed), inside, table)
        variance = float(table.var(axis=1).sum()) or 1.0
        weights = np.full(len(classes.centres), self.inside_weight / variance, np.float32)
        weights[0] = self.outside_weight / variance
        iterations = 120 + round(20 * min(self.smoothness, 50))  # a stiffer contour feels farther pixels
        contour = ShortestContour(weights, float(self.smoothness), study.steps, iterations)
        centres, report = self._alternate(contour, classes, sample, table)
        margin = Margin(separations(centres), window_radii(_CONFIDENCE_WIDTH, study.steps))
        return CentreLabeller(centres, Refiner(contour, margin), classes.summary | report)

    def _inside(self, sample: Sample, n_classes: int | None) -> Array:
        if n_classes not in (None, 2) or sample.hints.max() > 2:
            raise TexsegError("a starting contour has an inside and an outside, so it needs 2 classes")
        contour = np.asarray(self.contour)
        for image in (window.source.image for window in sample.windows):
            if contour.shape not in (image.shape, image.label_shape):
                raise TexsegError(
                    f"the contour's shape is {contour.shape}, and the image's is {image.label_shape}"
                )
        inside = sample.at_points(window.crop(contour) > 0 for window in sample.windows)
        if inside.all() or not inside.any():
            raise TexsegError("the starting contour must have a fair share of valid pixels on each side")
        return inside

    def _alternate(
        self, contour: ShortestContour, classes: Classes, sample: Sample, table: Array
    ) -> tuple[Array, dict[str, Any]]:
        """Find the regions for the means and the means of the regions in turn."""
        solvers, centres = [contour.solver(window) for window in sample.windows], classes.centres
        has_many = len(centres) > 2

        def improve(index: int) -> tuple[Array, float]:
            window = sample.windows[index]
            block = window.features(sample.extractor)
            costs = contour.weighted(ClassCosts(window, distance_maps(block, centres), block.pitch))
            labels = solvers[index](costs, contour.iterations // 5)
            return labels, _energy(labels, costs, contour, window.valid) if has_many else 0

        iterations, converged, energies = 0, False, []
        while iterations < self.max_iterations and not converged:
            regions, parts = zip(*parallel_map(improve, range(len(solvers))), strict=True)
            labels = sample.at_points(regions)
            energies.append(sum(parts))
            previous, centres = centres, class_means(table, labels, centres)
            if classes.anchors:
                classes.anchors.pull(centres)
            spread = float(np.square(table - centres.T.take(labels, axis=1)).sum()) / len(labels)
            # By pixel and not by class, since the mean of a class that has all but vanished never rests.
            moved = np.square(centres - previous).sum(axis=1)[labels].mean()
            at_rest = moved <= self.tolerance**2 * spread or (has_many and self._has_levelled(energies))
            converged = bool(self.tolerance > 0 and at_rest)
            iterations += 1
        if not converged and self.tolerance > 0:
            message = f"Chan-Vese had not converged after max_iterations = {iterations}"
            warnings.warn(message, TexsegWarning, stacklevel=2)
        return centres, {"iterations": iterations, "converged": converged, "inertia": spread}

    def _has_levelled(self, energies: list[float]) -> bool:
        """Classes that share one texture trade pixels for ever at no gain, so their means never rest."""
        earlier, latest = energies[:-_PATIENCE], energies[-_PATIENCE:]
        return bool(earlier) and min(latest) > (1 - self.tolerance) * min(earlier)


def _energy(labels: Array, costs: Array, contour: ShortestContour, valid: Array | None) -> float:
    """What the method minimises, in one window."""
    misfits = np.take_along_axis(costs, labels[None], 0)[0]
    misfit = misfits.sum(dtype=np.float64, where=True if valid is None else valid)
    return float(misfit) + contour.smoothness * boundary_length(labels, contour.steps, valid)


def _from_contour(best: Classes, inside: Array, table: Array) -> Classes:
    """The classes that grow from a contour if it outlines one of them, and otherwise K-means's ``best``.

    A loose disc or a chequerboard says nothing of the classes, and would only strand the means at whatever
    local minimum lies nearest to the image's average.
    """
    if len(best.centres) < 2:
        return best
    grown = lloyd(table, class_means(table, inside, best.centres), tolerance=0.01, anchors=best.anchors)
    purity, chance = grown.labels[inside].mean(), grown.labels.mean()
    if purity > (1 + chance) / 2:
        return replace(best, centres=grown.centres)
    brighter = Vectors.of(table).nearest(best.centres)[0]
    darker_inside = not best.anchors and np.corrcoef(brighter, inside)[0, 1] < -0.1
    return replace(best, centres=best.centres[::-1]) if darker_inside else best
