"""Filters along one axis, from which the separable filters of any dimension are made.

A kernel sees any array as ``(before, axis, after)``. Every filter is "valid": it pads nothing, and its
output is shorter than its input by the filter's length less one.
"""

import math
from collections.abc import Sequence

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import inlined, kernel
from texseg.kernels.lanes import load, spread, store

# Up to this window, adding every sample in vectors beats a running sum along the last axis.
_SHORT_WINDOW = 24


def correlate_axis(values: Array, taps: Array, axis: int, stride: int = 1, dilation: int = 1) -> Array:
    """``out[i] = sum(taps[k] * values[i * stride + k * dilation])`` along ``axis``, as float32."""
    source, out, shape = _prepare(values, (len(taps) - 1) * dilation + 1, axis, stride)
    _correlate(source, np.array(taps, np.float32), stride, dilation, out)
    return out.reshape(shape)


def box_mean(values: Array, window: Sequence[int]) -> Array:
    """The mean over a ``window`` on the last ``len(window)`` axes, at a cost that does not grow with it."""
    for axis in range(-len(window), 0):
        size = window[axis]
        if size <= (_SHORT_WINDOW if axis == -1 else _SHORT_WINDOW // 3):
            values = correlate_axis(values, np.full(size, 1 / size), axis)
        else:
            source, out, shape = _prepare(values, size, axis, 1)
            _running_mean(source, size, np.empty(source.shape[2]), out)
            values = out.reshape(shape)
    return values


def _prepare(values: Array, length: int, axis: int, stride: int) -> tuple[Array, Array, list[int]]:
    """The input and an output as ``(before, axis, after)``, and the output's real shape."""
    shape = list(values.shape)
    axis %= len(shape)
    if not 0 < length <= shape[axis]:  # the kernels check no bounds
        raise ValueError(f"a filter of length {length} does not fit an axis of length {shape[axis]}")
    before, after = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    source = np.require(values, np.float32, ["C", "W"]).reshape(before, shape[axis], after)
    shape[axis] = (shape[axis] - length) // stride + 1
    return source, np.empty((before, shape[axis], after), np.float32), shape


@inlined
def weighted_sums(source: Array, start: int, step: int, taps: Array, out: Array, to: int, lanes: int) -> None:
    """``out[to + i] = sum(taps[k] * source[start + i + k * step])`` for each ``i < lanes``."""
    total = spread(0, lanes)
    for k in range(len(taps)):
        total += load(source, start + k * step, lanes) * taps[k]
    store(out, to, total)


@kernel
def _correlate(source: Array, taps: Array, stride: int, dilation: int, out: Array) -> None:
    before, length, after = source.shape
    step = after * dilation
    kept = out.shape[1]
    # Without a stride, all of one ``before`` is a single run of adjacent outputs.
    runs, run = (1, kept * after) if stride == 1 else (kept, after)
    # Along the last axis it is faster to filter every sample, in vectors, and then to drop some.
    thin = stride > 1 and after == 1
    if thin:
        runs, run = 1, (kept - 1) * stride + 1
    target = np.empty((1, run, 1), np.float32) if thin else out
    for b in range(before):
        for r in range(runs):
            start = (b * length + r * stride) * after
            to = 0 if thin else (b * runs + r) * run
            done = 0
            while run - done >= 64:
                weighted_sums(source, start + done, step, taps, target, to + done, 64)
                done += 64
            if run >= 64 and done < run:  # the last block overlaps the one before
                weighted_sums(source, start + run - 64, step, taps, target, to + run - 64, 64)
                done = run
            while run - done >= 8:
                weighted_sums(source, start + done, step, taps, target, to + done, 8)
                done += 8
            while done < run:
                weighted_sums(source, start + done, step, taps, target, to + done, 1)
                done += 1
        if thin:
            for i in range(kept):
                out[b, i, 0] = target[0, np.uint64(i * stride), 0]


@kernel
def _running_mean(source: Array, size: int, totals: Array, out: Array) -> None:
    """The sums are float64, so that a line's far end does not depend on where the line began."""
    before, kept, after = out.shape
    share = 1.0 / size
    for b in range(before):
        if after == 1:
            total = 0.0
            for i in range(size - 1):
                total += source[b, i, 0]
            leaving = 0.0
            for i in range(kept):
                total += source[b, np.uint64(i + size - 1), 0] - leaving
                leaving = np.float64(source[b, i, 0])
                out[b, i, 0] = total * share
            continue
        for a in range(after):
            totals[a] = 0.0
        for i in range(size - 1):
            for a in range(after):
                totals[a] += source[b, i, a]
        for i in range(kept):
            for a in range(after):
                total = totals[a] + source[b, i + size - 1, a]
                totals[a] = total - source[b, i, a]
                out[b, i, a] = total * share
