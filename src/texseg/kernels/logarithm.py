"""A float32 logarithm made of arithmetic alone, so that loops over it vectorise."""

import numpy as np

from texseg.arrays import Array, kernel_array
from texseg.kernels.jit import kernel

_SQRT_HALF_BITS = 0x3F3504F3
_MANTISSA_BITS = 23
_LN_2 = 0.6931471805599453


def log(values: Array, offset: float = 0.0) -> Array:
    """``ln(values + offset)`` to about 1e-6, for positive sums. Overwrites a float32, C-order input."""
    values = kernel_array(values)
    _log_in_place(values.reshape(-1), np.float32(offset))
    return values


@kernel
def _log(x: np.float32) -> np.float32:
    # x = m 2^e with m in [√½, √2), and ln m = 2 atanh((m - 1) / (m + 1)), whose series is short there.
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS)
    mantissa = np.int32(bits - (exponent << _MANTISSA_BITS)).view(np.float32)
    z = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    square = z * z
    series = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(2 / 7))
    return np.float32(exponent) * np.float32(_LN_2) + z * (np.float32(2) + square * series)


@kernel
def _log_in_place(values: Array, offset: np.float32) -> None:
    for i in range(values.size):
        values[i] = _log(values[i] + offset)


@kernel
def add_log_flat(total: Array, weight: np.float32, values: Array, offset: np.float32) -> None:
    for i in range(total.size):
        total[i] += weight * _log(values[i] + offset)
