"""The one class of an image that has nothing to tell apart."""

from dataclasses import dataclass
from typing import Any

from texseg.arrays import Shape
from texseg.features.base import Extractor
from texseg.methods.base import Labelling
from texseg.study.window import Window


@dataclass(frozen=True)
class UniformLabeller:
    halo: Shape
    alignment: Shape
    summary: dict[str, Any]
    n_classes: int = 1
    bytes_per_pixel: int = 5

    def label(self, window: Window, extractor: Extractor, details: bool) -> Labelling:
        return Labelling.uniform(window.shape)
