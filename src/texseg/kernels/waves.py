"""Magnitudes of complex separable filters, a row at a time, so that their terms stay in the cache."""

from collections.abc import Sequence

import numpy as np

from texseg.arrays import Array, Shape, kernel_array
from texseg.kernels.jit import kernel
from texseg.kernels.separable import filter_run, planes_of, thin_out


def fill_magnitudes(terms: Array, taps: Sequence[Array], strides: Shape, margins: Shape, out: Array) -> None:
    """Filter the last two axes of each of ``terms`` with each row of their ``taps``, and combine those.

    A wave has a cosine and then a sine, along one axis or two. Along two, ``out`` gets its mirror image too.
    """
    source, layout, shape = planes_of(terms, [each.shape[1] for each in taps], strides, margins)
    source, target = source.reshape(len(terms), -1, *source.shape[1:]), out.reshape(len(out), -1, *shape)
    if len(terms) * len(taps[0]) * len(taps[1]) != 2 * len(out) or source.shape[1] != target.shape[1]:
        raise ValueError("the magnitudes do not fit their array")  # the kernel checks no bounds
    _magnitudes(source, layout, kernel_array(taps[0]), kernel_array(taps[1]), target)


@kernel
def _magnitudes(source: Array, layout: Array, down: Array, across: Array, out: Array) -> None:
    (terms, planes, height, width), (waves, _, rows, columns) = source.shape, out.shape
    top, left, row_stride, stride, one = layout[0], layout[1], layout[2], layout[3], np.int64(1)
    values, target, run = source.reshape(-1), out.reshape(-1), (columns - 1) * stride + 1
    line, full, origin = np.empty(width, np.float32), np.empty(width, np.float32), np.int64(0)
    parts = np.zeros((4, width), np.float32)  # cos·cos, cos·sin, sin·cos and sin·sin; or cos, sin, 0 and 0
    for plane in range(planes):
        for row in range(rows):
            part = 0
            for term in range(terms):
                start = ((term * planes + plane) * height + top + row * row_stride) * width + left
                for first in range(len(down)):
                    filter_run(values, start, width, down[first], line, origin, run + across.shape[1] - 1)
                    for second in range(len(across)):
                        filter_run(line, origin, one, across[second], parts[part], origin, run)
                        part += 1
            for wave in range(waves):
                sign = np.float32(1 - 2 * wave)
                for i in range(run):
                    real, imaginary = parts[0, i] - sign * parts[3, i], parts[2, i] + sign * parts[1, i]
                    full[i] = np.sqrt(real * real + imaginary * imaginary)
                thin_out(full, stride, target, ((wave * planes + plane) * rows + row) * columns, columns)
