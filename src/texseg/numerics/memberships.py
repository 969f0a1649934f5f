"""The memberships of fuzzy c-means."""

import numpy as np

from texseg.arrays import Array

_TINY = np.float32(1e-30)


def memberships(distances: Array, fuzziness: float) -> Array:
    """Shares that sum to 1 along the first axis, from squared distances."""
    return shares_and_least(distances.copy(), fuzziness)[0]


def shares_and_least(distances: Array, fuzziness: float) -> tuple[Array, Array]:
    """The memberships, written over the distances, and the least distances.

    They are powers of ratios to the least distance, which cannot overflow however near to 1 q is.
    """
    distances += _TINY
    least = distances.min(axis=0)
    shares = power_in_place(np.divide(least, distances, out=distances), 1 / (fuzziness - 1))
    shares *= 1 / shares.sum(axis=0)
    return shares, least


def power_in_place(shares: Array, exponent: float) -> Array:
    """Raise values in 0..1 to a power in place, and keep them above 0, so that no class loses all weight."""
    if exponent == 1:
        return shares
    if exponent == 2:
        shares += _TINY**0.5  # far quicker than a maximum, and lost in any share that matters
        return np.square(shares, out=shares)
    np.maximum(shares, _TINY ** min(1 / exponent, 1), out=shares)
    np.log(shares, out=shares)  # NumPy vectorises log and exp, but not power
    shares *= exponent
    return np.exp(shares, out=shares)
