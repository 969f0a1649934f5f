"""What a window's features are measured with, and what that needs at a given pitch."""

import math
from collections.abc import Callable
from typing import Protocol

from texseg.arrays import Array, Shape, trim
from texseg.numerics.feature_block import FeatureBlock


class Extractor(Protocol):
    """A feature fitted to a study: a frozen dataclass of numbers and arrays, saved in the model."""

    @property
    def names(self) -> tuple[str, ...]:
        """One name for each entry."""

    @property
    def halo(self) -> Shape:
        """Pixels of context that ``compute`` needs on both sides of each axis."""

    @property
    def alignment(self) -> Shape:
        """Boxes start at multiples of this, so that tiles agree. It is a multiple of the raster's pitch."""

    @property
    def bytes_per_pixel(self) -> int:
        """Peak working memory for each pixel of the padded box."""

    def compute(self, pixels: Array) -> FeatureBlock:
        """Features of a box, from float32 ``(channels, *box + 2 * halo)`` scaled to about 0..1."""


def _margin(extractor: Extractor, pitch: Shape) -> Shape:
    """Interpolation reads one more sample on each side, where pooling reads none."""
    pools = all(wanted % own == 0 for wanted, own in zip(pitch, extractor.alignment, strict=True))
    return (0,) * len(pitch) if pools else extractor.alignment


def halo_at(extractor: Extractor, pitch: Shape) -> Shape:
    """The pixels of context that features at ``pitch`` need."""
    return tuple(a + b for a, b in zip(extractor.halo, _margin(extractor, pitch), strict=True))


def bytes_at(extractor: Extractor, pitch: Shape) -> int:
    """The working memory that features at ``pitch`` take for each pixel."""
    interpolated = 5 * len(extractor.names) // math.prod(pitch) if any(_margin(extractor, pitch)) else 0
    return extractor.bytes_per_pixel + interpolated


def features_at(extractor: Extractor, pitch: Shape, padded: Callable[[Shape], Array]) -> FeatureBlock:
    """A box's features at ``pitch``. ``padded`` gives its pixels with any halo."""
    halo = halo_at(extractor, pitch)
    pixels = padded(halo)
    return extractor.compute(pixels).resampled(pitch, trim(pixels[0], halo).shape, _margin(extractor, pitch))
