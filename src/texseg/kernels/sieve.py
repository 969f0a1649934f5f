"""Merging small regions into their neighbours, on the graph of which region touches which."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel
from texseg.kernels.runs import root_of

END = -1
# ``first`` is its first pixel. Its links are a chain from ``head`` to ``tail``, and ``shared`` is scratch.
NODE = np.dtype(
    [("size", "f8"), ("first", "i8"), ("head", "i8"), ("tail", "i8"), ("shared", "i8"), ("painted", "?")],
    align=True,
)
LINK = np.dtype([("own", "i8"), ("other", "i8"), ("boundary", "i8"), ("next", "i8")])


@kernel
def connect(parents: Array, labels: Array, nodes: Array, links: Array, start: int, stop: int) -> None:
    """Along these links, unite the pieces of each region, and chain its links to other regions."""
    for index in range(start, stop):
        link = links[index]
        own, other = root_of(parents, link["own"]), root_of(parents, link["other"])
        if labels[own] == 0 or labels[other] == 0:  # masked pixels neither give nor take
            continue
        if labels[own] == labels[other]:
            _unite(parents, nodes, links, own, other)
            continue
        node = nodes[own]
        link["next"], node["head"] = node["head"], index
        if node["tail"] == END:
            node["tail"] = index


@kernel
def absorb(parents: Array, labels: Array, nodes: Array, links: Array, order: Array, limit: float) -> None:
    """Give each region in ``order`` that is still smaller than ``limit``, and unpainted, to a neighbour."""
    for region in order:
        if parents[region] != region or nodes[region]["size"] >= limit or nodes[region]["painted"]:
            continue
        neighbours = _neighbours(parents, nodes, links, region)
        if not neighbours:
            continue
        best = neighbours[0]
        for other in neighbours:
            if _merit(nodes, other) > _merit(nodes, best):
                best = other
        labels[region] = labels[best]
        for other in neighbours:
            nodes[other]["shared"] = 0
            if labels[other] == labels[best]:  # it now joins up all its neighbours of that class
                _unite(parents, nodes, links, root_of(parents, region), other)


@kernel
def spread_labels(parents: Array, labels: Array) -> None:
    """Give every piece the label of its region."""
    for piece in range(len(parents)):
        labels[piece] = labels[root_of(parents, piece)]


@kernel
def _neighbours(parents: Array, nodes: Array, links: Array, region: int) -> list[int]:
    """Each once, with the length of its boundary with ``region`` left in ``shared``."""
    neighbours = []
    at = nodes[region]["head"]
    while at != END:
        other = root_of(parents, links[at]["other"])
        if other != region:
            if nodes[other]["shared"] == 0:
                neighbours.append(other)
            nodes[other]["shared"] += links[at]["boundary"]
        at = links[at]["next"]
    return neighbours


@kernel
def _merit(nodes: Array, region: int) -> tuple[int, float, int]:
    node = nodes[region]
    return node["shared"], node["size"], -node["first"]


@kernel
def _unite(parents: Array, nodes: Array, links: Array, one: int, other: int) -> None:
    """The root is the piece with the first pixel, so that no choice depends on how the blocks were cut."""
    if one == other:
        return
    if nodes[other]["first"] < nodes[one]["first"]:
        one, other = other, one
    parents[other] = one
    root, joined = nodes[one], nodes[other]
    root["size"] += joined["size"]
    root["painted"] |= joined["painted"]
    if root["head"] == END:
        root["head"], root["tail"] = joined["head"], joined["tail"]
    elif joined["head"] != END:
        links[root["tail"]]["next"], root["tail"] = joined["head"], joined["tail"]
