"""Greedy merging of parts by a weighted sum of the logarithms of cues."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import inlined, kernel

# The columns of the sums over each pair of parts. The rest are the change across their links, by direction.
NEARBY, CONFUSED, LINKS, EDGE, STEP = range(5)
DISTANCE, OVERLAP, SIZE, THICKNESS, CONTACT, SURROUNDINGS, ABRUPTNESS, SHARPNESS, CONFUSION = range(9)
N_CUES = 9

# The entropies at which each row of weights holds alone: of three equal classes, and of five or six.
_FEW, _MANY = 1.0, 1.7
# What keeps each cue's logarithm finite.
_LEAST_OVERLAP, _LEAST_CONTACT, _LEAST_UNLIKENESS, _LEAST_SHARE = 0.02, 0.1, 0.01, 0.05
_USUAL_ABRUPTNESS = 0.7


@kernel
def merge_parts(
    tags: Array,
    sizes: Array,
    masses: Array,
    vectors: Array,
    points: Array,
    squares: Array,
    pairs: Array,
    weights: Array,
    turns: int,
) -> tuple[Array, Array]:
    """Merge the cheapest pair so many times: the part that holds each after 0 to all, and each merge's cues.

    ``weights`` has a row for few classes and one for many. Two parts that both have a tag stay apart.
    """
    tags, sizes, masses, vectors = tags.copy(), sizes.copy(), masses.copy(), vectors.copy()
    points, squares, pairs = points.copy(), squares.copy(), pairs.copy()
    count, total, edges, links = len(sizes), 0.0, 1e-6, 1.0
    owners, evidence = np.empty((turns + 1, count), np.intp), np.empty((turns, N_CUES))
    cues, rims = np.zeros((count, count, N_CUES)), np.zeros(count)
    mixes, likeness = np.zeros((count, count)), np.zeros((count, count))  # of the parts round each
    for i in range(count):
        owners[0, i], total = i, total + sizes[i]
        rims[i] = _survey(i, pairs, mixes)
        for j in range(count):
            if i != j:
                edges, links = edges + pairs[i, j, EDGE], links + pairs[i, j, LINKS]
    kept = -1
    for turn in range(turns):
        entropy = 0.0
        for size in sizes:
            entropy -= size / total * np.log(size / total) if size else 0.0
        many = min(max((entropy - _FEW) / (_MANY - _FEW), 0.0), 1.0)
        least, first, second = np.inf, 0, 1
        for i in range(count):
            for j in range(i + 1, count if sizes[i] else 0):
                if sizes[j] == 0 or (tags[i] > 0 and tags[j] > 0):
                    continue
                if kept in (-1, i, j):
                    _appearance_cues(i, j, sizes, vectors, points, squares, cues[i, j])
                    _boundary_cues(i, j, sizes, points, pairs, rims, edges / links, cues[i, j])
                    cues[i, j, SIZE] = -np.log(total / masses[i] + total / masses[j])
                    likeness[i, j] = 0
                    for k in range(count):
                        likeness[i, j] += mixes[i, k] * mixes[j, k]
                cues[i, j, SURROUNDINGS], cost = np.log(1 + _LEAST_UNLIKENESS - likeness[i, j]), 0.0
                for k in range(N_CUES):
                    cost += cues[i, j, k] * (weights[0, k] + many * (weights[1, k] - weights[0, k]))
                if cost < least:
                    least, first, second = cost, i, j
        kept = first
        for k in range(N_CUES):
            evidence[turn, k] = cues[first, second, k]
        tags[first] += tags[second]
        _fold(sizes.reshape(count, -1), first, second)
        _fold(masses.reshape(count, -1), first, second)
        _fold(vectors, first, second)
        _fold(points, first, second)
        _fold(squares.reshape(count, -1), first, second)
        _fold(pairs.reshape(count, -1), first, second)
        for i in range(count):
            owners[turn + 1, i] = first if owners[turn, i] == second else owners[turn, i]
            _fold(pairs[i], first, second)
        _join_in_mixes(mixes, likeness, first, second)
        rims[first] = _survey(first, pairs, mixes)
    return owners, evidence


@kernel
def _survey(part: int, pairs: Array, mixes: Array) -> float:
    """Fill in the roots of each part's share of those round this one, and return its perimeter."""
    rim, around = 1.0, 1.0
    for other in range(len(pairs)):
        around += pairs[part, other, NEARBY]
        if other != part:
            rim += pairs[part, other, LINKS] + pairs[other, part, LINKS]
    for other in range(len(pairs)):
        mixes[part, other] = np.sqrt(pairs[part, other, NEARBY] / around)
    return rim


@inlined
def _join_in_mixes(mixes: Array, likeness: Array, kept: int, gone: int) -> None:
    """Only two terms change in the likeness of any other two parts."""
    ones, others, joined = np.empty(len(mixes)), np.empty(len(mixes)), np.empty(len(mixes))
    for i in range(len(mixes)):
        ones[i], others[i] = mixes[i, kept], mixes[i, gone]
        joined[i] = np.sqrt(ones[i] ** 2 + others[i] ** 2)
        mixes[i, kept], mixes[i, gone] = joined[i], 0
        for j in range(i):
            likeness[j, i] += joined[i] * joined[j] - ones[i] * ones[j] - others[i] * others[j]


@kernel
def _fold(rows: Array, kept: int, gone: int) -> None:
    for k in range(rows.shape[1]):
        rows[kept, k] += rows[gone, k]
        rows[gone, k] = 0


@kernel
def _appearance_cues(
    i: int, j: int, sizes: Array, vectors: Array, points: Array, squares: Array, out: Array
) -> None:
    each_i, each_j = 1 / sizes[i], 1 / sizes[j]
    distance = 1e-9
    for k in range(vectors.shape[1]):
        distance += (vectors[i, k] * each_i - vectors[j, k] * each_j) ** 2
    apart, mean_i, mean_j, spread = 1e-9, 0.0, 0.0, 0.0
    for k in range(points.shape[1]):
        line, along = points[i, k] * each_i - points[j, k] * each_j, 0.0
        for m in range(points.shape[1]):
            moment = squares[i, k, m] * each_i + squares[j, k, m] * each_j
            along += moment * (points[i, m] * each_i - points[j, m] * each_j)
        apart, spread = apart + line * line, spread + along * line
        mean_i, mean_j = mean_i + line * points[i, k] * each_i, mean_j + line * points[j, k] * each_j
    out[DISTANCE] = np.log(distance)
    out[OVERLAP] = np.log(max(spread - mean_i**2 - mean_j**2, 0.0) / apart**2 + _LEAST_OVERLAP)


@kernel
def _boundary_cues(
    i: int,
    j: int,
    sizes: Array,
    points: Array,
    pairs: Array,
    rims: Array,
    usual_edge: float,
    out: Array,
) -> None:
    size, rim = 1 / (1 / sizes[i] + 1 / sizes[j]), 1 / (1 / rims[i] + 1 / rims[j])
    links = pairs[i, j, LINKS] + pairs[j, i, LINKS]
    apart, step = 1e-9, 0.0
    for k in range(points.shape[1]):
        line = points[i, k] / sizes[i] - points[j, k] / sizes[j]
        apart, step = apart + line * line, step + line * (pairs[i, j, STEP + k] - pairs[j, i, STEP + k])
    # Where two parts hardly touch, their boundary is taken to be like the usual one.
    prior = _LEAST_SHARE * rim + 1
    out[THICKNESS] = np.log(size / rim)
    out[CONTACT] = np.log(links / rim + _LEAST_CONTACT)
    out[ABRUPTNESS] = np.log(max((step / apart + _USUAL_ABRUPTNESS * prior) / (links + prior), _LEAST_SHARE))
    out[SHARPNESS] = np.log(((pairs[i, j, EDGE] + pairs[j, i, EDGE]) / usual_edge + prior) / (links + prior))
    out[CONFUSION] = np.log((pairs[i, j, CONFUSED] + pairs[j, i, CONFUSED]) / size + _LEAST_SHARE)
