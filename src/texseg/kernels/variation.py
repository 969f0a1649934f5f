"""The variation method's weighted sum of logs, in one sweep down the first axis.

A slab is a row of an image or a flattened slice of a volume. Each ε keeps only its last few slabs, in rings
that stay in the cache. Steps along the other axes are steps in the flat slab, so what runs off the end of a
row is meaningless, and is cropped at the end.

The sweep has two other files' helpers compiled into it. After editing those, touch this file, or Numba's
cache keeps the old ones.
"""

import math

import numpy as np

from texseg.arrays import Array, Shape, kernel_array
from texseg.kernels.jit import kernel
from texseg.kernels.logarithm import add_log_flat
from texseg.kernels.separable import weighted_sums

_BLOCK = 64  # loops run on to a multiple of this, so that they have no slow, scalar ends


def log_variations(
    surface: Array, growth: Shape, window: Shape, weights: Array, floors: Array, base: float, diamond: bool
) -> Array:
    """``base + sum(weights * ln(E + floors))`` over ε = 1, 2, ..., wherever the largest ε's window fits.

    E is the mean over ``window`` of the highest less the lowest value within ε times ``growth`` pixels:
    in a box, or a ``diamond``.
    """
    count = len(weights)
    shape = [n - 2 * count * g - w + 1 for n, g, w in zip(surface.shape, growth, window, strict=True)]
    if min(shape) < 1:  # the kernel checks no bounds
        raise ValueError(f"the window does not fit a surface of shape {surface.shape}")
    slabs = kernel_array(surface).reshape(len(surface), -1)
    strides = np.array([math.prod(surface.shape[axis + 1 :]) for axis in range(1, surface.ndim)])
    # Each pass takes in the values one step before and after, along one axis.
    steps = strides * growth[1:] if diamond else np.repeat(strides, growth[1:])
    pitch = _BLOCK * (slabs.shape[1] // _BLOCK + 3)
    rings = np.zeros((2 * (count + 1) * (2 * growth[0] + 1) + 4) * pitch + 16, np.float32)
    rings = rings[-rings.ctypes.data % 64 // 4 :]  # so that no store straddles two cache lines
    history, totals = np.zeros((count, window[0], pitch), np.float32), np.zeros((count, pitch))
    area = math.prod(window)  # the kernel takes sums, not means
    terms = np.array([weights, np.multiply(floors, area)], np.float32)
    out = np.full((shape[0], slabs.shape[1]), base - math.log(area) * np.sum(weights), np.float32)
    sides = np.array([strides, window[1:]])
    ones = np.ones(max(window), np.float32)
    _sweep(slabs, growth[0], steps, diamond, sides, ones, terms, rings, history, totals, out)
    return out.reshape(-1, *surface.shape[1:])[tuple(map(slice, shape))]


@kernel
def _sweep(
    slabs: Array,
    rise: int,
    steps: Array,
    diamond: bool,
    sides: Array,
    ones: Array,
    terms: Array,
    rings: Array,
    history: Array,
    totals: Array,
    out: Array,
) -> None:
    """A place in ``rings`` holds a slab's highs and then its negated lows, so that one maximum grows both.

    Each ε from 0 has ``2 * rise + 1`` places, and the last two are scratch.
    """
    count, depth, pitch = history.shape
    size, span, place = slabs.shape[1], 2 * rise + 1, 2 * pitch
    scratch = (count + 1) * span * place
    either = 2 * scratch + place  # less one scratch place, this is the other
    reach = 0
    for step in steps:
        reach += step
    for y in range(len(slabs)):
        _load(slabs[y], rings, y % span * place, pitch)
        for level in range(count):
            first = y - 2 * rise * (level + 1)  # the slab of this ε that can now be finished
            if first < 0:
                break
            ring, kept = level * span * place, ((level + 1) * span + first % span) * place
            length = pitch + size - 2 * reach * level
            middle = ring + (first + rise) % span * place + reach
            turns = len(steps) + (1 if diamond else rise)
            here, spare = middle if diamond else ring + first % span * place, scratch
            for turn in range(turns):
                along = turn - turns + len(steps)  # which step, once the first axis is done
                if diamond and along < 0:
                    one = ring + first % span * place + reach
                    other = ring + (first + 2 * rise) % span * place + reach
                    length -= 2 * reach
                elif diamond:  # every arm starts from the input, where a box widens the last pass's result
                    one, other = middle - steps[along], middle + steps[along]
                elif along < 0:
                    one = ring + (first + 2 * turn + 1) % span * place
                    other = ring + (first + 2 * turn + 2) % span * place
                else:
                    one, other = here + steps[along], here + 2 * steps[along]
                    length -= 2 * steps[along]
                to = kept if turn == turns - 1 else spare
                _highest(rings, here, one, other, to, length)
                here, spare = to, either - spare

            later = count - 1 - level  # a smaller ε starts further in, so that all share their centres
            row = first - later * rise
            if not 0 <= row < len(out) + depth - 1:
                continue
            length = size - 2 * reach * count
            here = scratch
            _slide(rings, kept + later * reach, here, history[level, row % depth], totals[level], length)
            if row < depth - 1:
                continue
            for axis in range(sides.shape[1]):
                step, taps = sides[0, axis], ones[: sides[1, axis]]
                length -= step * (len(taps) - 1)
                for i in range(0, length, _BLOCK):
                    weighted_sums(rings, here + i, step, taps, rings, either - here + i, _BLOCK)
                here = either - here
            add_log_flat(out[row - depth + 1], terms[0, level], rings[here:], terms[1, level])


@kernel
def _load(slab: Array, rings: Array, to: int, pitch: int) -> None:
    highs, lows = rings[to:], rings[to + pitch :]
    for i in range(len(slab)):
        highs[i], lows[i] = slab[i], -slab[i]


@kernel
def _highest(rings: Array, here: int, one: int, other: int, to: int, length: int) -> None:
    a, b, c, out = rings[here:], rings[one:], rings[other:], rings[to:]
    for i in range((length + _BLOCK - 1) // _BLOCK * _BLOCK):
        value = a[i] if a[i] > b[i] else b[i]
        out[i] = value if value > c[i] else c[i]


@kernel
def _slide(rings: Array, here: int, to: int, oldest: Array, totals: Array, length: int) -> None:
    """Move the window on by a slab. In float64, its far end does not depend on where it began."""
    highs, lows, out = rings[here:], rings[here + len(totals) :], rings[to:]
    for i in range((length + _BLOCK - 1) // _BLOCK * _BLOCK):
        variation = highs[i] + lows[i]
        total = totals[i] + (np.float64(variation) - np.float64(oldest[i]))
        oldest[i], totals[i], out[i] = variation, total, total
