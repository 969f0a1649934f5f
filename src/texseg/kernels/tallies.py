"""Counts and sums by label."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel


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
    for i in range(len(rows)):
        row, total = rows[i], sums[labels[i]]
        for j in range(len(row)):
            total[j] += row[j]
