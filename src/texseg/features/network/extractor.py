"""A pretrained network's vector for each patch, blended over the views and reduced to a few entries."""

import math
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import boxes
from texseg.base.threads import parallel_map
from texseg.features.base import FeatureBlock
from texseg.features.network.caches import Recent
from texseg.features.network.runtime import network_of
from texseg.features.network.views import Picture, Views
from texseg.study.extractor import Place

NETWORK = "network"  # what begins each entry's name
LEAST_AT_ONCE = 4  # views, whatever the size of the box
_PASS_BYTES = 36_000  # for each entry of the network's vectors: about what one view takes on its way through
_NETWORK_BYTES = 800  # for the square of that width: the graph, the session's weights and the libraries
_PASSING_BYTES_PER_PIXEL = 32  # lets a larger box have more views on their way at once

# Neighbouring tiles, the fit and the labelling, and one stroke after another all want the same views.
recent_tokens: Recent[Array] = Recent(96)


@dataclass(frozen=True)
class Encoder:
    """Which network gives the patches' vectors, or tokens."""

    weights: str  # the hash of their file
    quantised: bool = True  # whether a CPU multiplies in 8 bits

    def tokens(self, picture: Picture) -> Array:
        """A float16 array ``(rows, columns, width)``, which is shared and so must not be changed."""

        def run() -> Array:
            return network_of(self.weights, self.quantised)(picture.pixels).astype(np.float16)

        return recent_tokens.get((self, picture.digest), run)


@dataclass(frozen=True)
class NetworkExtractor:
    """The principal components of a network's tokens."""

    encoder: Encoder
    views: Views
    mean: Array  # (width,)
    projection: Array  # (width, entries): drops position, and keeps the principal components
    spread: float  # the root of the entries' total variance in the study

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{NETWORK}{index}" for index in range(self.projection.shape[1]))

    @property
    def pitch(self) -> Shape:
        """Its own: a window that starts at a multiple of this gets the patches' vectors as they are."""
        return self.views.pitch

    @property
    def alignment(self) -> Shape:
        """Any box will do, as the views do not move with it."""
        return (1,) * len(self.pitch)

    @property
    def halo(self) -> Shape:
        """None, as each view is read when it is needed."""
        return (0,) * len(self.pitch)

    @property
    def bytes_per_pixel(self) -> int:
        return _PASSING_BYTES_PER_PIXEL + math.ceil(16 * len(self.names) / math.prod(self.pitch))

    @property
    def fixed_bytes(self) -> int:
        width = len(self.mean)
        cache = recent_tokens.size * self.views.side**2 * width * np.float16().itemsize
        return _NETWORK_BYTES * width**2 + LEAST_AT_ONCE * _PASS_BYTES * width + cache

    def compute_at(self, place: Place, pitch: Shape) -> FeatureBlock:
        own, region = self.pitch, place.region
        if pitch == own and region == boxes.aligned(region, own):
            return self._blended(place, self.views.patches_in(region))
        patches = self._patches_round(place)
        offset = tuple(r.start - p.start * side for r, p, side in zip(region, patches, own, strict=True))
        return self._blended(place, patches).interpolated(pitch, place.shape, offset)

    def contents(self, place: Place) -> list[Array | None]:
        def digest(view: Region) -> Array | None:
            picture = self.views.picture(place, view)
            return None if picture is None else np.frombuffer(picture.digest, np.uint8)

        return list(map(digest, self.views.touching(self._patches_round(place), place.image_shape)))

    def _patches_round(self, place: Place) -> Region:
        """Those between whose centres the place's pixels lie."""
        grown = boxes.grow(place.region, [side // 2 for side in self.pitch])
        return self.views.patches_in(boxes.overlap(grown, boxes.whole(place.image_shape)))

    def _blended(self, place: Place, patches: Region) -> FeatureBlock:
        def wanted_part(view: Region) -> tuple[Region, Array, Array] | None:
            if (picture := self.views.picture(place, view)) is None:
                return None
            vectors = (self.encoder.tokens(picture).reshape(-1, len(self.mean)) - self.mean) @ self.projection
            maps, shared = vectors.T.reshape(-1, *boxes.region_shape(view)), boxes.overlap(view, patches)
            inner = boxes.within(shared, view)
            weights = self.views.blending(view)[inner]
            return boxes.within(shared, patches), maps[:, *inner] * weights, weights

        shape = boxes.region_shape(patches)
        sums, totals = np.zeros((len(self.names), *shape), np.float32), np.zeros(shape, np.float32)
        room = _PASSING_BYTES_PER_PIXEL * math.prod(place.shape) // (_PASS_BYTES * len(self.mean))
        parts = parallel_map(
            wanted_part, self.views.touching(patches, place.image_shape), LEAST_AT_ONCE + room
        )
        for where, weighted, weights in filter(None, parts):
            sums[:, *where] += weighted
            totals[where] += weights
        sums /= np.maximum(totals, 1)
        return FeatureBlock.of(sums, self.pitch)
