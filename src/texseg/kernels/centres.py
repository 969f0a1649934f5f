"""Distances from feature vectors to centres, and Lloyd's step.

Entry ``e`` of vector ``i`` is ``values[offsets[e] + i]``. That covers a planar table and the shifted
views of a feature block alike.
"""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import inlined, kernel
from texseg.kernels.lanes import load, minimum, spread, store, where_less

WIDE = 64  # vectors at a time, whose sums stay in the registers. The last few are taken one by one


@inlined
def squares(values: Array, offsets: Array, start: int, centres: Array, k: int, lanes: int) -> Array:
    """The squared distances of ``lanes`` vectors from centre ``k``."""
    total = spread(0, lanes)
    for entry in range(len(offsets)):
        difference = load(values, offsets[entry] + start, lanes) - centres[k, entry]
        total += difference * difference
    return total


@kernel
def fill_distances(values: Array, offsets: Array, start: int, stop: int, centres: Array, out: Array) -> None:
    """Write the squared distance from vector ``i`` to centre ``k`` in ``out[k, i]``."""
    rest = stop - (stop - start) % WIDE
    for i in range(start, rest, WIDE):
        for k in range(len(centres)):
            store(out, k * out.shape[1] + i, squares(values, offsets, i, centres, k, WIDE))
    for i in range(rest, stop):
        for k in range(len(centres)):
            store(out, k * out.shape[1] + i, squares(values, offsets, i, centres, k, 1))


@inlined
def _nearest(
    values: Array, offsets: Array, start: int, centres: Array, penalties: Array, lanes: int
) -> tuple[Array, Array]:
    best, lowest = spread(0, lanes), spread(np.inf, lanes)
    for k in range(len(centres)):
        cost = squares(values, offsets, start, centres, k, lanes) + penalties[k]
        best, lowest = where_less(cost, lowest, k, best), minimum(cost, lowest)
    return best, lowest


@kernel
def fill_nearest(
    values: Array,
    offsets: Array,
    start: int,
    stop: int,
    centres: Array,
    penalties: Array,
    labels: Array,
    costs: Array,
) -> None:
    """Give each vector the centre whose squared distance plus penalty is the least, and that cost."""
    rest = stop - (stop - start) % WIDE
    for i in range(start, rest, WIDE):
        best, lowest = _nearest(values, offsets, i, centres, penalties, WIDE)
        store(labels, i, best)
        store(costs, i, lowest)
    for i in range(rest, stop):
        label, cost = _nearest(values, offsets, i, centres, penalties, 1)
        store(labels, i, label)
        store(costs, i, cost)


@kernel
def move(
    values: Array, offsets: Array, start: int, stop: int, labels: Array, known: Array, sums: Array
) -> None:
    """Bring the ``known`` labels up to date, with each cluster's sum and, in the last column, its count.

    Few vectors move after the first step, so this costs far less than summing them all. The last row of
    ``sums`` is for the label -1.
    """
    size = len(offsets)
    for i in range(np.uint64(start), np.uint64(stop)):
        if labels[i] != known[i]:
            now, before = np.uint64(labels[i]), np.uint64(known[i] if known[i] >= 0 else len(sums) - 1)
            known[i] = labels[i]
            for entry in range(size):
                value = values[np.uint64(offsets[entry]) + i]
                sums[now, entry] += value
                sums[before, entry] -= value
            sums[now, size] += 1
            sums[before, size] -= 1


@kernel
def cover(table: Array, count: int, draws: Array, rounding: float) -> tuple[Array, Array]:
    """K-means++ on the first ``count`` columns, from a uniform draw for each centre: the centres and labels.

    No centre is drawn within ``rounding`` times its length of another, so there may be fewer.
    """
    size, values, offsets = len(table), table.reshape(-1), offsets_of(len(table), table.shape[1])
    centres, found, start = np.empty((len(draws), size), np.float32), np.int64(0), np.int64(0)
    least, trial = np.empty(count, np.float32), np.empty((1, count), np.float32)
    labels, total, floor, at = np.empty(count, np.int32), np.inf, 0.0, int(draws[0] * count)
    while found < len(draws) and total > floor * count:
        at = _drawn(least, draws[found] * total) if found else at
        for entry in range(size):
            centres[found, entry] = table[entry, at]
            floor += (found == 0) * (rounding * table[entry, at]) ** 2
        fill_distances(values, offsets, start, count, centres[found : found + 1], trial)
        total = 0.0
        for i in range(count):
            is_nearer = (found == 0) | (trial[0, i] < least[i])
            labels[i] = np.int32(found) if is_nearer else labels[i]
            least[i] = trial[0, i] if is_nearer else least[i]
            total += least[i]
        found += 1
    return centres[:found], labels


@kernel
def settle(table: Array, centres: Array, labels: Array, iterations: int) -> None:
    """A few of Lloyd's steps, from centres and each vector's nearest."""
    (size, count), start = table.shape, np.int64(0)
    values, offsets = table.reshape(-1), offsets_of(size, count)
    known, sums = np.full(count, -1, np.int32), np.zeros((len(centres) + 1, size + 1))
    penalties, costs = np.zeros(len(centres), np.float32), np.empty(count, np.float32)
    for _ in range(iterations):
        move(values, offsets, start, count, labels, known, sums)
        for k in range(len(centres)):
            for entry in range(size if sums[k, size] else 0):
                centres[k, entry] = sums[k, entry] / sums[k, size]
        fill_nearest(values, offsets, start, count, centres, penalties, labels, costs)


@inlined
def offsets_of(entries: int, columns: int) -> Array:
    """Those of a planar table."""
    offsets = np.empty(entries, np.int64)
    for entry in range(entries):
        offsets[entry] = entry * columns
    return offsets


@inlined
def _drawn(chances: Array, mark: float) -> int:
    """The first at which their running sum passes the mark. Whole stretches are summed first, in vectors."""
    at = 0
    while at + WIDE < len(chances):
        stretch = 0.0
        for i in range(WIDE):
            stretch += chances[np.uint64(at + i)]
        if stretch > mark:
            break
        at, mark = at + WIDE, mark - stretch
    while at < len(chances) - 1 and chances[at] <= mark:
        at, mark = at + 1, mark - chances[at]
    return at
