"""Min-sum message passing for the Potts model, eight classes at a time."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel
from texseg.kernels.lanes import least, load, minimum, spread, store, where_less

LANES = 8
IMPOSSIBLE = 1e9  # the cost of the classes that only pad the lanes


@kernel
def link(places: Array, size: int, jumps: Array, costs: Array) -> tuple[Array, Array, Array, Array]:
    """The fields of a ``Lattice``, for nodes at rising flat ``places`` that keep off the grid's rim."""
    nodes, count = len(places), len(jumps)
    node_at = np.empty(size, np.int32)
    for place in range(size):
        node_at[place] = -1
    for node in range(nodes):
        node_at[places[node]] = node
    edges, later = np.empty((nodes, 2 * count), np.int32), np.empty((nodes, count), np.int32)
    lengths, outer = np.empty((nodes, count), np.float32), np.empty(nodes, np.float32)
    for node in range(nodes):
        outer[node] = 0
        for way in range(count):
            after, before = node_at[places[node] + jumps[way]], node_at[places[node] - jumps[way]]
            edges[node, way] = node * count + way
            edges[node, count + way] = nodes * count if before < 0 else before * count + way
            later[node, way] = node if after < 0 else after
            lengths[node, way] = 0 if after < 0 else costs[way]
            outer[node] += costs[way] * (np.float32(after < 0) + np.float32(before < 0))
    return edges, later, lengths, outer


@kernel
def pass_messages(
    costs: Array, edges: Array, weights: Array, trust: float, sweeps: int, messages: Array, beliefs: Array
) -> None:
    """Sequential tree-reweighted message passing, forwards and backwards in turn.

    ``costs`` and ``beliefs`` are (nodes, classes), with classes padded to a multiple of LANES.
    ``edges[node]`` numbers the edges to later nodes, then as many to earlier ones. An edge holds one row
    of ``messages``, whose direction turns with the sweep. A missing edge is one of weight 0.
    """
    nodes, width = costs.shape
    half = edges.shape[1] // 2
    for sweep in range(sweeps):
        backwards = sweep % 2
        for step in range(nodes):
            node = nodes - 1 - step if backwards else step
            row, own = node * width, np.uint64(node)  # an unsigned index needs no check for wrapping round
            belief = spread(0, LANES)
            for lane in range(width - LANES, -1, -LANES):
                belief = load(costs, row + lane, LANES)
                for slot in range(half - 1, -1, -1):  # the message that was just sent is needed last
                    later, earlier = edges[own, np.uint64(slot)], edges[own, np.uint64(half + slot)]
                    from_later = load(messages, later * width + lane, LANES)
                    belief += from_later + load(messages, earlier * width + lane, LANES)
                store(beliefs, row + lane, belief)
            for slot in range(half):
                edge = edges[own, np.uint64(backwards * half + slot)]
                at, cap = edge * width, weights[np.uint32(edge)]
                lowest = offer = belief * trust - load(messages, at, LANES)
                for lane in range(LANES, width, LANES):
                    more = load(beliefs, row + lane, LANES) * trust - load(messages, at + lane, LANES)
                    store(messages, at + lane, more)
                    lowest = minimum(lowest, more)
                floor = least(lowest)
                store(messages, at, minimum(offer - floor, cap))
                for lane in range(LANES, width, LANES):
                    store(messages, at + lane, minimum(load(messages, at + lane, LANES) - floor, cap))


@kernel
def cheapest(costs: Array) -> Array:
    """The first of the least columns in each row, whose length is a multiple of LANES."""
    nodes, width = costs.shape
    labels, columns = np.empty(nodes, np.intp), np.empty(width, np.float32)
    for column in range(width):
        columns[column] = column
    for node in range(nodes):
        lowest, best = load(costs, node * width, LANES), load(columns, 0, LANES)
        for lane in range(LANES, width, LANES):
            more = load(costs, node * width + lane, LANES)
            best, lowest = where_less(more, lowest, load(columns, lane, LANES), best), minimum(lowest, more)
        labels[node] = least(where_less(spread(least(lowest), LANES), lowest, width, best))
    return labels
