"""K-means: each pixel takes the class of its nearest centre."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from texseg.arrays import Array, Shape
from texseg.features.base import Extractor
from texseg.methods.base import Labeller, Labelling
from texseg.methods.classes import CentreSettings
from texseg.methods.confidence import margin_confidence
from texseg.methods.neighbours import least_index
from texseg.methods.sample import Sample
from texseg.methods.vectors import distance_maps, nearest_map

if TYPE_CHECKING:
    from texseg.execution.study import Study
    from texseg.execution.window import Window


@dataclass(frozen=True)
class KMeans(CentreSettings):
    """Lloyd's K-means on the feature vectors as they are, with no smoothing."""

    def fit(self, study: "Study", extractor: Extractor, n_classes: int | None) -> Labeller:
        sample = Sample.of(study, extractor)
        classes = self.find_classes(sample, sample.table(), n_classes, study.seed)
        return CentreLabeller(classes.centres, study.steps, classes.summary)


@dataclass(frozen=True)
class CentreLabeller:
    """A centre for each class. The other methods add their own ways of labelling to it."""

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

    @property
    def bytes_per_pixel(self) -> int:
        return 24 + 8 * self.n_classes

    def label(self, window: "Window", extractor: Extractor, details: bool) -> Labelling:
        block = window.features(extractor)
        if not details:
            return Labelling(nearest_map(block, self.centres) + 1)
        distances = distance_maps(block, self.centres)
        labels = least_index(distances)
        return Labelling(labels + 1, margin_confidence(distances, labels, self.centres))
