"""Filters along one axis, from which the separable filters of any dimension are made.

A kernel sees any array as ``(before, axis, after)``. Every filter is "valid": it pads nothing, and its
output is shorter than its input by the filter's length less one.
"""

import math
from collections.abc import Sequence

import numpy as np

from texseg.arrays import Array, Shape, kernel_array
from texseg.kernels.jit import inlined, kernel
from texseg.kernels.lanes import load, spread, store

# Up to this window, adding every sample in vectors beats a running sum along the last axis.
_SHORT_WINDOW = 24


def correlate_axis(values: Array, taps: Array, axis: int, stride: int = 1, dilation: int = 1) -> Array:
    """``out[i] = sum(taps[k] * values[i * stride + k * dilation])`` along ``axis``, as float32."""
    source, out, shape = _prepare(values, (len(taps) - 1) * dilation + 1, axis, stride)
    _correlate(source, np.array(taps, np.float32), stride, dilation, out)
    return out.reshape(shape)


def correlate_planes(values: Array, taps: Sequence[Array], strides: Shape, margins: Shape) -> Array:
    """The same along each of the last two axes, leaving out ``margins`` samples at both their ends."""
    source, layout, shape = planes_of(values, [len(each) for each in taps], strides, margins)
    out = np.empty((len(source), *shape), np.float32)
    _correlate_planes(source, layout, np.array(taps[0], np.float32), np.array(taps[1], np.float32), out)
    return out.reshape(*values.shape[:-2], *shape)


def planes_of(
    values: Array, lengths: Sequence[int], strides: Shape, margins: Shape
) -> tuple[Array, Array, Shape]:
    """The input as ``(planes, rows, columns)``, its margins and strides, and a filtered plane's shape."""
    axes = zip(values.shape[-2:], lengths, strides, margins, strict=True)
    shape = tuple(_kept(size - 2 * margin, length, stride) for size, length, stride, margin in axes)
    return kernel_array(values).reshape(-1, *values.shape[-2:]), np.array([*margins, *strides]), shape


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
    before, after = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    source = kernel_array(values).reshape(before, shape[axis], after)
    shape[axis] = _kept(shape[axis], length, stride)
    return source, np.empty((before, shape[axis], after), np.float32), shape


def _kept(size: int, length: int, stride: int) -> int:
    if not 0 < length <= size:  # the kernels check no bounds
        raise ValueError(f"a filter of length {length} does not fit an axis of length {size}")
    return (size - length) // stride + 1


@inlined
def weighted_sums(source: Array, start: int, step: int, taps: Array, out: Array, to: int, lanes: int) -> None:
    """``out[to + i] = sum(taps[k] * source[start + i + k * step])`` for each ``i < lanes``."""
    total = spread(0, lanes)
    for k in range(len(taps)):
        total += load(source, start + k * step, lanes) * taps[k]
    store(out, to, total)


@kernel
def filter_run(source: Array, start: int, step: int, taps: Array, out: Array, to: int, run: int) -> None:
    """The same for any number, on flat arrays. The last block of a run overlaps the one before."""
    if run >= 64:
        for done in range(0, run, 64):
            at = min(done, run - 64)
            weighted_sums(source, start + at, step, taps, out, to + at, 64)
    elif run >= 16:
        for done in range(0, run, 16):
            at = min(done, run - 16)
            weighted_sums(source, start + at, step, taps, out, to + at, 16)
    else:
        for at in range(run):
            weighted_sums(source, start + at, step, taps, out, to + at, 1)


@inlined
def thin_out(line: Array, stride: int, out: Array, to: int, count: int) -> None:
    """Along the last axis it is faster to filter every sample, in vectors, and then to drop some."""
    for i in range(count):
        out[np.uint64(to + i)] = line[np.uint64(i * stride)]


@kernel
def _correlate(source: Array, taps: Array, stride: int, dilation: int, out: Array) -> None:
    (before, length, after), kept = source.shape, out.shape[1]
    values, target = source.reshape(-1), out.reshape(-1)
    # Without a stride, all of one ``before`` is a single run of adjacent outputs.
    runs, run = (1, kept * after) if stride == 1 else (kept, after)
    for b in range(before):
        for r in range(runs):
            start = (b * length + r * stride) * after
            filter_run(values, start, after * dilation, taps, target, (b * runs + r) * run, run)


@kernel
def _correlate_planes(source: Array, layout: Array, down: Array, across: Array, out: Array) -> None:
    """Both axes a row at a time, which stays in the cache. ``layout`` is as ``planes_of`` gives it."""
    (_, height, width), (planes, rows, columns) = source.shape, out.shape
    top, left, row_stride, stride, one = layout[0], layout[1], layout[2], layout[3], np.int64(1)
    values, target, run = source.reshape(-1), out.reshape(-1), (columns - 1) * stride + 1
    line, full, origin = np.empty(width, np.float32), np.empty(width, np.float32), np.int64(0)
    for plane in range(planes):
        for row in range(rows):
            start = (plane * height + top + row * row_stride) * width + left
            to = (plane * rows + row) * columns
            filter_run(values, start, width, down, line, origin, run + len(across) - 1)
            if stride == 1:
                filter_run(line, origin, one, across, target, to, run)
            else:
                filter_run(line, origin, one, across, full, origin, run)
                thin_out(full, stride, target, to, columns)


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
