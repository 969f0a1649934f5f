"""One partition from several of the same items: K-means on their class indicators."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel
from texseg.kernels.lanes import load, store
from texseg.kernels.messages import IMPOSSIBLE, LANES, cheapest


@kernel
def _predictions(partitions: Array, labels: Array, count: int) -> tuple[Array, Array, Array]:
    """Each label's share in each member's classes ``(members, classes, labels)``, its purity and its size.

    The purity is the sum of the squares of those shares. The labels are padded to a multiple of LANES.
    """
    members, items = partitions.shape
    width = -(-count // LANES) * LANES
    shares = np.zeros((members, count, width), np.float32)
    sizes, purities = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for item in range(items):
        sizes[labels[item]] += 1
        for member in range(members):
            shares[member, partitions[member, item], labels[item]] += 1
    for member in range(members):
        for theirs in range(count):
            for label in range(count):
                shares[member, theirs, label] /= max(sizes[label], np.float32(1))
                purities[label] += shares[member, theirs, label] ** 2
    return shares, purities, sizes


@kernel
def vote(partitions: Array, labels: Array, count: int, rounds: int) -> None:
    """Move ``labels`` towards ``partitions`` ``(members, items)``, all uint8 and of ``count`` classes."""
    members, items = partitions.shape
    for _ in range(rounds):
        shares, purities, sizes = _predictions(partitions, labels, count)
        width = len(sizes)
        costs = np.empty((items, width), np.float32)
        for label in range(width):
            purities[label] = purities[label] / 2 if sizes[label] else IMPOSSIBLE
        for item in range(items):
            for lane in range(0, width, LANES):
                cost = load(purities, lane, LANES)
                for member in range(members):
                    cost -= load(shares, (member * count + partitions[member, item]) * width + lane, LANES)
                store(costs, item * width + lane, cost)
        for item, label in enumerate(cheapest(costs)):
            labels[item] = label


@kernel
def most_typical(partitions: Array, count: int) -> tuple[int, float]:
    """The one of ``partitions`` that best predicts them all, and how well it does, from 0 to 1."""
    best, typical = -1.0, 0
    for member in range(len(partitions)):
        _, purities, sizes = _predictions(partitions, partitions[member], count)
        agreement = 0.0
        for label in range(count):
            agreement += purities[label] * sizes[label] / partitions.size
        if agreement > best:
            best, typical = agreement, member
    return typical, best
