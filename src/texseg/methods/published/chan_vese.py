"""Chan and Vese's active contour without edges, on feature vectors."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.errors import TexsegError, TexsegWarning, check_range
from texseg.base.threads import parallel_map
from texseg.features.base import Extractor
from texseg.methods.base import Labeller, Labelling
from texseg.methods.confidence import margin_confidence
from texseg.methods.published.classes import CentreSettings, Classes
from texseg.methods.published.kmeans import CentreLabeller
from texseg.methods.sample import Sample, class_means
from texseg.numerics.kmeans import Anchors, lloyd
from texseg.numerics.neighbours import least_index, window_radii
from texseg.numerics.vectors import Vectors, distance_maps, separations

if TYPE_CHECKING:
    from texseg.study.study import Study
    from texseg.study.window import Window

_FIT_PIXELS = 1 << 20
_LIKELY_MOST_CLASSES = 8  # to budget memory for, before the classes are counted
_CONFIDENCE_WIDTH = 5
_STROKE_PRICE = 100  # in units of the smoothness: more than any boundary round one pixel costs


@dataclass(frozen=True, kw_only=True)
class ChanVese:
    """Minimise λ₁ Σ_inside |F - F₁|² + λ₂ Σ_outside |F - F₂|² + μ × length, in units of F's variance.

    Inside is label 2 and outside label 1. Inside is the class that grows from ``contour``, an array of the
    image's shape that is above 0 inside; without one it is the brighter class. With more than two classes,
    label 1 takes λ₂ and all the others λ₁. The model's summary says whether the means converged.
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

    def fit(self, study: "Study", extractor: Extractor, n_classes: int | None) -> Labeller:
        needed = _solver_bytes(study.ndim, n_classes or _LIKELY_MOST_CLASSES)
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
        labeller = ContourLabeller(
            classes.centres, study.steps, classes.summary, weights, float(self.smoothness)
        )
        return self._alternate(labeller, sample, table, classes.anchors)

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
        self, labeller: "ContourLabeller", sample: Sample, table: Array, anchors: Anchors | None
    ) -> "ContourLabeller":
        """Find the regions for the means and the means of the regions in turn."""
        solvers = [labeller.solver(window) for window in sample.windows]

        def improve(index: int) -> Array:
            window = sample.windows[index]
            distances = distance_maps(window.features(sample.extractor), labeller.centres)
            return solvers[index](labeller.costs(distances, window), labeller.effort // 5)

        iterations, converged = 0, False
        while iterations < self.max_iterations and not converged:
            labels = sample.at_points(parallel_map(improve, range(len(solvers))))
            centres = class_means(table, labels, labeller.centres)
            if anchors:
                anchors.pull(centres)
            spread = float(np.square(table - centres.T.take(labels, axis=1)).sum()) / len(labels)
            # By pixel and not by class, since the mean of a class that has all but vanished never rests.
            moved = np.square(centres - labeller.centres).sum(axis=1)[labels].mean()
            converged = bool(self.tolerance > 0 and moved <= self.tolerance**2 * spread)
            labeller, iterations = replace(labeller, centres=centres), iterations + 1
        if not converged and self.tolerance > 0:
            message = f"Chan-Vese had not converged after max_iterations = {iterations}"
            warnings.warn(message, TexsegWarning, stacklevel=2)
        report = {"iterations": iterations, "converged": converged, "inertia": spread}
        return replace(labeller, summary=labeller.summary | report)


def _solver_bytes(ndim: int, n_classes: int) -> int:
    links = ndim**2
    if n_classes <= 2:
        return 80 + 4 * links
    return 20 * links + (4 * links + 24) * 8 * math.ceil(n_classes / 8)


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


@dataclass(frozen=True)
class ContourLabeller(CentreLabeller):
    weights: Array  # each class's λ over the features' variance
    smoothness: float

    @property
    def effort(self) -> int:
        """The most iterations that a contour takes. A stiffer one feels pixels from farther away."""
        return 120 + round(20 * min(self.smoothness, 50))

    @property
    def halo(self) -> Shape:
        return tuple(math.ceil(self.effort / 6 / step) for step in self.steps)

    @property
    def bytes_per_pixel(self) -> int:
        return _solver_bytes(len(self.steps), self.n_classes)

    def label(self, window: "Window", extractor: Extractor, details: bool) -> Labelling:
        distances = distance_maps(window.features(extractor), self.centres)
        labels = self.solver(window)(self.costs(distances, window), self.effort)
        if not details:
            return Labelling(labels + 1)
        radii = window_radii(_CONFIDENCE_WIDTH, self.steps)
        return Labelling(
            labels + 1, margin_confidence(distances, labels, separations(self.centres), radii, window.valid)
        )

    def costs(self, distances: Array, window: "Window") -> Array:
        """What each class costs at each pixel. Strokes bind, so that the contour is drawn round them."""
        costs = distances * self.weights.reshape(-1, *[1] * len(self.steps))
        if window.hints is not None:
            painted = window.hints > 0
            wrong = window.hints[painted] != np.arange(1, self.n_classes + 1)[:, None]
            costs[:, painted] = wrong * (1 + _STROKE_PRICE * self.smoothness)
        return costs

    def solver(self, window: "Window") -> Callable[[Array, int], Array]:
        """A function from a window's costs and a number of iterations to its labels 0..K-1."""
        from texseg.numerics.contour import Contour, Contours

        if self.n_classes == 1 or self.smoothness == 0:
            return lambda costs, _: least_index(costs)
        kind = Contour if self.n_classes == 2 else Contours
        return kind(window.shape, self.smoothness, self.steps, window.valid).advance
