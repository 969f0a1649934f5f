"""How much of an image each class covers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.image.image import Image
from texseg.measure.statistics import class_statistics

UNIT_SIGNS = str.maketrans({"^": "", "2": "²", "3": "³"})


@dataclass(frozen=True)
class Sizes:
    """For each class from 1: its pixels over all planes, and its mean area or volume at one time."""

    pixels: Array
    physical: Array
    unit: str  # empty where the pixels' size is unknown

    @classmethod
    def of(cls, image: Image, labels: Any, n_classes: int) -> "Sizes":
        rows = class_statistics(image.select([0]), labels, n_classes)  # other channels only cost time
        table = np.array([(row["pixels"], row.get("area", row.get("volume", 0))) for row in rows])
        table = table.reshape(-1, n_classes, 2)
        unit = rows[0].get("unit", "").translate(UNIT_SIGNS).replace("um", "µm")
        return cls(table[..., 0].sum(0).astype(int), table[..., 1].mean(0), unit)

    @property
    def shares(self) -> dict[int, float]:
        return dict(enumerate(self.pixels / max(self.pixels.sum(), 1), 1))
