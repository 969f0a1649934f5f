import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from texseg.kernels.logarithm import log
from texseg.kernels.separable import box_mean, correlate_axis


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
