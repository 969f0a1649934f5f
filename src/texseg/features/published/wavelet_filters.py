"""The analysis filters of Chen and Frey's three pairs, and of PyWavelets' wavelets."""

from collections.abc import Callable

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError

# Every pair of the paper multiplies to this polynomial times (1 + z)^8, which gives full-precision taps.
_COFACTOR = (-5, 40, -131, 208, -131, 40, -5)
# For h0: how many of the eight roots at -1 it takes, and which of the cofactor's. f0 takes the rest.
_PAIRS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "o1": (4, lambda roots: np.abs(roots) < 1),
    "bio1": (3, np.isreal),
    "bio2": (6, np.isreal),
}


def analysis_filters(name: str) -> tuple[Array, Array]:
    """The low-pass and the high-pass taps to convolve with. The low-pass ones sum to √2."""
    if name in _PAIRS:
        # Either filter of a pair can be the low-pass one. The longer is smoother, and passes less noise.
        low, other = sorted(filter_pair(name), key=len, reverse=True)
        return low, other * (-1) ** np.arange(len(other))
    import pywt

    if name not in pywt.wavelist(kind="discrete"):
        raise TexsegError(
            f"unknown wavelet {name!r}: use o1, bio1, bio2 or a discrete PyWavelets name such as db4 or haar"
        )
    wavelet = pywt.Wavelet(name)
    return np.trim_zeros(np.array(wavelet.dec_lo)), np.trim_zeros(np.array(wavelet.dec_hi))


def filter_pair(name: str) -> tuple[Array, Array]:
    """``h0`` and ``f0`` of the paper's Table 1, each scaled to sum to √2."""
    n_zeros, takes = _PAIRS[name]
    roots = np.roots(_COFACTOR)
    h0 = np.poly([-1] * n_zeros + [*roots[takes(roots)]]).real
    f0 = np.poly([-1] * (8 - n_zeros) + [*roots[~takes(roots)]]).real
    return h0 * np.sqrt(2) / h0.sum(), f0 * np.sqrt(2) / f0.sum()
