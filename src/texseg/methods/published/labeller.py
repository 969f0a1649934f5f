"""Labelling by distance from each class's centre, as all four published methods do."""

from dataclasses import dataclass
from typing import Any

from texseg.arrays import Array, Shape
from texseg.features.base import Extractor
from texseg.methods.base import Labelling
from texseg.methods.published.decorrelation import Probes
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.costs import ClassCosts
from texseg.numerics.vectors import distance_maps
from texseg.study.window import Window


@dataclass(frozen=True)
class CentreLabeller:
    centres: Array  # (classes, entries)
    refiner: Refiner
    summary: dict[str, Any]
    probes: Probes | None = None  # these stand in for the centres in a fitted metric

    @property
    def n_classes(self) -> int:
        return len(self.centres)

    @property
    def halo(self) -> Shape:
        return self.refiner.halo

    @property
    def alignment(self) -> Shape:
        return (1,) * len(self.halo)

    @property
    def bytes_per_pixel(self) -> int:
        return self.refiner.regulariser.bytes_per_sample(self.n_classes)

    def costs(self, window: Window, extractor: Extractor) -> ClassCosts:
        """Squared distances. Smoothing them picks the same centre as smoothing every feature would."""
        points, offsets = self.probes or (self.centres, None)
        distances = distance_maps(window.features(extractor), points)
        if offsets is not None:
            distances += offsets.reshape(-1, *self.alignment)
        return ClassCosts(window, distances, self.alignment)

    def label(self, window: Window, extractor: Extractor, details: bool) -> Labelling:
        return self.refiner(self.costs(window, extractor), details)
