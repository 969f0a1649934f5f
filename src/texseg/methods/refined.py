"""What texseg's own labellers share. Each works out class costs, and leaves the rest to its refiner."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from texseg.arrays import Shape
from texseg.features.base import Extractor
from texseg.methods.base import Labelling
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.costs import ClassCosts
from texseg.study.window import Window


class Refined(ABC):
    refiner: Refiner
    n_classes: int
    summary: dict[str, Any]

    @abstractmethod
    def costs(self, window: Window, extractor: Extractor) -> ClassCosts: ...

    @property
    def halo(self) -> Shape:
        return self.refiner.halo

    @property
    def alignment(self) -> Shape:
        return (1,) * len(self.halo)

    @property
    def bytes_per_pixel(self) -> int:
        return self.refiner.regulariser.bytes_per_sample(self.n_classes)

    def label(self, window: Window, extractor: Extractor, details: bool) -> Labelling:
        return self.refiner(self.costs(window, extractor), details)


class Levelled(Refined):
    """One that holds the classes for each K in ``levels``."""

    levels: Mapping[int, Any]

    @property
    def class_counts(self) -> tuple[int, ...]:
        return tuple(sorted(self.levels))

    def with_classes(self, n_classes: int) -> Self:
        self.levels[n_classes]  # worked out now, and not by each tile's thread
        return replace(self, n_classes=n_classes)  # type: ignore[type-var]

    def label(self, window: Window, extractor: Extractor, details: bool) -> Labelling:
        if self.n_classes == 1:
            return Labelling.uniform(window.shape)
        if details:
            return super().label(window, extractor, details)
        # The fit may have labelled this window, to see that no class is empty.
        return window.latest("labels", self, lambda: Refined.label(self, window, extractor, details))
