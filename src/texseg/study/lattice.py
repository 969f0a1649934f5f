"""The means of small patches on an even lattice over a plane, from which its lighting is measured."""

import itertools
import math
from functools import reduce

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import parallel_map
from texseg.study.source import Source

# A large image is read only in so many blocks along each axis, of such a side.
_BLOCK_SIDE, _MOST_BLOCKS = {2: 512, 3: 96}, {2: 16, 3: 6}


def lattice_means(source: Source, points: int, patch: int) -> tuple[Array, list[Array]]:
    """``(channels, *lattice)``, with NaN where a patch is not all valid; and its pixels along each axis."""
    ndim = len(source.shape)
    groups = [_corners(length, points, patch, ndim) for length in source.shape]
    blocks = np.empty(list(map(len, groups)), object)
    found = parallel_map(lambda corners: _means(source, corners, patch), itertools.product(*groups))
    for index, block in zip(np.ndindex(blocks.shape), found, strict=True):
        blocks[index] = block
    return np.block(blocks.tolist()), [np.concatenate(corners) + patch // 2 for corners in groups]


def _corners(length: int, points: int, patch: int, ndim: int) -> list[Array]:
    """Where the patches start along an axis, in groups that are each read as one block."""
    corners = np.linspace(0, length - patch, min(points, length // patch)).round().astype(int)
    groups = np.array_split(corners, min(_MOST_BLOCKS[ndim], math.ceil(length / _BLOCK_SIDE[ndim])))
    return [group[group < group[0] + _BLOCK_SIDE[ndim]] for group in groups]


def _means(source: Source, corners: tuple[Array, ...], patch: int) -> Array:
    values, valid = source.read(tuple(slice(int(at[0]), int(at[-1]) + patch) for at in corners))
    lines = [(at[:, None] - at[0] + np.arange(patch)).ravel() for at in corners]
    patches = values[:, lines[0]]  # ``take`` would first copy all of a block that is not contiguous
    for axis, line in enumerate(lines[1:], 2):
        patches = patches.take(line, axis)
    patches = patches.astype(float)
    if valid is not None:
        patches[:, ~valid[np.ix_(*lines)]] = np.nan
    shape = (len(values), *itertools.chain.from_iterable((len(at), patch) for at in corners))
    patches = patches.reshape(shape)
    for axis in range(2, 2 + len(corners)):  # one at a time, which is several times as fast
        patches = reduce(np.add, np.moveaxis(patches, axis, 0)) / patch
    return patches
