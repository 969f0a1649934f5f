"""Feature vectors on a raster of any pitch."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.threads import parallel_map
from texseg.numerics.raster import Raster, block_means


@dataclass(frozen=True)
class FeatureBlock:
    """The feature vectors of a box: one for each block of ``pitch`` pixels, as shifted views of a few maps.

    Entry ``e`` of sample ``p`` is ``maps[entries[e, 0]][p + entries[e, 1:]]``. Most features have one
    unshifted entry a map; the wavelet tree's 64 entries share 10 maps.
    The last samples may reach past the box.
    """

    maps: Array  # (maps, *shape or larger), float32, C order
    entries: Array  # (entries, 1 + ndim), int64, never negative
    shape: Shape  # in samples
    pitch: Shape

    @classmethod
    def of(cls, maps: Array, pitch: Shape | None = None) -> "FeatureBlock":
        """A block of ``(entries, *shape)`` maps, with a sample on every pixel unless ``pitch`` is given."""
        entries = np.zeros((len(maps), maps.ndim), np.int64)
        entries[:, 0] = np.arange(len(maps))
        return cls(
            np.ascontiguousarray(maps, np.float32), entries, maps.shape[1:], pitch or (1,) * maps[0].ndim
        )

    def entry(self, index: int) -> Array:
        """A view of one entry over the whole box."""
        source, *shift = self.entries[index]
        return self.maps[source][tuple(slice(s, s + n) for s, n in zip(shift, self.shape, strict=True))]

    def stacked(self) -> Array:
        """All the entries, as ``(entries, *shape)``."""
        if len(self.entries) == len(self.maps) and not self.entries[:, 1:].any():
            return self.maps
        return np.stack([self.entry(index) for index in range(len(self.entries))])

    def resampled(self, pitch: Shape, box: Shape, margin: Shape) -> "FeatureBlock":
        """At another pitch, over a ``box`` of pixels that this block exceeds by ``margin`` on each side.

        With no margin, the new pitch must be a multiple of the old one.
        """
        if pitch == self.pitch and not any(margin):
            return self
        maps = np.empty(
            (len(self.entries), *(-(-n // p) for n, p in zip(box, pitch, strict=True))), np.float32
        )

        def resample(index: int) -> None:
            raster = Raster(self.entry(index), self.pitch, margin)
            if any(margin):
                maps[index] = block_means(raster.interpolated(box), pitch)
            else:
                maps[index] = block_means(raster.values, raster.strides_to(pitch))

        parallel_map(resample, range(len(maps)))
        return FeatureBlock.of(maps, pitch)
