"""The local fractal dimension, by the variation method, of each Gabor response (Charalampidis)."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array, Shape
from texseg.base.cached import cached_property
from texseg.base.errors import TexsegError, check_range
from texseg.base.threads import parallel_map
from texseg.features.base import single_channel
from texseg.features.published.oriented import OrientedFeature, window_shape
from texseg.filters.bank import strips


@dataclass(frozen=True)
class Fractal(OrientedFeature):
    """The local fractal dimension of each Gabor response. It ignores brightness and contrast.

    Lengths are in pixels of the finest axis, at scale 1. There is a map for each channel and filter.

    Parameters
    ----------
    wavelengths : tuple of float
        Of the Gabor filters.
    n_directions : int, optional
        Filters at each wavelength: by default 8 in 2-D and 13 in 3-D.
    envelope : float
        The filters' σx, in wavelengths.
    aspect : float
        Their σy over their σx.
    mask_size : int, optional
        The side of their masks. By default they reach 3σ.
    window : int
        The side R of the window that is measured.
    invariant : bool
        Whether to give a texture one class at any rotation.
    max_epsilon : int
        The largest distance ε over which variation is measured.

    References
    ----------
    D. Charalampidis, "Texture Segmentation Using Iterative K-means", MeLi Wiki, University of New Orleans.
    """

    max_epsilon: int = field(
        default=4, metadata={"help": "Largest distance ε over which variation is measured, in pixels."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.measure((1.0, 1.0))

    def measure(self, steps: tuple[float, ...]) -> "Dimension":
        return Dimension.of(self.max_epsilon, self.window, steps, self.invariant)


@dataclass(frozen=True)
class Dimension:
    """``ndim + 1`` less the slope of the log mean variation against log ε."""

    name: ClassVar[str] = "fractal"
    growth: Shape  # ε = 1, in pixels of each axis
    max_epsilon: int
    window: Shape
    isotropic: bool
    # Added to every variation, as if the surface had this slope: a flat window then has a plane's dimension,
    # and rounding errors do not count as roughness. Surfaces span about 1.
    least_slope: float = 1e-6

    @classmethod
    def of(
        cls, max_epsilon: int, window: int, steps: tuple[float, ...], isotropic: bool = False
    ) -> "Dimension":
        check_range("max_epsilon", max_epsilon, 2, 256, whole=True)
        # The box keeps its proportions as it grows, or a plane would look rough. So ε rises in whole
        # pixels of every axis, and an axis over twice as coarse as ε = 1 takes no part.
        unit = max(round(1 / min(steps)), 1) * min(steps)
        growth = tuple(int(unit / step + 0.501) for step in steps)
        return cls(growth, max_epsilon, window_shape(window, steps), isotropic)

    @property
    def halo(self) -> Shape:
        return tuple(
            self.max_epsilon * g + side // 2 for g, side in zip(self.growth, self.window, strict=True)
        )

    @cached_property
    def _slope_weights(self) -> Array:
        """The least-squares slope is this weighted sum of the points' heights."""
        centred = np.log(np.arange(1, self.max_epsilon + 1))
        centred -= centred.mean()
        return centred / (centred @ centred)

    def __call__(self, response: Array) -> Array:
        box = self._estimate(response, diamond=False)
        # A box reaches furthest along the diagonals and a diamond along the axes, so their errors cancel.
        return (box + self._estimate(response, diamond=True)) / 2 if self.isotropic else box

    def _estimate(self, response: Array, diamond: bool) -> Array:
        from texseg.kernels.variation import log_variations

        floors = self.least_slope * np.arange(1, self.max_epsilon + 1)
        weights = -self._slope_weights
        return log_variations(response, self.growth, self.window, weights, floors, response.ndim + 1, diamond)


def fractal_dimension(surface: ArrayLike, max_epsilon: int = 4, window: int = 9) -> Array:
    """The local fractal dimension of an unfiltered image or volume, by the variation method.

    The variation V_ε is the highest less the lowest value within ε pixels, and E_ε its mean over a window.
    The dimension is ``ndim + 1`` less the slope of log E_ε against log ε. The border is mirrored.

    Parameters
    ----------
    surface : array of shape (H, W) or (D, H, W)
        Finite values, in any units.
    max_epsilon : int
        The largest ε, in pixels.
    window : int
        The window's side R, in pixels.

    Returns
    -------
    ndarray of float32
        Of the same shape. For an image it is 2 where smooth or flat, and rises towards 3 where rough.

    References
    ----------
    D. Charalampidis, "Texture Segmentation Using Iterative K-means", MeLi Wiki, University of New Orleans.

    Examples
    --------
    >>> float(fractal_dimension(np.zeros((32, 32))).mean().round(2))
    2.0
    """
    surface = single_channel(surface)
    low, high = float(surface.min()), float(surface.max())
    if not np.isfinite(high - low):
        raise TexsegError("the surface has NaN or infinite values: texseg.feature_maps can mask them")
    measure = Dimension.of(max_epsilon, window, (1.0,) * surface.ndim)
    first, *others = measure.halo
    out = np.empty(surface.shape, np.float32)

    def fill(rows: slice) -> None:
        strip = surface[max(rows.start - first, 0) : rows.stop + first]
        strip = np.subtract(strip, low, dtype=np.result_type(strip, np.float32))
        strip /= high - low or 1
        ends = max(first - rows.start, 0), max(rows.stop + first - len(surface), 0)
        out[rows] = measure(np.pad(strip, [ends, *((halo, halo) for halo in others)], "symmetric"))

    parallel_map(fill, strips(surface.shape, first))
    return out
