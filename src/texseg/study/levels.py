"""How bright and how contrasty one image is as a whole."""

from dataclasses import dataclass, replace

import numpy as np

from texseg.arrays import Array
from texseg.study.source import Levels, Source
from texseg.study.survey import NoValidPixel, survey


@dataclass(frozen=True)
class LevelFinder:
    blocks: int = 8  # the most that are read of a large image
    tail: float = 0.005  # the share of values at each end that count as if they were less extreme

    def levels(self, source: Source) -> Levels | None:
        try:
            values: Array = survey([replace(source, hints=None)], self.blocks).values.astype(float)
        except NoValidPixel:
            return None
        low, median, high = np.quantile(values, [self.tail, 0.5, 1 - self.tail], axis=1, keepdims=True)
        return Levels(median[:, 0], values.clip(low, high).std(axis=1))
