"""Measuring a volume's smooth bias: an MRI coil's field, or beam hardening in a CT core."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape
from texseg.numerics.bias import BiasFit, fit_bias
from texseg.numerics.otsu import otsu
from texseg.numerics.shading import Shading, polynomials
from texseg.study.lattice import lattice_means
from texseg.study.source import Source

# What the whole polynomial adds to the likelihood of one of each lower degree, just by following anatomy.
_ANATOMY = {1: 0.24, 2: 0.14}


@dataclass(frozen=True)
class BiasFinder:
    """In a volume a smooth hump is often the subject, so a bias must prove itself by sharpening the tones.

    Likelihoods are in nats a point. A pair of them runs from no correction to all of it.
    """

    degree: int = 4
    points: int = 22  # along each axis of the lattice that is measured
    patch: int = 2
    least_points: int = 1000
    n_tones: int = 4
    air: float = 0.85  # the separability from which the darker class is left out, and taken for black
    depth: float = 0.3  # of black below the darkest value otherwise, in ranges
    most_skew: float = 2.5  # of the tones' upper tail over their lower. With more, a hot spot is the subject
    phased: float = 0.015  # what several tones add to the likelihood of one, where there are phases
    among_phases: tuple[float, float] = (0.17, 0.23)  # what the bias must add there; anatomy adds less
    alone: tuple[float, float] = (0.4, 0.5)  # and in one material, where a mere step would add 0.35
    most_spread: float = 0.3  # of the gain's logarithm

    def shading(self, source: Source) -> Shading | None:
        """``None`` for an even volume, and for one of several channels."""
        if source.image.n_channels > 1 or min(source.shape) < (self.degree + 1) * 2 * self.patch:
            return None
        means, positions = lattice_means(source, self.points, self.patch)
        found = self._specimen(means.ravel())
        if found is None:
            return None
        inside, black, heights = found
        orders, design = polynomials(positions, source.shape, self.degree)
        centres = design[inside].mean(axis=0)
        design = (design[inside] - centres).astype(np.float32)
        fit = fit_bias(heights, self.n_tones, design)
        field = design @ fit.weights
        if field.std() > self.most_spread:
            return None
        is_phased = fit.likelihood - fit_bias(heights * np.exp(-field), 1).likelihood > self.phased
        added = fit.likelihood - fit_bias(heights, self.n_tones).likelihood
        trust = float(np.interp(added, self.among_phases if is_phased else self.alone, (0, 1)))
        if not trust:
            return None
        weights = _plainest(fit, heights, self.n_tones, design, orders) if is_phased else fit.weights
        field = design @ weights
        coefficients = np.zeros((self.degree + 1,) * 3)
        coefficients[tuple(np.transpose(orders))] = weights
        coefficients.flat[0] = -centres @ weights
        limits = trust * float(field.min()), trust * float(field.max())
        return Shading(trust * coefficients, source.shape, limits, np.array([black]))

    def _specimen(self, tones: Array) -> tuple[Array, float, Array] | None:
        """The points that are measured, black, and their heights above it in ranges."""
        inside = np.flatnonzero(np.isfinite(tones))
        if len(inside) < self.least_points:
            return None
        separability, threshold = otsu(tones[inside])
        air = inside[tones[inside] <= threshold] if separability > self.air else None
        inside = inside if air is None else np.setdiff1d(inside, air)
        low, median, high = np.quantile(tones[inside], (0.005, 0.5, 0.995))
        if len(inside) < self.least_points or not 0 < high - median < self.most_skew * (median - low):
            return None
        black = low - self.depth * (high - low) if air is None else np.median(tones[air])
        return inside, float(black), (tones[inside].clip(black, 2 * high - low) - black) / (high - low)


def _plainest(whole: BiasFit, heights: Array, n_tones: int, design: Array, orders: list[Shape]) -> Array:
    """The weights of the lowest degree that will do, since a suppler field would flatten the tissues too."""
    best, weights = whole.likelihood, whole.weights
    for degree, allowance in _ANATOMY.items():
        is_used = np.sum(orders, axis=1) <= degree
        fit = fit_bias(heights, n_tones, design[:, is_used])
        if fit.likelihood + allowance > best:
            best, weights = fit.likelihood + allowance, np.zeros(len(orders))
            weights[is_used] = fit.weights
    return weights
