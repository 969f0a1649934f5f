"""The highest and lowest values in a growing box."""

import math
from collections.abc import Iterator

import numpy as np

from texseg.arrays import Array, Shape
from texseg.kernels.jit import kernel

_CHUNK = 4096  # values that go through all of a round's passes together, and so stay in the cache


def variations(surface: Array, growth: Shape, count: int) -> Iterator[Array]:
    """Yield the highest less the lowest value within 1..``count`` times ``growth``, in one reused array.

    Index 0 of every axis is the first pixel whose largest box fits. The loops run over the flattened
    array, so the last ``2 * count * growth`` entries of every axis but the first are finite but
    meaningless, and the caller crops them.
    """
    surface = np.require(surface, np.float32, ["C", "W"])
    strides = [math.prod(surface.shape[axis + 1 :]) for axis in range(surface.ndim)]
    steps = np.repeat(strides, growth)  # each pass widens the box by one pixel on one axis
    reach = int(steps.sum())
    inner_reach = reach - int(steps[0])
    chunk = max(_CHUNK, 8 * inner_reach)
    scratch = np.empty((4, chunk + 2 * inner_reach), np.float32)
    shape = (len(surface) - 2 * count * growth[0], *surface.shape[1:])
    high = low = surface.reshape(-1)
    wider_high, wider_low, variation = np.empty((3, surface.size + count * reach), np.float32)
    variation[surface.size - 2 * count * reach :] = 0
    for done in range(1, count + 1):
        _grow(
            high,
            low,
            steps,
            chunk,
            scratch,
            wider_high,
            wider_low,
            variation[: surface.size - 2 * done * reach],
        )
        high, low = wider_high, wider_low
        start = (count - done) * reach
        yield variation[start : start + math.prod(shape)].reshape(shape)


@kernel
def _grow(
    high: Array,
    low: Array,
    steps: Array,
    chunk: int,
    scratch: Array,
    wider_high: Array,
    wider_low: Array,
    variation: Array,
) -> None:
    """The outputs may be the inputs: a chunk reads only from its own start onwards, before it writes."""
    reach = 0
    for step in steps:
        reach += step
    for start in range(0, variation.size, chunk):
        size = min(chunk, variation.size - start)
        upper, lower, length = high[start:], low[start:], size + 2 * reach
        for turn in range(steps.size):
            length -= 2 * steps[turn]
            next_upper, next_lower = scratch[turn % 2], scratch[2 + turn % 2]
            _widen(upper, lower, steps[turn], length, next_upper, next_lower)
            upper, lower = next_upper, next_lower
        kept_high, kept_low, out = wider_high[start:], wider_low[start:], variation[start:]
        for i in range(size):
            kept_high[i], kept_low[i], out[i] = upper[i], lower[i], upper[i] - lower[i]


@kernel
def _widen(high: Array, low: Array, step: int, length: int, wider_high: Array, wider_low: Array) -> None:
    middle, far = high[step:], high[2 * step :]
    for i in range(length):
        value = high[i] if high[i] > middle[i] else middle[i]
        wider_high[i] = value if value > far[i] else far[i]
    middle, far = low[step:], low[2 * step :]
    for i in range(length):
        value = low[i] if low[i] < middle[i] else middle[i]
        wider_low[i] = value if value < far[i] else far[i]
