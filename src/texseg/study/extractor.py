"""What a window's features are measured with, and what that needs at a given pitch."""

import math
from typing import Protocol, TypeAlias, runtime_checkable

from texseg.arrays import Array, Region, Shape
from texseg.numerics.feature_block import FeatureBlock


class _Measure(Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """One name for each entry."""

    @property
    def halo(self) -> Shape:
        """Pixels of context that it needs on both sides of each axis of a box."""

    @property
    def alignment(self) -> Shape:
        """Boxes start at multiples of this, so that tiles agree. ``compute``'s pitch must divide it."""

    @property
    def bytes_per_pixel(self) -> int:
        """Peak working memory for each pixel of the padded box."""


class LocalExtractor(_Measure, Protocol):
    """The usual kind of extractor, which is handed a box's pixels."""

    def compute(self, pixels: Array) -> FeatureBlock:
        """Features of a box, from float32 ``(channels, *box + 2 * halo)`` scaled to about 0..1."""


@runtime_checkable
class PlacedExtractor(_Measure, Protocol):
    """An extractor that must know where a box lies, and reads what it needs for itself."""

    @property
    def fixed_bytes(self) -> int:
        """The working memory that it takes whatever the size of the box."""

    def compute_at(self, place: "Place", pitch: Shape) -> FeatureBlock:
        """Features of a box, at any pitch."""

    def contents(self, place: "Place") -> list[Array | None]:
        """Arrays that change whenever anything that it reads beyond its halo does."""


# A feature fitted to a study: a frozen dataclass of numbers and arrays, saved in the model.
Extractor: TypeAlias = LocalExtractor | PlacedExtractor


class Place(Protocol):
    """What extractors use of a ``Window``, which describes each of these."""

    region: Region
    shape: Shape
    image_shape: Shape

    def pixels(self, halo: Shape) -> Array: ...

    def scaled(self, region: Region) -> tuple[Array, Array | None]: ...

    def kept_features(self, extractor: Extractor, pitch: Shape) -> FeatureBlock | None: ...


def _margin(extractor: Extractor, pitch: Shape) -> Shape:
    """Interpolation reads one more sample on each side, where pooling reads none."""
    pools = all(wanted % own == 0 for wanted, own in zip(pitch, extractor.alignment, strict=True))
    return (0,) * len(pitch) if pools or isinstance(extractor, PlacedExtractor) else extractor.alignment


def halo_at(extractor: Extractor, pitch: Shape) -> Shape:
    """The pixels of context that features at ``pitch`` need."""
    return tuple(a + b for a, b in zip(extractor.halo, _margin(extractor, pitch), strict=True))


def bytes_at(extractor: Extractor, pitch: Shape) -> int:
    """The working memory that features at ``pitch`` take for each pixel."""
    # A joined extractor holds its parts' entries beside its own.
    copies = 2 if isinstance(extractor, PlacedExtractor) else int(any(_margin(extractor, pitch)))
    return extractor.bytes_per_pixel + 5 * copies * len(extractor.names) // math.prod(pitch)


def fixed_bytes_of(extractor: Extractor) -> int:
    """The working memory that features take beyond that for each pixel."""
    return extractor.fixed_bytes if isinstance(extractor, PlacedExtractor) else 0


def contents_beyond_halo(extractor: Extractor, place: Place) -> list[Array | None]:
    return extractor.contents(place) if isinstance(extractor, PlacedExtractor) else []


def features_at(extractor: Extractor, pitch: Shape, place: Place) -> FeatureBlock:
    """A window's features at ``pitch``, worked out anew."""
    if isinstance(extractor, PlacedExtractor):
        return extractor.compute_at(place, pitch)
    block = extractor.compute(place.pixels(halo_at(extractor, pitch)))
    return block.resampled(pitch, place.shape, _margin(extractor, pitch))
