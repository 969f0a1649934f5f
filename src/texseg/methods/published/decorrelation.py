"""A metric in which features that rise and fall together within a texture count once."""

import numpy as np

from texseg.arrays import Array

Probes = tuple[Array, Array]  # points and offsets

_RIDGE = 0.2
_LEAST_SPREAD = 0.1  # of the typical one, so that nearly constant entries do not blow the metric up
_POINTS = 4096
_MOST_ENTRIES = 1024  # the cost is cubic, and the points are too few to estimate more correlations


def decorrelation(raw: Array, smoothed: Array) -> Array | None:
    """A matrix that decorrelates the vectors' departures from their local means, where there is one.

    Each entry keeps its own spread, so the weights that features give their entries still count.
    """
    stride = max(1, raw.shape[1] // _POINTS)
    departures = raw[:, ::stride] - smoothed[:, ::stride]
    if not 1 < len(raw) <= _MOST_ENTRIES or not departures.any():
        return None
    covariance = (departures @ departures.T).astype(float)
    variances = covariance.diagonal()
    spread = np.sqrt(np.maximum(variances, _LEAST_SPREAD**2 * variances.mean()))
    correlation = covariance / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1)
    values, axes = np.linalg.eigh(correlation)
    return (spread[:, None] * (axes / np.sqrt(values + _RIDGE)) @ axes.T / spread).astype(np.float32)


def probes_for(centres: Array, transform: Array) -> Probes:
    """Points and offsets such that ``|x - point|² + offset`` ranks centres as ``|transform (x - centre)|²``.

    The two differ by a term that is the same for every centre, so no pixel need be transformed.
    """
    middle = centres.mean(axis=0)
    mapped = (centres - middle) @ transform.T
    pulled = mapped @ transform
    return middle + pulled, np.square(mapped).sum(axis=1) - np.square(pulled).sum(axis=1)
