import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from texseg.arrays import trim
from texseg.kernels.logarithm import log
from texseg.kernels.separable import box_mean, correlate_axis, correlate_planes
from texseg.kernels.waves import fill_magnitudes


def noise(shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize("shape", [(7,), (200,), (9, 13), (70, 131), (11, 8, 75), (2, 7, 9, 7)])
@pytest.mark.parametrize("stride", [1, 2, 3])
@pytest.mark.parametrize("length", [1, 2, 7])
def test_correlation_along_each_axis(shape, stride, length):
    values, taps = noise(shape), noise(length) - 0.5
    for axis in np.flatnonzero(np.array(shape) >= length):
        full = sliding_window_view(values, length, axis) @ taps
        expected = full.take(range(0, full.shape[axis], stride), axis)
        np.testing.assert_allclose(correlate_axis(values, taps, axis, stride), expected, atol=1e-6)


def plainly_filtered(values, taps, strides, margins):
    inner = trim(values, margins)
    full = sliding_window_view(inner, (len(taps[0]), len(taps[1])), (-2, -1)) @ taps[1] @ taps[0]
    return full[..., :: strides[0], :: strides[1]]


planes = pytest.mark.parametrize("shape", [(9, 13), (3, 12, 40), (2, 2, 21, 150)])
layouts = pytest.mark.parametrize(
    ("strides", "margins"), [((1, 1), (0, 0)), ((2, 2), (1, 3)), ((1, 4), (2, 0))]
)


@planes
@layouts
def test_correlation_of_planes(shape, strides, margins):
    values, taps = noise(shape), (noise(4) - 0.5, noise(5))
    expected = plainly_filtered(values, taps, strides, margins)
    np.testing.assert_allclose(correlate_planes(values, taps, strides, margins), expected, atol=1e-6)


@planes
@layouts
@pytest.mark.parametrize("waving", [(0, 0, 1), (0, 1, 0), (1, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)])
def test_magnitudes_are_those_of_complex_filters(shape, strides, margins, waving):
    rng = np.random.default_rng(0)
    parts = [
        rng.normal(size=(1 + waves, *size)) for waves, size in zip(waving, (shape, [4], [5]), strict=True)
    ]
    values, *taps = factors = [part[0] + 1j * part[1] if len(part) > 1 else part[0] for part in parts]
    expected = [plainly_filtered(values, taps, strides, margins)]
    if sum(waving) == 2:
        values, *taps = (f.conj() if axis == waving.index(1) else f for axis, f in enumerate(factors))
        expected.append(plainly_filtered(values, taps, strides, margins))
    out = np.empty(np.shape(expected), np.float32)
    fill_magnitudes(parts[0], parts[1:], strides, margins, out)
    np.testing.assert_allclose(out, np.abs(expected), atol=1e-4)


@pytest.mark.parametrize("window", [(1, 1), (3, 4), (9, 25), (40, 70), (2, 11, 33)])
def test_box_mean(window):
    values = noise((3, 40, 90))
    axes = tuple(range(-len(window), 0))
    expected = sliding_window_view(values, window, axes).mean(axes, dtype=float)
    np.testing.assert_allclose(box_mean(values, window), expected, atol=1e-6)


def test_a_filter_longer_than_its_axis_is_refused():
    with pytest.raises(ValueError, match="does not fit"):
        correlate_axis(noise((4, 9)), np.ones(5), 0)


def test_log_over_the_range_of_float32():
    values = np.geomspace(1e-30, 1e30, 10_001, dtype=np.float32)
    np.testing.assert_allclose(log(values.copy()), np.log(values.astype(float)), rtol=2e-7, atol=2e-7)
    np.testing.assert_allclose(log(np.zeros(3), offset=0.5), np.log(0.5), atol=1e-6)
