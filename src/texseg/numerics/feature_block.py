"""Feature vectors on a raster of any pitch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.threads import parallel_map
from texseg.numerics.raster import block_means
from texseg.numerics.resampling import block_taps, weigh_last_first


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
        if any(margin):
            return self.interpolated(pitch, box, margin)
        strides = tuple(new // old for new, old in zip(pitch, self.pitch, strict=True))
        return self._each_entry(lambda values: block_means(values, strides), pitch, box)

    def interpolated(self, pitch: Shape, box: Shape, offset: Shape) -> "FeatureBlock":
        """A linear interpolation's mean in each block of a ``box`` that starts ``offset`` pixels in."""
        taps = [block_taps(*axis) for axis in zip(self.shape, self.pitch, offset, box, pitch, strict=True)]
        return self._each_entry(lambda values: weigh_last_first(values, taps), pitch, box)

    def _each_entry(self, resample: Callable[[Array], Array], pitch: Shape, box: Shape) -> "FeatureBlock":
        shape = (-(-length // side) for length, side in zip(box, pitch, strict=True))
        maps = np.empty((len(self.entries), *shape), np.float32)
        parallel_map(lambda index: np.copyto(maps[index], resample(self.entry(index))), range(len(maps)))
        return FeatureBlock.of(maps, pitch)
