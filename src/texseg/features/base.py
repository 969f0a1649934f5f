"""What every feature provides."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array, Shape
from texseg.base.errors import TexsegError

if TYPE_CHECKING:
    from texseg.study.study import Study


@dataclass(frozen=True)
class FeatureBlock:
    """The feature vectors of a box of pixels, as shifted views of a few maps.

    Entry ``e`` of pixel ``p`` is ``maps[entries[e, 0]][p + entries[e, 1:]]``. Most features have one
    unshifted entry a map; the wavelet tree's 64 entries share 10 maps.
    """

    maps: Array  # (maps, *shape or larger), float32, C order
    entries: Array  # (entries, 1 + ndim), int64, never negative
    shape: Shape

    @classmethod
    def of(cls, maps: Array) -> "FeatureBlock":
        entries = np.zeros((len(maps), maps.ndim), np.int64)
        entries[:, 0] = np.arange(len(maps))
        return cls(np.ascontiguousarray(maps, np.float32), entries, maps.shape[1:])

    def entry(self, index: int) -> Array:
        """A view of one entry over the whole box."""
        source, *shift = self.entries[index]
        return self.maps[source][tuple(slice(s, s + n) for s, n in zip(shift, self.shape, strict=True))]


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
        """Boxes start at multiples of this, so that pyramids and cells agree between tiles."""

    @property
    def bytes_per_pixel(self) -> int:
        """Peak working memory for each pixel of the padded box."""

    def compute(self, pixels: Array) -> FeatureBlock:
        """Features of a box, from float32 ``(channels, *box + 2 * halo)`` scaled to about 0..1."""


def working_bytes(extractor: Extractor, on_cells: bool) -> int:
    """A ``CellExtractor`` takes less for a method that reads only its cells."""
    return (
        getattr(extractor, "cell_bytes", extractor.bytes_per_pixel) if on_cells else extractor.bytes_per_pixel
    )


class Feature(Protocol):
    """A feature's settings: a frozen dataclass."""

    def fit(self, study: "Study") -> Extractor: ...


def channel_labels(study: "Study") -> tuple[str, ...]:
    """What the names of each channel's maps begin with."""
    if study.colour and study.n_channels == 3:
        return ("red_", "green_", "blue_")
    return ("",) if study.n_channels == 1 else tuple(f"channel{c}_" for c in range(study.n_channels))


def single_channel(image: ArrayLike) -> Array:
    """The argument of a function that takes a bare image or volume."""
    image = np.asarray(image)
    if image.ndim not in (2, 3) or not image.size:
        raise TexsegError(f"expected an image or a volume with one channel, not shape {image.shape}")
    return image
