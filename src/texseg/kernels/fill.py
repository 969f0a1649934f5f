"""Filling masked pixels with the mirror image of the valid ones beside them."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel

_FAR = 1 << 30


def mirror_fill(pixels: Array, valid: Array, steps: tuple[float, ...], reach: float, far: Array) -> None:
    """Reflect each masked pixel of ``(channels, *shape)`` through its nearest valid pixel, in place.

    Pixels over ``reach`` from any valid one take their channel's ``far`` value. Distances are integers
    and ties go to the lower index, so the outcome is the same in every tile.
    """
    shape = (1,) * (3 - valid.ndim) + valid.shape
    distances = np.where(valid, np.int32(0), np.int32(_FAR))
    nearest = np.arange(valid.size, dtype=np.int32).reshape(valid.shape)
    limit = int(reach**2)
    for axis, step in enumerate(steps):
        lines = (-1, valid.shape[axis], int(np.prod(valid.shape[axis + 1 :])))
        scratch = np.empty((4, valid.shape[axis]), np.int64)
        _spread_nearest(distances.reshape(lines), nearest.reshape(lines), round(step**2), limit, scratch)
    _reflect(pixels.reshape(len(pixels), -1), distances.reshape(shape), nearest.reshape(shape), far)


@kernel
def _spread_nearest(distances: Array, nearest: Array, weight: int, limit: int, scratch: Array) -> None:
    """One axis of Meijster's squared distance transform, on arrays seen as (before, axis, after)."""
    length = distances.shape[1]
    sites, heights, origins, firsts = scratch[0], scratch[1], scratch[2], scratch[3]
    for before in range(distances.shape[0]):
        for after in range(distances.shape[2]):
            top = -1  # of the stack of parabolas that form the lower envelope
            for site in range(length):
                height = distances[before, site, after]
                if height > limit:
                    continue
                first = 0
                if top >= 0 and height == 0 and sites[top] == site - 1 and heights[top] == 0:
                    first = site
                while top >= 0 and first == 0:
                    rise = height - heights[top] + weight * (site * site - sites[top] * sites[top])
                    first = rise // (2 * weight * (site - sites[top])) + 1
                    if first <= firsts[top]:
                        top -= 1
                        first = 0
                top += 1
                sites[top] = site
                heights[top] = height
                origins[top] = nearest[before, site, after]
                firsts[top] = first
            if top < 0:
                continue
            for position in range(length - 1, -1, -1):
                while firsts[top] > position:
                    top -= 1
                gap = position - sites[top]
                distance = heights[top] + weight * gap * gap
                distances[before, position, after] = distance if distance <= limit else _FAR
                nearest[before, position, after] = origins[top]


@kernel
def _reflect(pixels: Array, distances: Array, nearest: Array, far: Array) -> None:
    depth, height, width = distances.shape
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                here = (z * height + y) * width + x
                if distances[z, y, x] == _FAR:
                    for channel in range(len(pixels)):
                        pixels[channel, here] = far[channel]
                elif distances[z, y, x] > 0:
                    edge = nearest[z, y, x]
                    edge_z, edge_y, edge_x = edge // (height * width), edge // width % height, edge % width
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
