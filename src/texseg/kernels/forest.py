"""The votes of decision trees, for many pixels at once.

Walking a tree for each pixel stalls on every branch. Here each split is put to a whole run of pixels, in
vectors, which is several times as fast for trees of up to a few hundred leaves.
"""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel

_RUN = 512  # pixels, whose features stay in the cache from one tree to the next


@kernel
def add_votes(
    table: Array, start: int, stop: int, splits: Array, thresholds: Array, leaves: Array, shares: Array
) -> None:
    """Add the trees' votes for some columns of ``table`` ``(entries, n)`` to ``shares`` ``(classes, n)``.

    The trees are as ``Forest`` describes them.
    """
    places, vote = np.empty(_RUN, np.int32), np.float32(1 / len(splits))
    for first in range(start, stop, _RUN):
        count = min(_RUN, stop - first)
        for tree in range(len(splits)):
            for pixel in range(count):
                places[pixel] = 0
            for split in range(splits.shape[1]):
                old, entry = splits[tree, split, 0], splits[tree, split, 1]
                if old < 0:
                    break
                values, threshold = table[entry, first : first + count], thresholds[tree, split]
                new = np.int32(split + 1)
                for pixel in range(count):
                    place = places[pixel]
                    places[pixel] = new if (place == old) & (values[pixel] > threshold) else place
            classes = leaves[tree]
            for pixel in range(count):
                shares[classes[np.uint32(places[pixel])], np.uint64(first + pixel)] += vote
