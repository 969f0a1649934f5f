"""Slope and curvature by central differences, in one pass."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel


@kernel
def fill_shapes(values: Array, lags: Array, weights: Array, out: Array) -> None:
    """``out`` ``(4, *shape)`` from a volume that exceeds it by ``lags`` samples on each side.

    It takes the root of the slope, the mean curvature plus and less its unevenness, and its size.
    ``weights`` are the reciprocals of the lags' lengths. An image is one slice, with a lag and weight of 0.
    """
    (dz, dy, dx), (wz, wy, wx), width = lags, weights, out.shape[3]
    share, deep, half = np.float32(1 / (2 + (dz > 0))), np.float32(dz > 0), np.float32(0.5)
    wzy, wzx, wyx = wz * wy * half * half, wz * wx * half * half, wy * wx * half * half
    for z in range(out.shape[1]):
        for y in range(out.shape[2]):
            here, near, far = values[z + dz, y + dy], values[z, y + dy], values[z + 2 * dz, y + dy]
            above, below = values[z + dz, y], values[z + dz, y + 2 * dy]
            near_above, near_below = values[z, y], values[z, y + 2 * dy]
            far_above, far_below = values[z + 2 * dz, y], values[z + 2 * dz, y + 2 * dy]
            slopes, valleys, ridges, sizes = out[0, z, y], out[1, z, y], out[2, z, y], out[3, z, y]
            for x in range(width):
                left, at, right = np.uint64(x), np.uint64(x + dx), np.uint64(x + 2 * dx)
                twice = here[at] + here[at]
                gz, gy, gx = (
                    (far[at] - near[at]) * wz,
                    (below[at] - above[at]) * wy,
                    (here[right] - here[left]) * wx,
                )
                zz = (far[at] + near[at] - twice) * wz * wz
                yy = (below[at] + above[at] - twice) * wy * wy
                xx = (here[right] + here[left] - twice) * wx * wx
                zy = (far_below[at] + near_above[at] - far_above[at] - near_below[at]) * wzy
                zx = (far[right] + near[left] - far[left] - near[right]) * wzx
                yx = (below[right] + above[left] - below[left] - above[right]) * wyx
                mean = (zz + yy + xx) * share
                apart = (
                    deep * (zz - mean) * (zz - mean) + (yy - mean) * (yy - mean) + (xx - mean) * (xx - mean)
                )
                unevenness = np.sqrt(half * apart + zy * zy + zx * zx + yx * yx)
                slopes[left] = np.sqrt(np.sqrt(gz * gz + gy * gy + gx * gx))
                valleys[left], ridges[left], sizes[left] = mean + unevenness, mean - unevenness, abs(mean)
