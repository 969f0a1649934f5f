"""The two synthetic experiments of Chen and Frey (arXiv:1907.03591)."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from texseg.arrays import Array, Shape
from texseg.base.errors import TexsegError
from texseg.datasets.layouts import regions


def binary_noise(
    shape: Shape = (256, 256),
    densities: Sequence[float] = (0.3, 0.7),
    layout: str = "curved",
    seed: int = 0,
) -> tuple[Array, Array]:
    """A uint8 image of 0 and 1, in which a pixel of class k is 1 with chance ``densities[k - 1]``."""
    truth = regions(tuple(shape), len(densities), layout, seed)
    chance = np.array(densities)[truth - 1]
    return (np.random.default_rng([seed, 1]).random(shape) < chance).astype(np.uint8), truth


def phantom(shape: Shape = (256, 256), seed: int = 0) -> tuple[Array, Array]:
    """A bone scan in float32 counts, 2-D or 3-D. Truth is 1 for background, 2 for bone, 3 for lesions.

    The background's activity is 2. A curved bone of 12 covers 16% of the image and holds two lesions of 52,
    of radius 8 and 10 pixels. The scan is blurred by σ = 2.5 and given Poisson noise, which is all that
    ``seed`` changes. The whole bone is ``truth >= 2``.
    """
    if len(shape) not in (2, 3) or min(shape) < 24:
        raise TexsegError(f"the phantom needs 2 or 3 axes of 24 pixels or more, not {shape}")
    along = np.linspace(0, 1, 4 * max(shape))
    curve = (0.4 + 0.2 * along, 0.72 - 0.45 * np.sin(np.pi * along), 0.18 + 0.64 * along)
    marrow = (np.transpose(curve[-len(shape) :]) * shape).astype(int)

    def distance_to(points: Array) -> Array:
        elsewhere = np.ones(shape, bool)
        elsewhere[tuple(points.T)] = False
        return ndimage.distance_transform_edt(elsewhere)

    depth = distance_to(marrow)
    bone = depth <= np.quantile(depth, 0.16)
    truth = 1 + bone.astype(np.uint8)
    for fraction, radius in ((0.2, 8), (0.7, 10)):
        truth[bone & (distance_to(marrow[int(fraction * len(marrow))]) <= radius)] = 3
    activity = ndimage.gaussian_filter(np.array([2.0, 12.0, 52.0])[truth - 1], 2.5)
    return np.random.default_rng(seed).poisson(activity).astype(np.float32), truth
