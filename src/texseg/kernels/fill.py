"""Filling masked pixels with the mirror image of the valid ones beside them."""

import math

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel

_FAR = 1 << 30
_BLOCK = 512


def mirror_fill(pixels: Array, valid: Array, steps: tuple[float, ...], reach: float, far: Array) -> None:
    """Reflect each masked pixel of ``(channels, *shape)`` through its nearest valid pixel, in place.

    Pixels over ``reach`` from any valid one take their channel's ``far`` value. Distances are integers
    and ties go to the lower index, so the outcome is the same in every tile.
    """
    shape, steps = (1,) * (3 - valid.ndim) + valid.shape, (1,) * (3 - valid.ndim) + steps
    distances, moves = (~valid).astype(np.int32) * np.int32(_FAR), np.zeros((3, valid.size), np.int16)
    for axis in range(3 - valid.ndim, 3):
        lines = distances.reshape(math.prod(shape[:axis]), -1)
        jump, weight = math.prod(shape[axis + 1 :]), round(steps[axis] ** 2)
        distances = _spread_nearest(lines, jump, weight, int(reach**2), moves[axis].reshape(lines.shape))
    _reflect(pixels.reshape(len(pixels), -1), distances.reshape(shape), moves.reshape(3, *shape), far)


@kernel
def _spread_nearest(distances: Array, jump: int, weight: int, limit: int, moves: Array) -> Array:
    """One axis of a squared distance transform, whose next pixel is ``jump`` further along each row.

    Every move up to the limit is tried on a block at a time, in vectors. ``moves`` gets the best.
    """
    (rows, size), most = distances.shape, int(np.sqrt(limit / weight))
    blocks = -(-size // _BLOCK)
    found = np.empty((rows, size), np.int32)
    lows, highs = np.empty(blocks, np.int32), np.empty(blocks, np.int32)
    for row in range(rows):
        for block in range(blocks):
            low, high = np.int32(_FAR), np.int32(0)
            for i in range(np.uint64(block * _BLOCK), np.uint64(min(size, (block + 1) * _BLOCK))):
                low, high, found[row, i] = min(low, distances[row, i]), max(high, distances[row, i]), _FAR
            lows[block], highs[block] = low, min(high, limit)
        for block in range(blocks):
            for move in range(-most, most + 1):
                shift, rise = move * jump, np.int32(weight * move * move)
                start, stop = max(block * _BLOCK, -shift), min(size, (block + 1) * _BLOCK, size - shift)
                if start >= stop:
                    continue
                low = min(lows[(start + shift) // _BLOCK], lows[(stop - 1 + shift) // _BLOCK])
                if low + rise > highs[block]:  # it would bring nothing nearer
                    continue
                for offset in range(stop - start):
                    at = np.uint64(start + offset)
                    trial = np.int32(distances[row, np.uint64(start + shift + offset)] + rise)
                    is_nearer = (trial < found[row, at]) & (trial <= np.int32(limit))
                    moves[row, at] = np.int16(move) if is_nearer else moves[row, at]
                    found[row, at] = trial if is_nearer else found[row, at]
    return found


@kernel
def _reflect(pixels: Array, distances: Array, moves: Array, far: Array) -> None:
    depth, height, width = distances.shape
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                here = (z * height + y) * width + x
                if distances[z, y, x] == _FAR:
                    for channel in range(len(pixels)):
                        pixels[channel, here] = far[channel]
                elif distances[z, y, x] > 0:
                    edge_x = x + moves[2, z, y, x]
                    edge_y = y + moves[1, z, y, edge_x]
                    edge_z = z + moves[0, z, edge_y, edge_x]
                    share = 1.0
                    while True:  # a thin valid part has no room for the whole reflection
                        k = edge_z + int((edge_z - z) * share)
                        j = edge_y + int((edge_y - y) * share)
                        i = edge_x + int((edge_x - x) * share)
                        if 0 <= k < depth and 0 <= j < height and 0 <= i < width and distances[k, j, i] == 0:
                            break
                        share *= 0.7
                    for channel in range(len(pixels)):
                        pixels[channel, here] = pixels[channel, (k * height + j) * width + i]
