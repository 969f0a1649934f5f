"""Views: the overlapping parts of an image that the network sees, one at a time.

They lie on a grid that depends on the image's shape alone, so every tile gets the same ones.
"""

import hashlib
import itertools
import math
from dataclasses import dataclass

import numpy as np
import PIL.Image

from texseg.arrays import Array, Region, Shape
from texseg.base import boxes
from texseg.features.planes import mixed
from texseg.numerics.raster import block_means
from texseg.study.extractor import Place

PATCH = 14  # the side of the network's patches, in the pixels that it is given
_STRIP_VALUES = 1 << 19


@dataclass(frozen=True)
class Picture:
    pixels: Array  # uint8 (14 * rows, 14 * columns, 3)
    valid: Array  # (rows, columns): the patches that hold a valid pixel

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self.pixels.data).digest() + repr(self.pixels.shape).encode()


@dataclass(frozen=True)
class Views:
    """How an image is cut into views, and how each becomes a picture. A view is a region of patches."""

    pitch: Shape  # the image's pixels along a patch: 7 times a power of two, and 1 across slices
    mixing: Array  # (3, channels): with ``offset``, turns scaled values into red, green and blue
    offset: Array
    side: int = 20  # the most patches along a view
    overlap: int = 3  # the least patches that neighbours share, over which they are blended

    @property
    def plane(self) -> list[int]:
        """The two axes of a picture."""
        return [axis for axis, pixels in enumerate(self.pitch) if pixels > 1]

    def patches_in(self, region: Region) -> Region:
        return _blocks_in(region, self.pitch)

    def pixels_in(self, patches: Region) -> Region:
        return tuple(
            slice(s.start * side, s.stop * side) for s, side in zip(patches, self.pitch, strict=True)
        )

    def touching(self, patches: Region, image_shape: Shape) -> list[Region]:
        """The views that hold any of these patches, in C order."""
        lengths = boxes.region_shape(self.patches_in(boxes.whole(image_shape)))
        spans = [
            [span for span in self._spans(axis, length) if span.start < want.stop and want.start < span.stop]
            for axis, (length, want) in enumerate(zip(lengths, patches, strict=True))
        ]
        return list(itertools.product(*spans))

    def _spans(self, axis: int, length: int) -> list[slice]:
        """The fewest and shortest equal spans that cover an axis."""
        most, overlap = (self.side, self.overlap) if axis in self.plane else (1, 0)
        count = max(1, math.ceil((length - overlap) / (most - overlap)))
        side = math.ceil((length + (count - 1) * overlap) / count)
        starts = (index * (length - side) // max(count - 1, 1) for index in range(count))
        return [slice(start, start + side) for start in starts]

    def blending(self, view: Region) -> Array:
        """Each patch's weight, which falls towards the view's edges."""
        shape = boxes.region_shape(view)
        ramps = [np.minimum(np.arange(n), np.arange(n)[::-1]).clip(max=self.overlap) + 1 for n in shape]
        return np.asarray(math.prod(np.ix_(*ramps)), np.float32)

    def picture(self, place: Place, view: Region) -> Picture | None:
        """What the network is given, or ``None`` if all of the view is masked."""
        from texseg.kernels.fill import mirror_fill

        colours, valid = self._colours(place, view)
        if not valid.any():
            return None
        if not valid.all():
            mirror_fill(colours, valid, (1.0, 1.0), sum(valid.shape), self.offset)
        pixels = np.rint(255 * np.moveaxis(colours, 0, -1).clip(0, 1)).astype(np.uint8)
        rows, columns = (boxes.region_shape(view)[axis] for axis in self.plane)
        patch = tuple(min(PATCH, self.pitch[axis]) for axis in self.plane)
        short = [(0, -length % side) for length, side in zip(valid.shape, patch, strict=True)]
        picture = PIL.Image.fromarray(np.pad(pixels, [*short, (0, 0)], "symmetric"))
        enlarged = picture.resize((PATCH * columns, PATCH * rows), PIL.Image.Resampling.BICUBIC)
        return Picture(np.asarray(enlarged), block_means(valid, patch) > 0)

    def _colours(self, place: Place, view: Region) -> tuple[Array, Array]:
        """A view's ``(3, height, width)`` colours, at no more than 14 pixels a patch, and which are valid."""
        region = boxes.overlap(self.pixels_in(view), boxes.whole(place.image_shape))
        shape, block = boxes.region_shape(region), tuple(max(1, pixels // PATCH) for pixels in self.pitch)
        reduced = boxes.region_shape(_blocks_in(boxes.whole(shape), block))
        sums, shares = np.empty((3, *reduced), np.float32), np.ones(reduced, np.float32)
        # In strips, since many bands or a coarse pitch would take far more memory than the picture.
        strip_shape = boxes.streaming_size(shape, _STRIP_VALUES // self.mixing.shape[1], block)
        for strip in boxes.blocks(shape, strip_shape):
            axes, target = zip(region, strip, strict=True), _blocks_in(strip, block)
            values, valid = place.scaled(tuple(slice(r.start + s.start, r.start + s.stop) for r, s in axes))
            if valid is not None:
                values, shares[target] = np.where(valid, values, 0), block_means(valid, block)
            sums[:, *target] = block_means(mixed(self.mixing, values), block)
        height, width = (reduced[axis] for axis in self.plane)
        colours = (sums / np.maximum(shares, 1e-9)).reshape(3, height, width) + self.offset[:, None, None]
        return colours, shares.reshape(height, width) > 0


def _blocks_in(region: Region, block: Shape) -> Region:
    """The blocks of a grid that hold any of a region's pixels."""
    return tuple(slice(s.start // side, -(-s.stop // side)) for s, side in zip(region, block, strict=True))
