"""Giving every region below a least size to its neighbour, unless it holds a hint.

One walk through the labels finds which regions touch, the merging is done on that graph, and a second walk
writes the outcome. Sizes and boundaries are whole numbers, so their sums do not depend on the blocks.
"""

from typing import Any

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base import units
from texseg.base.boxes import blocks
from texseg.base.errors import TexsegError
from texseg.base.sizes import parse_size
from texseg.base.threads import checkpoint
from texseg.execution.spill import Spool
from texseg.image.geometry import pixel_measure
from texseg.image.image import Image
from texseg.io import read_labels
from texseg.kernels import sieve
from texseg.measure.pieces import (
    Block,
    block_size,
    by_first_pixel,
    chunks_of,
    in_3d,
    in_parts,
    in_space,
    list_memory,
    pieces_of,
    walk,
)
from texseg.study.source import name_of

_PARTS = 2**16  # into which a pixel's area, or a face's, is divided where they are not all alike
_ROUNDING = 1e-9  # a region of just the least size stays


def check_min_size(image: Image, min_size: float | str | None) -> None:
    """Refuse, before any work, a physical size that cannot be counted in this image's pixels."""
    if min_size is None or not (size := parse_size(min_size)).unit:
        return
    if pixel_measure(image) is None or not image.unit:
        raise TexsegError(
            f"{name_of(image)} has no pixel size with a unit, which a min_size of {min_size} needs: "
            "give one, as in --spacing 0.5um, or give a number of pixels"
        )
    if size.power != in_space(image).ndim:
        problem = "a volume, but {} is an area" if size.power == 2 else "flat, but {} is a volume"
        raise TexsegError(f"{name_of(image)} is {problem.format(f'a min_size of {min_size}')}")


def remove_small_regions(image: Image, labels: Any, min_size: float | str, hints: Any = None) -> None:
    """Change ``labels``, any array of the image's label shape that can be read and written by window.

    A region that holds any of the ``hints`` keeps its class, however small it is.
    """
    # Upright, so that ties go the same way however a file orders its voxels.
    upright, labels = in_space(image.upright()), image.upright_view(labels)
    hints = None if hints is None else image.upright_view(read_labels(hints, image))
    weights, least = _in_whole_numbers(upright, min_size)
    size = block_size(upright.shape, chunks_of(labels))
    for plane in np.ndindex(upright.planes):
        final, done = _final_labels(upright, labels, hints, plane, size, weights, least), 0
        for region in blocks(upright.shape, size):
            checkpoint()
            block = labels[(*plane, *region)]
            pieces = pieces_of(block)
            wanted = np.array(final[done : done + len(pieces.labels)])
            if not np.array_equal(wanted, pieces.labels):
                labels[(*plane, *region)] = pieces.painted(wanted).reshape(block.shape)
            done += len(wanted)


def _in_whole_numbers(image: Image, min_size: float | str) -> tuple[Array | None, float]:
    """The size of a pixel in each row, where that varies, and the least size in the same measure."""
    size, measure = parse_size(min_size), pixel_measure(image)
    if not size.unit or measure is None:
        return None, size.amount
    least = size.amount * units.ratio(size.unit, image.unit) ** size.power * (1 - _ROUNDING)
    if not isinstance(measure, np.ndarray):
        return None, least / measure
    part = measure.max() / _PARTS
    return np.maximum(1, np.round(measure / part)), least / part


def _final_labels(
    image: Image, labels: Any, hints: Any, plane: Shape, size: Shape, weights: Array | None, least: float
) -> Array:
    """The label that each piece ends with."""
    steps = np.array(image.spacing or (1.0,) * image.ndim)
    faces = np.array(in_3d(tuple(np.ceil(_PARTS * steps.min() / steps).astype(int)), 0))
    spools = [Spool(list_memory()) for _ in range(4)]
    for block in walk(lambda region: labels[(*plane, *region)], image.shape, size):
        nodes = _nodes(block, image.shape, weights)
        if hints is not None:
            nodes["painted"] = block.pieces.totals(hints[(*plane, *block.region)] != 0)[:, 0] > 0
        lists = block.numbers, block.pieces.labels, nodes, _links(block, nodes["size"] < least, faces)
        for spool, items in zip(spools, lists, strict=True):
            spool.append(items)
    parents, classes, nodes, links = (spool.array() for spool in spools)
    graph = parents, classes, nodes, links
    for part in in_parts(len(links), *graph):
        sieve.connect(*graph, part.start, part.stop)

    small = [
        part.start + np.flatnonzero((nodes[part]["size"] < least) & (nodes[part]["head"] != sieve.END))
        for part in in_parts(len(nodes), nodes)
    ]
    order = by_first_pixel(small, nodes)
    # The smallest go first, in rounds. One that takes part in a merge outgrows its round, so none is left.
    limit = 1.0 if weights is None else float(weights.min())
    while limit < least and len(order):
        limit = min(2 * limit, least)
        for part in in_parts(len(order), *graph, density=len(order) / len(nodes)):
            sieve.absorb(*graph, order[part], limit)
        order = order[parents[order] == order]
    sieve.spread_labels(parents, classes)
    return classes


def _nodes(block: Block, shape: Shape, weights: Array | None) -> Array:
    extents = block.pieces.extents(block.corner, in_3d(shape, 1))
    nodes = np.zeros(len(extents), sieve.NODE)
    nodes["first"], nodes["size"] = extents["first"], extents["pixels"]
    nodes["head"] = nodes["tail"] = sieve.END
    if weights is not None:
        nodes["size"] = block.pieces.totals(np.broadcast_to(weights, shape)[block.region])[:, 0]
    return nodes


def _links(block: Block, is_small: Array, faces: Array) -> Array:
    """From each piece that may be part of a small region to its neighbours, and both ways across seams."""
    inner, count = _both_ways(block.pieces.contacts()), len(is_small)
    inner = inner[is_small[inner[:, 0]]]
    pairs, pair = np.unique(inner[:, 0].astype(np.int64) * count + inner[:, 1], return_inverse=True)
    seams = _both_ways(block.seams)
    links = np.zeros(len(pairs) + len(seams), sieve.LINK)
    links["own"] = np.r_[block.offset + pairs // count, seams[:, 0]]
    links["other"] = np.r_[block.offset + pairs % count, seams[:, 1]]
    links["boundary"] = np.r_[
        np.bincount(pair, inner[:, 2] * faces[inner[:, 3]]), seams[:, 2] * faces[seams[:, 3]]
    ]
    return links


def _both_ways(contacts: Array) -> Array:
    return np.concatenate([contacts, contacts[:, [1, 0, 2, 3]]])
