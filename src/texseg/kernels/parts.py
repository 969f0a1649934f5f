"""The steps that the coarse reading repeats on its parts. Each is one call, so that threads seldom meet.

Points have a multiple of ``LANES`` directions.
"""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel
from texseg.kernels.lanes import load, root, spread, store, strided, total, widened
from texseg.kernels.messages import IMPOSSIBLE, LANES, cheapest, pass_messages
from texseg.kernels.tallies import add_rows

WIDE = 64  # nodes at a time. A table's columns are padded to a multiple of this


@kernel
def _cholesky(matrix: Array) -> Array:
    lower = np.zeros(matrix.shape)
    for row in range(len(matrix)):
        for column in range(row + 1):
            rest = matrix[row, column]
            for k in range(column):
                rest -= lower[row, k] * lower[column, k]
            lower[row, column] = np.sqrt(max(rest, 1e-30)) if row == column else rest / lower[column, column]
    return lower


@kernel
def _centres(
    points: Array,
    labels: Array,
    count: int,
    hints: Array,
    total: Array,
    ridge: float,
    floor: float,
    anchor: float,
) -> tuple[Array, Array]:
    """The parts' means ``(parts, directions)``, and the Cholesky factor of the covariance within them."""
    width = points.shape[1]
    sums, sizes = np.zeros((count, width)), np.zeros(count)
    hinted_sums, hinted_sizes = np.zeros((count, width)), np.zeros(count)
    add_rows(points, labels, sums)
    for node in range(len(labels)):
        sizes[labels[node]] += 1
    for node in range(len(hints)):
        if hints[node]:
            hinted_sizes[labels[node]] += 1
            for entry in range(width):
                hinted_sums[labels[node], entry] += points[node, entry]
    within, means, trace = total.copy(), np.empty((count, width)), 0.0
    for row in range(width):
        for part in range(count):
            mean = sums[part, row] / sizes[part]
            for column in range(width):
                within[row, column] -= mean * sums[part, column] / len(labels)
            if hinted_sizes[part]:
                mean += anchor * (hinted_sums[part, row] / hinted_sizes[part] - mean)
            means[part, row] = mean
        trace += within[row, row]
    for row in range(width):
        within[row, row] += ridge * trace + floor
    return means, _cholesky(within)


@kernel
def part_costs(
    table: Array, points: Array, labels: Array, count: int, hints: Array, total: Array, metric: Array
) -> Array:
    """Each node's Mahalanobis distance from each part, padded to a multiple of ``LANES`` parts.

    ``table`` is the transpose of ``points``, and ``hints`` may be empty. ``metric`` holds the ridge, as a
    share of the trace; its floor; and the share of the way to its hinted nodes that a part's mean is drawn.
    """
    nodes, width = points.shape
    means, lower = _centres(points, labels, count, hints, total, metric[0], metric[1], metric[2])
    steps, centres = np.empty((width, width), np.float32), np.empty((count, width), np.float32)
    for row in range(width):  # forward substitution whitens the means here, and the points below
        for column in range(row + 1):
            steps[row, column] = (1 if column == row else -lower[row, column]) / lower[row, row]
        for part in range(count):
            centres[part, row] = steps[row, row] * means[part, row]
            for column in range(row):
                centres[part, row] += steps[row, column] * centres[part, column]
    padded = -(-count // LANES) * LANES
    costs, block = np.empty((nodes, padded), np.float32), np.empty((width, WIDE), np.float32)
    distances = np.full((padded, WIDE), IMPOSSIBLE, np.float32)
    for start in range(0, nodes, WIDE):
        for row in range(width):
            whitened = load(table, row * table.shape[1] + start, WIDE) * steps[row, row]
            for column in range(row):
                whitened += load(block, column * WIDE, WIDE) * steps[row, column]
            store(block, row * WIDE, whitened)
        for part in range(count):
            square = spread(0, WIDE)
            for row in range(width):
                difference = load(block, row * WIDE, WIDE) - centres[part, row]
                square += difference * difference
            store(distances, part * WIDE, root(square))
        for i in range(min(WIDE, nodes - start)):
            for lane in range(0, padded, LANES):
                store(costs, (start + i) * padded + lane, strided(distances, lane * WIDE + i, WIDE, LANES))
    return costs


@kernel
def tidy(
    costs: Array,
    hints: Array,
    tags: Array,
    forbidden: float,
    edges: Array,
    weights: Array,
    trust: float,
    sweeps: int,
) -> tuple[Array, Array]:
    """Each node's part under the Potts model, among those that keep any; and which those are."""
    for node in range(len(hints)):
        if hints[node]:
            for part in range(len(tags)):
                costs[node, part] += forbidden * (hints[node] != tags[part])
    messages, beliefs = np.zeros((len(weights), costs.shape[1]), np.float32), np.empty_like(costs)
    pass_messages(costs, edges, weights, trust, sweeps, messages, beliefs)
    labels, used = cheapest(beliefs), np.zeros(len(tags), np.bool_)
    for label in labels:
        used[label] = True
    numbers = np.zeros(len(tags), np.intp)
    for part in range(1, len(tags)):
        numbers[part] = numbers[part - 1] + used[part - 1]
    for node in range(len(labels)):
        labels[node] = numbers[labels[node]]
    return labels, used


@kernel
def sum_parts(
    labels: Array, count: int, weights: Array, vectors: Array, points: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Over each part: its nodes, their weights, vectors and points, and the points' outer products."""
    width = points.shape[1]
    sizes, masses, squares = np.zeros(count), np.zeros(count), np.zeros((count, width, width))
    vector_sums, point_sums = np.zeros((count, vectors.shape[1])), np.zeros((count, width))
    add_rows(vectors, labels, vector_sums)
    add_rows(points, labels, point_sums)
    for node in range(len(labels)):
        part = labels[node]
        sizes[part] += 1
        masses[part] += weights[node]
        for column in range(0, width, LANES):
            values = widened(load(points, node * width + column, LANES))
            for row in range(width):
                at = (part * width + row) * width + column
                store(squares, at, load(squares, at, LANES) + values * points[node, row])
    return sizes, masses, vector_sums, point_sums, squares


@kernel
def sum_pairs(labels: Array, count: int, costs: Array, near: Array, links: Array, points: Array) -> Array:
    """``(parts, parts, 4 + directions)``, as ``Tally.pairs`` describes."""
    width = points.shape[1]
    sums = np.zeros((count, count, 4 + width))
    for pair in range(near.shape[1]):
        first, second = labels[near[0, pair]], labels[near[1, pair]]
        sums[first, second, 0] += 1
        sums[second, first, 0] += 1
    nearest = cheapest(costs)
    for node in range(len(labels)):
        sums[labels[node], nearest[node], 1] += 1
    for link in range(links.shape[1]):
        before, first, second, after = links[0, link], links[1, link], links[2, link], links[3, link]
        if labels[first] != labels[second]:
            row, square = (labels[first] * count + labels[second]) * (4 + width), spread(0, LANES)
            for lane in range(0, width, LANES):
                change = load(points, first * width + lane, LANES) - load(
                    points, second * width + lane, LANES
                )
                wider = load(points, before * width + lane, LANES) - load(points, after * width + lane, LANES)
                store(sums, row + 4 + lane, load(sums, row + 4 + lane, LANES) + (change + wider) * 0.5)
                square += change * change
            sums[labels[first], labels[second], 2] += 1
            sums[labels[first], labels[second], 3] += total(square)
    return sums
