"""Measuring how unevenly one image is lit."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.threads import parallel_map
from texseg.numerics.shading import GainFit, Shading, fit_log_gain
from texseg.study.source import Source

_BLOCK_SIDE, _MOST_BLOCKS = 512, 16  # a large image is read only in so many blocks along each axis


@dataclass(frozen=True)
class ShadingFinder:
    """Shading is a drift that goes on within the regions, where a real boundary is a step between them."""

    degree: int = 4
    points: int = 64  # along each axis of the lattice that is measured
    patch: int = 4  # the side of the pixels that each point averages
    lag: float = 1 / 16  # between the points that are compared, as a share of the image's side
    least_share: float = 0.01  # of those differences that a drift must explain; texture explains less
    boost: float = 3.0  # of that share, for a drift that also explains the values themselves
    depths: tuple[float, float] = (0.5, 30.0)  # of black below the darkest value, in ranges
    most_added_variance: float = 0.75  # of the values, by removing a drift

    def shading(self, source: Source) -> Shading | None:
        """``None`` for an evenly lit image, and for a volume, in which a smooth hump is often the subject."""
        if len(source.shape) > 2 or min(source.shape) < 8 * self.patch:
            return None
        groups = [self._corners(length) for length in source.shape]
        blocks = parallel_map(lambda corners: self._means(source, corners), itertools.product(*groups))
        columns = len(groups[1])
        means = np.block([blocks[start : start + columns] for start in range(0, len(blocks), columns)])
        known = means[:, np.isfinite(means[0])]
        if not known.size:
            return None
        low, high = np.percentile(known, [0.1, 99.9], axis=1)
        if source.image.colour:
            low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
        span = np.where(high > low, high - low, 1.0)
        scaled = ((means - low[:, None, None]) / span[:, None, None]).clip(-0.1)
        positions = [np.concatenate(corners) + self.patch // 2 for corners in groups]
        lags = tuple(max(1, round(self.lag * len(at))) for at in positions)

        def fit(depth: float) -> GainFit | None:
            """With black that many ranges below the darkest value."""
            return fit_log_gain(
                np.log(scaled + depth).mean(axis=0), positions, source.shape, lags, self.degree
            )

        first = fit(1.0)
        # Among intricate phases most pairs span an edge, and the drift shows in the values themselves.
        share = first.share * (1 + self.boost * max(first.explained, 0) ** 2) if first else 0
        if first is None or share <= self.least_share:
            return None
        # A regular weave can beat against the lattice and pass for a drift, but removing that makes one.
        if first.explained < -self.most_added_variance:
            return None
        # A file need not say where black is, but contrast grows with the height above it. Glare adds none.
        depth = float(np.clip(1.5 / max(1 + first.contrast_slope, 1e-3) - 0.5, *self.depths))
        found, trust = fit(depth) or first, min(share / self.least_share - 1, 1)
        limits = trust * found.field.min(), trust * found.field.max()
        return Shading(trust * found.coefficients, source.shape, limits, low - depth * span)

    def _corners(self, length: int) -> list[Array]:
        """Where the patches start along an axis, in groups that are each read as one block."""
        corners = (
            np.linspace(0, length - self.patch, min(self.points, length // self.patch)).round().astype(int)
        )
        groups = np.array_split(corners, min(_MOST_BLOCKS, math.ceil(length / _BLOCK_SIDE)))
        return [group[group < group[0] + _BLOCK_SIDE] for group in groups]

    def _means(self, source: Source, corners: tuple[Array, ...]) -> Array:
        """Each patch's mean in each channel, or NaN if it is not all valid."""
        values, valid = source.read(tuple(slice(int(at[0]), int(at[-1]) + self.patch) for at in corners))
        rows, columns = ((at[:, None] - at[0] + np.arange(self.patch)).ravel() for at in corners)
        patches = values.take(rows, axis=1).take(columns, axis=2).astype(float)
        if valid is not None:
            patches[:, ~valid[np.ix_(rows, columns)]] = np.nan
        shape: Shape = (len(values), len(corners[0]), self.patch, len(corners[1]), self.patch)
        return patches.reshape(shape).mean(axis=(2, 4))
