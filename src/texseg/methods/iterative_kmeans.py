"""Charalampidis's iterative K-means: large windows find the regions, and smaller ones their boundaries."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from texseg.arrays import Array, Shape
from texseg.errors import check_range
from texseg.execution.threads import parallel_map
from texseg.features.base import Extractor
from texseg.methods.base import Labeller, Labelling
from texseg.methods.classes import CentreSettings
from texseg.methods.confidence import margin_confidence
from texseg.methods.kmeans import CentreLabeller
from texseg.methods.neighbours import least_index, majority, near_boundary, window_radii, window_totals
from texseg.methods.sample import Sample, class_means
from texseg.methods.vectors import distance_maps

if TYPE_CHECKING:
    from texseg.execution.study import Study
    from texseg.execution.window import Window

_LARGEST = {2: 65, 3: 17}  # about the same number of pixels
_SMALLEST = {2: 9, 3: 5}
_WIDEST = 257


@dataclass(frozen=True, kw_only=True)
class IterativeKMeans(CentreSettings):
    """K-means on features smoothed over R × R, with R halved each round from the largest to the smallest.

    Each round takes the majority over R × R and settles the pixels whose window then holds one label.
    Later rounds relabel only the rest. R is in pixels of the finest axis, and is rounded to an odd number
    on each. Equal windows give a single round.
    """

    largest_window: int | None = field(
        default=None,
        metadata={"help": "R in the first round. By default 65, or 17 in 3-D, and less in a small image."},
    )
    smallest_window: int | None = field(
        default=None, metadata={"help": "R in the last round. By default 9, or 5 in 3-D."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.largest_window is not None:
            check_range("largest_window", self.largest_window, 1, _WIDEST, whole=True)
        if self.smallest_window is not None:
            check_range(
                "smallest_window", self.smallest_window, 1, self.largest_window or _WIDEST, whole=True
            )

    def fit(self, study: "Study", extractor: Extractor, n_classes: int | None) -> Labeller:
        widths = self._widths(study)
        sample = Sample.of(study, extractor)
        classes = self.find_classes(sample, sample.table(widths[0]), n_classes, study.seed)
        summary = classes.summary | {"windows": list(widths)}
        first = IterativeLabeller(classes.centres, study.steps, summary, widths, classes.centres)
        # The first centres include windows that straddle boundaries. The settled pixels give purer ones.
        rounds = parallel_map(lambda window: first.first_round(window, extractor), sample.windows)
        labels, ambiguous = (sample.at_points(arrays) for arrays in zip(*rounds, strict=True))
        centres = class_means(sample.table(), np.where(ambiguous, np.int16(-1), labels), classes.centres)
        if classes.anchors:
            classes.anchors.pull(centres)
        return replace(first, centres=centres)

    def _widths(self, study: "Study") -> tuple[int, ...]:
        scale = study.scale or 1
        across = max(n * step for n, step in zip(study.extent, study.steps, strict=True))
        usual = int(min(_LARGEST[study.ndim] * scale, across / 3, _WIDEST))
        largest = self.largest_window or max(usual, self.smallest_window or 1)
        smallest = self.smallest_window or max(1, min(int(_SMALLEST[study.ndim] * scale), largest))
        widths = [int(largest) | 1]
        while widths[-1] > smallest | 1:
            widths.append(int(max(widths[-1] // 2, smallest)) | 1)
        return tuple(widths)


@dataclass(frozen=True)
class IterativeLabeller(CentreLabeller):
    """Smoothing the distances to the centres picks the same centre as smoothing every feature would."""

    widths: tuple[int, ...]
    first_centres: Array

    @property
    def halo(self) -> Shape:
        radii = np.array([window_radii(width, self.steps) for width in self.widths])
        # The first smoothing, then a vote and a search for boundaries in each round.
        return tuple((radii[0] + 2 * radii.sum(axis=0)).tolist())

    @property
    def bytes_per_pixel(self) -> int:
        return 48 + 12 * self.n_classes + 2 * len(self.widths)

    def first_round(self, window: "Window", extractor: Extractor) -> tuple[Array, Array]:
        """Labels 0..K-1 at the largest window, and which of them are ambiguous."""

        def run() -> tuple[Array, Array]:
            distances = distance_maps(window.features(extractor), self.first_centres)
            everywhere = np.ones(window.shape, bool)
            return self._round(0, distances, np.zeros(window.shape, np.uint8), everywhere, window.valid)

        return window.cached(("first round", self.widths, self.first_centres.tobytes()), run)

    def label(self, window: "Window", extractor: Extractor, details: bool) -> Labelling:
        rounds = [self.first_round(window, extractor)]
        distances = distance_maps(window.features(extractor), self.centres)
        for index in range(1, len(self.widths)):
            rounds.append(self._round(index, distances, *rounds[-1], window.valid))
        labels = rounds[-1][0]
        if not details:
            return Labelling(labels + 1)
        radii = window_radii(self.widths[(len(self.widths) - 1) // 2], self.steps)
        confidence = margin_confidence(distances, labels, self.centres, radii, window.valid)
        layers = {
            "rounds": np.array([labels + 1 for labels, _ in rounds]),
            "ambiguous": np.array([ambiguous for _, ambiguous in rounds], np.uint8),
        }
        return Labelling(labels + 1, confidence, layers)

    def _round(
        self, index: int, distances: Array, labels: Array, ambiguous: Array, valid: Array | None
    ) -> tuple[Array, Array]:
        radii = window_radii(self.widths[index], self.steps)
        labels = np.where(ambiguous, least_index(window_totals(distances, radii, valid)), labels)
        labels = np.where(ambiguous, majority(labels, self.n_classes, radii, valid), labels)
        return labels, ambiguous & near_boundary(labels, radii, valid)
