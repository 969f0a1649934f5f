"""The papers' baseline: each pixel's own values."""

from dataclasses import dataclass

from texseg.arrays import Array, Shape
from texseg.features.base import FeatureBlock, channel_labels
from texseg.study.study import Study


@dataclass(frozen=True)
class Intensity:
    """Each channel's value scaled to about 0..1, with no context: the papers' baseline."""

    def fit(self, study: Study) -> "IntensityExtractor":
        return IntensityExtractor(tuple(f"{label}intensity" for label in channel_labels(study)), study.ndim)


@dataclass(frozen=True)
class IntensityExtractor:
    names: tuple[str, ...]
    ndim: int

    @property
    def halo(self) -> Shape:
        return (0,) * self.ndim

    @property
    def alignment(self) -> Shape:
        return (1,) * self.ndim

    @property
    def bytes_per_pixel(self) -> int:
        return 4 * len(self.names)

    def compute(self, pixels: Array) -> FeatureBlock:
        return FeatureBlock.of(pixels)
