"""K-means: each pixel takes the class of its nearest centre."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from texseg.arrays import Array, Shape
from texseg.base.errors import check_range
from texseg.features.base import Extractor
from texseg.methods.base import Labeller, Labelling
from texseg.methods.confidence import margin_confidence
from texseg.methods.published.classes import CentreSettings
from texseg.methods.sample import Sample
from texseg.numerics.neighbours import least_index, window_radii, window_totals
from texseg.numerics.vectors import distance_maps, nearest_map, separations

if TYPE_CHECKING:
    from texseg.study.study import Study
    from texseg.study.window import Window

WIDEST_WINDOW = 257


@dataclass(frozen=True, kw_only=True)
class KMeans(CentreSettings):
    """Lloyd's K-means on the feature vectors, as they are or averaged over ``smoothing_window`` (R)."""

    smoothing_window: int = field(
        default=1, metadata={"help": "Side of the window that features are averaged over first, in pixels."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("smoothing_window", self.smoothing_window, 1, WIDEST_WINDOW, whole=True)

    def fit(self, study: "Study", extractor: Extractor, n_classes: int | None) -> Labeller:
        width = int(self.smoothing_window) | 1
        sample = Sample.of(study, extractor)
        classes = self.find_classes(sample, sample.table(width), n_classes, study.seed)
        return NearestLabeller(classes.centres, study.steps, classes.summary, width)


@dataclass(frozen=True)
class CentreLabeller:
    """What the four published methods' labellers share: a centre for each class."""

    centres: Array  # (classes, entries)
    steps: tuple[float, ...]
    summary: dict[str, Any]

    @property
    def n_classes(self) -> int:
        return len(self.centres)

    @property
    def halo(self) -> Shape:
        return (0,) * len(self.steps)

    @property
    def alignment(self) -> Shape:
        return (1,) * len(self.steps)


@dataclass(frozen=True)
class NearestLabeller(CentreLabeller):
    width: int

    @property
    def halo(self) -> Shape:
        return window_radii(self.width, self.steps)

    @property
    def bytes_per_pixel(self) -> int:
        return 40 + 8 * self.n_classes

    def label(self, window: "Window", extractor: Extractor, details: bool) -> Labelling:
        block, radii, valid = window.features(extractor), self.halo, window.valid
        if not (details or any(radii)):
            return Labelling(nearest_map(block, self.centres) + 1)
        distances = distance_maps(block, self.centres)
        labels = least_index(window_totals(distances, radii, valid) if any(radii) else distances)
        if not details:
            return Labelling(labels + 1)
        return Labelling(
            labels + 1, margin_confidence(distances, labels, separations(self.centres), radii, valid)
        )
