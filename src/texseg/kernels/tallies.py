"""Counts and sums by label."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel
from texseg.kernels.lanes import load, store

_LANES = 8
_BLOCK = 64  # rows that stay in the cache


@kernel
def count_words(words: Array, shifts: Array, share: np.float32, counts: Array) -> None:
    """Add ``share`` to ``counts[word, *position >> shifts]`` at each position of the 3-D array ``words``."""
    depth, height, width = words.shape
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                counts[words[z, y, x], z >> shifts[0], y >> shifts[1], np.uint64(x >> shifts[2])] += share


@kernel
def add_rows(rows: Array, labels: Array, sums: Array) -> None:
    """Add each float32 row to its label's row of the float64 ``sums``."""
    width = rows.shape[1]
    rest = width - width % _LANES
    for i in range(len(rows)):
        label = np.uint64(labels[i])
        for column in range(0, rest, _LANES):
            at = labels[i] * width + column
            store(sums, at, load(sums, at, _LANES) + load(rows, i * width + column, _LANES))
        for column in range(np.uint64(rest), np.uint64(width)):
            sums[label, column] += rows[i, column]


@kernel
def paired_products(rows: Array, pairs: Array, skip: int) -> float:
    """The mean dot product of the two float32 rows in every ``skip``-th column of ``pairs``."""
    total, count = 0.0, 0
    for pair in range(0, pairs.shape[1], skip):
        first, second, product = np.uint64(pairs[0, pair]), np.uint64(pairs[1, pair]), np.float32(0)
        for column in range(rows.shape[1]):
            product += rows[first, column] * rows[second, column]
        total, count = total + float(product), count + 1
    return total / max(1, count)


@kernel
def centred_rows(table: Array, mean: Array) -> Array:
    """The transpose of ``(entries, n)``, less its mean. NumPy's own takes several times as long."""
    entries, count = table.shape
    rows = np.empty((count, entries), np.float32)
    for start in range(0, count, _BLOCK):
        for entry in range(entries):
            for i in range(np.uint64(start), np.uint64(min(start + _BLOCK, count))):
                rows[i, entry] = table[entry, i] - mean[entry]
    return rows
