"""The windowed energy of each Gabor response."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from texseg.arrays import Array, Shape
from texseg.features.published.oriented import OrientedFeature, window_shape


@dataclass(frozen=True)
class Energy(OrientedFeature):
    """The mean square of each Gabor response in a window. It grows with the square of the contrast.

    Parameters
    ----------
    wavelengths, n_directions, envelope, aspect, mask_size, window, invariant
        As for `Fractal`.

    References
    ----------
    D. Charalampidis, "Texture Segmentation Using Iterative K-means", MeLi Wiki, University of New Orleans.
    """

    def measure(self, steps: tuple[float, ...]) -> "MeanSquare":
        return MeanSquare(window_shape(self.window, steps))


@dataclass(frozen=True)
class MeanSquare:
    name: ClassVar[str] = "energy"
    window: Shape

    @property
    def halo(self) -> Shape:
        return tuple(side // 2 for side in self.window)

    def __call__(self, response: Array) -> Array:
        from texseg.kernels.separable import box_mean

        return box_mean(np.square(response), self.window)
