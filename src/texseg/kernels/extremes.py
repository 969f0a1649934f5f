"""The highest and lowest values in a growing box."""

from collections.abc import Iterator, Sequence

import numpy as np

from texseg.arrays import Array, Shape
from texseg.kernels.jit import kernel


def variations(surface: Array, radii: Sequence[Shape]) -> Iterator[Array]:
    """Yield the highest less the lowest value within each of the rising ``radii``, in one reused array.

    Index 0 of every axis is the first pixel whose largest box fits. Each pass is one flat loop over the
    whole array, so the last ``2 * radii[-1]`` entries of every axis but the first are finite and
    meaningless, and the caller crops them.
    """
    surface = np.require(surface, np.float32, ["C", "W"])
    strides = [stride // surface.itemsize for stride in surface.strides]
    largest = radii[-1]
    out = np.zeros((len(surface) - 2 * largest[0], *surface.shape[1:]), np.float32)
    count = surface.size - 2 * np.dot(largest, strides)
    spare, other = np.empty((2, 2, surface.size), np.float32)
    high = low = surface.reshape(-1)
    reached = (0,) * surface.ndim
    for radius in radii:
        for step in np.repeat(strides, np.subtract(radius, reached)):
            wider = spare[0, : high.size - 2 * step], spare[1, : high.size - 2 * step]
            _widen(high, low, step, *wider)
            (high, low), spare, other = wider, other, spare
        reached = radius
        start = np.dot(np.subtract(largest, radius), strides)
        np.subtract(high[start : start + count], low[start : start + count], out=out.reshape(-1)[:count])
        yield out


@kernel
def _widen(high: Array, low: Array, step: int, wider_high: Array, wider_low: Array) -> None:
    middle, far = high[step:], high[2 * step :]
    for i in range(wider_high.size):
        value = high[i] if high[i] > middle[i] else middle[i]
        wider_high[i] = value if value > far[i] else far[i]
    middle, far = low[step:], low[2 * step :]
    for i in range(wider_low.size):
        value = low[i] if low[i] < middle[i] else middle[i]
        wider_low[i] = value if value < far[i] else far[i]
