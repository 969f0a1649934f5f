"""Smooth shading: a polynomial gain over an image, and its robust fit."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander

from texseg.arrays import Array, Region, Shape, exact_copy, median

_REWEIGHTINGS = 8
_ROUND = 0.4  # the least curvature of a vignette along one axis, over that along the other
_OUTLYING = 2.0  # times the median squared misfit, beyond which a pair is taken to span an edge


@dataclass(frozen=True)
class Shading:
    """The logarithm of the gain, as Legendre coefficients ``(degree + 1,) * ndim`` over ``shape``."""

    coefficients: Array
    shape: Shape
    limits: tuple[float, float]  # of the logarithm where it was measured; it is not extrapolated
    black: Array  # each channel's value that no gain changes
    unlit: tuple[int, ...] = ()  # channels that are left as they are

    @property
    def is_vignette(self) -> bool:
        """Whether a flat image's gain is a round dome about its middle."""
        least, most = sorted(-self.coefficients[(2, 0), (0, 2)])
        return bool(least > _ROUND * most > abs(self.coefficients[(1, 0, 1), (0, 1, 1)]).max() * _ROUND)

    def removed(self, values: Array, region: Region) -> Array:
        """``(channels, *region)`` values as they would be in even light."""
        loss = -self.coefficients.astype(np.float32)
        for span, length in zip(region, self.shape, strict=True):
            basis = _legendre(np.arange(span.start, span.stop), length, len(self.coefficients) - 1)
            loss = np.tensordot(loss, basis.astype(np.float32), (0, 1))
        even = exact_copy(values)
        black = self.black.astype(even.dtype).reshape(-1, *[1] * len(region))
        with np.errstate(over="ignore", invalid="ignore"):  # masked pixels may hold anything
            even -= black
            even *= np.exp(loss.clip(-self.limits[1], -self.limits[0], out=loss), out=loss)
            even += black
        even[list(self.unlit)] = values[list(self.unlit)]
        return even


@dataclass(frozen=True)
class GainFit:
    coefficients: Array
    field: Array  # the polynomial at the known points
    share: float  # of the robust loss that it explains beyond chance
    explained: float  # the share of the values' variance that it explains
    contrast_slope: float  # of the log of what it leaves, against it: 0 if the shading is a pure gain


def fit_log_gain(
    logs: Array, positions: Sequence[Array], shape: Shape, lags: Shape, degree: int
) -> GainFit | None:
    """Fit a polynomial to the differences between points ``lags`` apart on a lattice, leaving out edges.

    ``logs`` is NaN where unknown, and ``positions`` are the lattice's pixels along each axis.
    """
    orders, design = polynomials(positions, shape, degree)
    indices = np.arange(logs.size).reshape(logs.shape)
    lines = [np.moveaxis(indices, axis, 0) for axis in range(logs.ndim)]
    pairs = np.hstack(
        [[line[lag:].ravel(), line[:-lag].ravel()] for line, lag in zip(lines, lags, strict=True)]
    )
    known = np.isfinite(logs).ravel()
    first, second = pairs.compress(known[pairs[0]] & known[pairs[1]], axis=1)
    if len(first) < 10 * len(orders):
        return None
    table = np.ascontiguousarray(design.T, np.float32)
    terms = table.take(first, axis=1) - table.take(second, axis=1)
    changes = (logs.take(first) - logs.take(second)).astype(np.float32)
    coefficients, weights, rest = np.zeros((degree + 1,) * logs.ndim), np.zeros(len(orders)), changes
    for _ in range(_REWEIGHTINGS):  # Geman and McClure's estimator
        misfits = np.square(rest)
        scale = _OUTLYING * float(median(misfits)) + 1e-9
        weighted = terms * np.square(scale / (scale + misfits))
        weights = np.linalg.solve(weighted @ terms.T + 1e-6 * np.eye(len(orders)), weighted @ changes)
        rest = changes - weights.astype(np.float32) @ terms
    field = design @ weights
    before, after = (np.log1p(np.square(values) / scale).mean() for values in (changes, rest))
    coefficients[tuple(np.transpose(orders))] = weights
    coefficients.flat[0] = -field[known].mean()
    spreads = np.cov((field[first] + field[second]) / 2, np.log(np.square(rest) + scale / 10) / 2)
    share, slope = before - after - len(orders) / len(changes), spreads[0, 1] / (spreads[0, 0] + 1e-12)
    explained = 1 - np.var(logs.ravel()[known] - field[known]) / (np.nanvar(logs) + 1e-12)
    return GainFit(
        coefficients, field[known] - field[known].mean(), float(share), float(explained), float(slope)
    )


def polynomials(positions: Sequence[Array], shape: Shape, degree: int) -> tuple[list[Shape], Array]:
    """The orders of each product of Legendre polynomials but the constant, and their values on a lattice.

    Those are ``(points, products)``. ``positions`` are the lattice's pixels along each axis.
    """
    orders = [o for o in itertools.product(range(degree + 1), repeat=len(shape)) if 0 < sum(o) <= degree]
    values = np.ones((1, len(orders)))
    for at, length, powers in zip(positions, shape, np.transpose(orders), strict=True):
        values = (values[:, None] * _legendre(at, length, degree)[:, powers]).reshape(-1, len(orders))
    return orders, values


def _legendre(pixels: Array, length: int, degree: int) -> Array:
    return legvander((2 * pixels + 1) / length - 1, degree)
