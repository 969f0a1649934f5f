"""Distances in which a texture's own variation counts for little."""

import numpy as np

from texseg.arrays import Array, kernel_array
from texseg.methods.adaptive.graph import MOST_LAG, Graph

_ALIKE = 0.7  # the share of pairs that are taken to lie within one texture
_DIRECTIONS = 16
_LAG, _RIDGE = 5.5, 0.4  # the lag is in nodes, among regions as large as a mosaic's
_PAIRS = 4000
_FAR_LAGS = (3, 4, 6)
_LEAST_SIZE, _MOST_SIZE = 0.36, 1.45
_MOSAIC_LASTING = 0.55  # the share of the near nodes' likeness that lasts in a mosaic
_BEYOND_GRAIN = 0.75  # the weight of that share when it is taken from farther off
_NOISE = 0.02  # of the variance, in a covariance
_ROUNDING = 1e-5  # of the total variance: the least within a class, even if that is flat


def least_variance(total: Array) -> float:
    return _ROUNDING * float(np.trace(total)) + 1e-12


def whitening(within: Array, total: Array, ridge: float) -> Array:
    """The matrix that gives rows with covariance ``within``, plus ``ridge`` times its mean, variance 1."""
    floor = ridge * np.trace(within) / len(within) + least_variance(total)
    return np.linalg.inv(np.linalg.cholesky(within + floor * np.eye(len(within)))).T


def discriminants(means: Array, shares: Array, total: Array, ridge: float) -> Array:
    """``(entries, classes - 1)``: Fisher's linear discriminants, with unit spread within the classes.

    The classes' ``means`` are less the mean of all, about which ``total`` is the covariance.
    """
    means = means.astype(float)
    whiten = whitening(total - (means.T * shares) @ means, total, ridge)
    basis = np.linalg.qr(((means[1:] - means[0]) @ whiten).T)[0]
    return (whiten @ basis).astype(np.float32)


def projected(graph: Graph, size: float) -> Array:
    """The nodes along the directions in which the image varies most, relative to its textures' own variation.

    That is estimated from pairs of nodes as far apart as regions of this ``size`` allow, without those so
    unlike that they may span a boundary.
    """
    vectors, total = graph.vectors, graph.covariance
    first, second = graph.pairs(min(max(1, round(_LAG * size)), MOST_LAG))
    if len(first) < len(graph) / 4:  # the image is hardly wider than the lag
        first, second = graph.pairs(1)
    within = total
    if len(first):
        skip = 1 + len(first) // _PAIRS
        differences = vectors.take(first[::skip], axis=0) - vectors.take(second[::skip], axis=0)
        squares = np.einsum("ij,ij->i", differences, differences)
        alike = differences[squares <= np.sort(squares)[int(_ALIKE * len(squares))]]
        within = (alike.T @ alike).astype(float) / (2 * len(alike))
    whiten = whitening(within, total, _RIDGE)
    directions = np.linalg.eigh(whiten.T @ total @ whiten)[1][:, ::-1][:, :_DIRECTIONS]
    return vectors @ (whiten @ directions).astype(np.float32)


def region_size(graph: Graph, values: Array) -> float:
    """About 1 for regions as large as a mosaic's, and down to 0.35 for thin or small ones.

    It is the share of the likeness of near nodes that is left at thrice their distance. A coarse grain makes
    near nodes alike too, so the same is tried from farther off, where only the regions are left.
    """
    near = _covariance(graph, values, 2)
    if near <= 0:
        return _LEAST_SIZE
    noise = _NOISE * float(np.vdot(values, values)) / len(values)
    beyond_grain = (
        _BEYOND_GRAIN * _covariance(graph, values, 8) / (max(_covariance(graph, values, 4), 0) + noise)
    )
    # The least, since regions that recur evenly are alike again at their period.
    lasting = min(_covariance(graph, values, lag) for lag in _FAR_LAGS) / near
    return float(
        np.clip(max(lasting, min(beyond_grain, 2 * lasting)) / _MOSAIC_LASTING, _LEAST_SIZE, _MOST_SIZE)
    )


def steadiness(graph: Graph, values: Array) -> float:
    """The share of the variance that nodes two apart, whose features hardly overlap, have in common."""
    return _covariance(graph, values, 2) * len(values) / (float(np.vdot(values, values)) + 1e-12)


def unevenness(graph: Graph) -> float:
    """The share of the variance that lasts over several nodes, which is about 0 in a uniform texture."""
    lasting = np.mean([_covariance(graph, graph.vectors, lag) for lag in _FAR_LAGS])
    return float(lasting / (graph.covariance.trace() + 1e-12))


def _covariance(graph: Graph, values: Array, lag: int) -> float:
    from texseg.kernels.tallies import paired_products

    pairs = graph.pairs(lag)
    return paired_products(values, pairs, 1 + pairs.shape[1] // _PAIRS)


def class_sums(values: Array, labels: Array, count: int) -> Array:
    """The sum of the rows with each label."""
    from texseg.kernels.tallies import add_rows

    sums = np.zeros((count, values.shape[1]))
    add_rows(kernel_array(values), labels.astype(np.intp, copy=False), sums)
    return sums
