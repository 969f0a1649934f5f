"""Labelling by distance from each class's centre, as all four published methods do."""

from dataclasses import dataclass
from typing import Any

from texseg.arrays import Array
from texseg.features.base import Extractor
from texseg.methods.published.decorrelation import Probes
from texseg.methods.refined import Refined
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.costs import ClassCosts
from texseg.numerics.vectors import distance_maps
from texseg.study.window import Window


@dataclass(frozen=True)
class CentreLabeller(Refined):
    centres: Array  # (classes, entries)
    refiner: Refiner
    summary: dict[str, Any]
    probes: Probes | None = None  # these stand in for the centres in a fitted metric

    @property
    def n_classes(self) -> int:  # type: ignore[override]
        return len(self.centres)

    def costs(self, window: Window, extractor: Extractor) -> ClassCosts:
        """Squared distances. Smoothing them picks the same centre as smoothing every feature would."""
        points, offsets = self.probes or (self.centres, None)
        distances = distance_maps(window.features(extractor), points)
        if offsets is not None:
            distances += offsets.reshape(-1, *self.alignment)
        return ClassCosts(window, distances, self.alignment)
