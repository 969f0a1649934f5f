"""Giving the tiniest regions to their neighbours."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel

_OUTSIDE = 255  # no class's index, as there are at most 255 of them


def without_specks(labels: Array, valid: Array | None, least: int) -> Array:
    """Uint8 labels from 0, with each region of under ``least`` pixels given to the class most round it."""
    padded = np.pad(
        labels if valid is None else np.where(valid, labels, _OUTSIDE), 1, constant_values=_OUTSIDE
    )
    jumps = np.array([sign * stride for stride in padded.strides for sign in (-1, 1)])
    _absorb(padded.reshape(-1), jumps, np.empty(least, np.int64))
    cleaned = padded[(slice(1, -1),) * labels.ndim]
    return cleaned if valid is None else np.where(valid, cleaned, labels)


@kernel
def _absorb(labels: Array, jumps: Array, region: Array) -> None:
    """A flood fill that gives up once ``region`` is full. It starts where no earlier neighbour is alike."""
    votes = np.zeros(_OUTSIDE + 1, np.int32)
    for start in range(len(labels)):
        own = labels[start]
        if own == _OUTSIDE or labels[start - 1] == own or labels[start + jumps[0]] == own:
            continue
        region[0], size, visited = start, 1, 0
        labels[start] = _OUTSIDE
        while visited < size < len(region):
            for jump in jumps:
                if size < len(region) and labels[region[visited] + jump] == own:
                    region[size] = region[visited] + jump
                    labels[region[size]] = _OUTSIDE
                    size += 1
            visited += 1
        winner = own
        if size < len(region):
            for index in range(size):
                for jump in jumps:
                    other = labels[region[index] + jump]
                    votes[other] += 1
                    if other != _OUTSIDE and votes[other] > votes[winner]:
                        winner = other
            for label in range(len(votes)):
                votes[label] = 0
        for index in range(size):
            labels[region[index]] = winner
