"""From any method's class costs to labels, boundaries and confidence."""

from dataclasses import dataclass

from texseg.arrays import Shape
from texseg.methods.base import Labelling
from texseg.methods.refiner.boundaries import BoundaryPlacer
from texseg.methods.refiner.confidence import Confidence
from texseg.methods.refiner.costs import ClassCosts
from texseg.methods.refiner.regularisers import Regulariser


@dataclass(frozen=True)
class Refiner:
    """Labels the costs' own raster, moves the boundaries from there to the pixel, and rates the result."""

    regulariser: Regulariser
    confidence: Confidence
    boundaries: BoundaryPlacer | None = None  # costs on pixels need none

    @property
    def halo(self) -> Shape:
        return self.regulariser.halo

    def __call__(self, costs: ClassCosts, details: bool) -> Labelling:
        coarse = self.regulariser(costs)
        final = self.boundaries(costs, coarse.labels) if self.boundaries else coarse
        if not details:
            return Labelling(final.labels + 1)
        confidence, layers = self.confidence(costs, coarse.labels, final)
        return Labelling(final.labels + 1, confidence, coarse.layers | layers)
