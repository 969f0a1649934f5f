"""Several features side by side."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape, trim
from texseg.base.boxes import common_alignment
from texseg.features.base import Extractor, Feature, FeatureBlock
from texseg.study.extractor import bytes_at, features_at, halo_at
from texseg.study.study import Study


@dataclass(frozen=True)
class Joined:
    """The entries of several features in one vector, each in its own units.

    Parameters
    ----------
    parts : tuple of settings objects
        The features. Coarser ones are interpolated to the pitch of the finest.
    """

    parts: tuple[Feature, ...]

    def fit(self, study: Study) -> "JoinedExtractor":
        return JoinedExtractor(tuple(part.fit(study) for part in self.parts))


@dataclass(frozen=True)
class JoinedExtractor:
    parts: tuple[Extractor, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for part in self.parts for name in part.names)

    @property
    def pitch(self) -> Shape:
        return tuple(map(min, zip(*(part.alignment for part in self.parts), strict=True)))

    @property
    def halo(self) -> Shape:
        return tuple(map(max, zip(*(halo_at(part, self.pitch) for part in self.parts), strict=True)))

    @property
    def alignment(self) -> Shape:
        return common_alignment(*(part.alignment for part in self.parts))

    @property
    def bytes_per_pixel(self) -> int:
        return 2 * sum(bytes_at(part, self.pitch) for part in self.parts)

    def compute(self, pixels: Array) -> FeatureBlock:
        def padded(halo: Shape) -> Array:
            return trim(pixels, np.subtract(self.halo, halo)).copy()

        blocks = [features_at(part, self.pitch, padded).stacked() for part in self.parts]
        return FeatureBlock.of(np.concatenate(blocks), self.pitch)
