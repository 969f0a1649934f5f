"""Charalampidis's iterative K-means: large windows find the regions, and smaller ones their boundaries."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.errors import check_range
from texseg.features.base import Extractor
from texseg.methods.base import Labeller, Labelling
from texseg.methods.confidence import margin_confidence
from texseg.methods.published.classes import CentreSettings
from texseg.methods.published.decorrelation import decorrelation, probes_for
from texseg.methods.published.kmeans import WIDEST_WINDOW, CentreLabeller
from texseg.methods.sample import Sample
from texseg.numerics.neighbours import least_index, majority, near_boundary, window_radii, window_totals
from texseg.numerics.vectors import distance_maps, separations

if TYPE_CHECKING:
    from texseg.study.study import Study
    from texseg.study.window import Window

_LARGEST = {2: 65, 3: 17}  # about the same number of pixels
_SMALLEST = {2: 9, 3: 5}


@dataclass(frozen=True, kw_only=True)
class IterativeKMeans(CentreSettings):
    """K-means on features smoothed over R × R, with R halved each round from the largest to the smallest.

    Each round takes the majority over R × R and settles the pixels whose window then holds one label.
    Later rounds relabel only the rest. R is in pixels of the finest axis, and is rounded to an odd number
    on each. Equal windows give a single round. The paper's method is ``decorrelate=False``.
    """

    largest_window: int | None = field(
        default=None,
        metadata={"help": "R in the first round. By default 65, or 17 in 3-D, and less in a small image."},
    )
    smallest_window: int | None = field(
        default=None, metadata={"help": "R in the last round. By default 9, or 5 in 3-D."}
    )
    decorrelate: bool = field(
        default=True, metadata={"help": "Count features once that vary together within a texture."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.largest_window is not None:
            check_range("largest_window", self.largest_window, 1, WIDEST_WINDOW, whole=True)
        if self.smallest_window is not None:
            check_range(
                "smallest_window", self.smallest_window, 1, self.largest_window or WIDEST_WINDOW, whole=True
            )

    def fit(self, study: "Study", extractor: Extractor, n_classes: int | None) -> Labeller:
        widths = self._widths(study)
        sample = Sample.of(study, extractor)
        table = sample.table(widths[0])
        transform = decorrelation(sample.table(), table) if self.decorrelate else None
        classes = self.find_classes(sample, table, n_classes, study.seed, transform)
        centres, summary = classes.centres, classes.summary | {"windows": list(widths)}
        if transform is None:
            metric = centres, np.zeros(len(centres), np.float32), separations(centres)
        else:
            metric = *probes_for(centres, transform), separations(centres @ transform.T)
        return IterativeLabeller(centres, study.steps, summary, widths, *metric)

    def _widths(self, study: "Study") -> tuple[int, ...]:
        scale = study.scale or 1
        across = max(n * step for n, step in zip(study.extent, study.steps, strict=True))
        usual = int(min(_LARGEST[study.ndim] * scale, across / 3, WIDEST_WINDOW))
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
    probes: Array  # with the offsets, these stand in for the centres in the fitted metric
    offsets: Array
    separations: Array

    @property
    def halo(self) -> Shape:
        radii = np.array([window_radii(width, self.steps) for width in self.widths])
        # The first smoothing, then a vote and a search for boundaries in each round.
        return tuple((radii[0] + 2 * radii.sum(axis=0)).tolist())

    @property
    def bytes_per_pixel(self) -> int:
        return 48 + 12 * self.n_classes + 2 * len(self.widths)

    def label(self, window: "Window", extractor: Extractor, details: bool) -> Labelling:
        distances, valid = distance_maps(window.features(extractor), self.probes), window.valid
        distances += self.offsets.reshape(-1, *[1] * len(self.steps))
        labels, ambiguous = np.zeros(window.shape, np.uint8), np.ones(window.shape, bool)
        rounds, unsettled = [], []
        for width in self.widths:
            radii = window_radii(width, self.steps)
            labels = np.where(ambiguous, least_index(window_totals(distances, radii, valid)), labels)
            labels = np.where(ambiguous, majority(labels, self.n_classes, radii, valid), labels)
            ambiguous = ambiguous & near_boundary(labels, radii, valid)
            rounds.append(labels + 1)
            unsettled.append(ambiguous)
        if not details:
            return Labelling(rounds[-1])
        radii = window_radii(self.widths[(len(self.widths) - 1) // 2], self.steps)
        confidence = margin_confidence(distances, labels, self.separations, radii, valid)
        layers = {"rounds": np.array(rounds), "ambiguous": np.array(unsettled, np.uint8)}
        return Labelling(rounds[-1], confidence, layers)
