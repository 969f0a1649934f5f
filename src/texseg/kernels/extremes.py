"""The highest and lowest values in a growing box or diamond."""

import math
from collections.abc import Iterator

import numpy as np

from texseg.arrays import Array, Shape
from texseg.kernels.jit import kernel

_CHUNK = 4096  # values that go through all of a round's passes together, and so stay in the cache


def variations(surface: Array, growth: Shape, count: int, diamond: bool) -> Iterator[Array]:
    """Yield the highest less the lowest value within 1..``count`` times ``growth``, in one reused array.

    Index 0 of every axis is the first pixel whose largest neighbourhood fits. The loops run over the
    flattened array, so the last ``2 * count * growth`` entries of every axis but the first are finite
    but meaningless, and the caller crops them.
    """
    surface = np.require(surface, np.float32, ["C", "W"])
    strides = [math.prod(surface.shape[axis + 1 :]) for axis in range(surface.ndim)]
    # Each pass takes in the values one step before and after, along one axis.
    steps = np.multiply(strides, growth) if diamond else np.repeat(strides, growth)
    reach = int(steps.sum())
    inner_reach = reach - int(steps[0])
    chunk = max(_CHUNK, 8 * inner_reach)
    scratch = np.empty((4, chunk + 2 * inner_reach), np.float32)
    shape = (len(surface) - 2 * count * growth[0], *surface.shape[1:])
    high = low = surface.reshape(-1)
    wider_high, wider_low, variation = np.empty((3, surface.size + count * reach), np.float32)
    variation[surface.size - 2 * count * reach :] = 0
    for done in range(1, count + 1):
        filled = variation[: surface.size - 2 * done * reach]
        _grow(high, low, steps, reach, diamond, chunk, scratch, wider_high, wider_low, filled)
        high, low = wider_high, wider_low
        start = (count - done) * reach
        yield variation[start : start + math.prod(shape)].reshape(shape)


@kernel
def _grow(
    high: Array,
    low: Array,
    steps: Array,
    reach: int,
    diamond: bool,
    chunk: int,
    scratch: Array,
    wider_high: Array,
    wider_low: Array,
    variation: Array,
) -> None:
    """The outputs may be the inputs: a chunk reads only from its own start onwards, before it writes."""
    for start in range(0, variation.size, chunk):
        size = min(chunk, variation.size - start)
        first, length = (start + reach, size) if diamond else (start, size + 2 * reach)
        upper, lower = high[first:], low[first:]
        for turn in range(steps.size):
            step = steps[turn]
            next_upper, next_lower = scratch[turn % 2], scratch[2 + turn % 2]
            if diamond:  # every arm starts from the input, where a box widens the last pass's result
                _highest(upper, high[first - step :], high[first + step :], length, next_upper)
                _lowest(lower, low[first - step :], low[first + step :], length, next_lower)
            else:
                length -= 2 * step
                _highest(upper, upper[step:], upper[2 * step :], length, next_upper)
                _lowest(lower, lower[step:], lower[2 * step :], length, next_lower)
            upper, lower = next_upper, next_lower
        kept_high, kept_low, out = wider_high[start:], wider_low[start:], variation[start:]
        for i in range(size):
            kept_high[i], kept_low[i], out[i] = upper[i], lower[i], upper[i] - lower[i]


@kernel
def _highest(a: Array, b: Array, c: Array, length: int, out: Array) -> None:
    for i in range(length):
        value = a[i] if a[i] > b[i] else b[i]
        out[i] = value if value > c[i] else c[i]


@kernel
def _lowest(a: Array, b: Array, c: Array, length: int, out: Array) -> None:
    for i in range(length):
        value = a[i] if a[i] < b[i] else b[i]
        out[i] = value if value < c[i] else c[i]
