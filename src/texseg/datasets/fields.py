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
    """Regions of black and white noise that differ only in their share of white.

    Parameters
    ----------
    shape : tuple of int, default (256, 256)
        The size in pixels along 2 or 3 axes.
    densities : sequence of float, default (0.3, 0.7)
        For each class, the probability that one of its pixels is 1.
    layout : str, default "curved"
        The shape of the regions, as for `regions`.
    seed : int, default 0
        The same seed gives the same image.

    Returns
    -------
    image : ndarray of uint8
        0 and 1, of ``shape``.
    truth : ndarray of uint8
        Classes from 1, of ``shape``.

    References
    ----------
    J. Chen and E. C. Frey, "Feature-Based Image Clustering and Segmentation Using Wavelets",
    arXiv:1907.03591.

    Examples
    --------
    >>> image, truth = binary_noise()
    >>> round(float(image[truth == 2].mean()), 1)
    0.7
    """
    truth = regions(tuple(shape), len(densities), layout, seed)
    chance = np.array(densities)[truth - 1]
    return (np.random.default_rng([seed, 1]).random(shape) < chance).astype(np.uint8), truth


def phantom(shape: Shape = (256, 256), seed: int = 0) -> tuple[Array, Array]:
    """A simulated bone scan, in the manner of Chen and Frey's SPECT experiment.

    The background's activity is 2. A curved bone of 12 covers 16% of the image and holds two lesions of 52,
    of radius 8 and 10 pixels. The scan is blurred by σ = 2.5 pixels and given Poisson noise.

    Parameters
    ----------
    shape : tuple of int, default (256, 256)
        The size in pixels along 2 or 3 axes, each 24 or more.
    seed : int, default 0
        It changes only the noise.

    Returns
    -------
    image : ndarray of float32
        Counts, of ``shape``.
    truth : ndarray of uint8
        1 for background, 2 for bone and 3 for lesions, of ``shape``. The whole bone is ``truth >= 2``.

    References
    ----------
    J. Chen and E. C. Frey, "Feature-Based Image Clustering and Segmentation Using Wavelets",
    arXiv:1907.03591.

    Examples
    --------
    >>> scan, truth = phantom()
    >>> round(float((truth >= 2).mean()), 2)
    0.16
    """
    if len(shape) not in (2, 3) or min(shape) < 24:
        raise TexsegError(f"the phantom needs 2 or 3 axes of 24 pixels or more, not {shape}")
    along = np.linspace(0, 1, 4 * max(shape))
    curve = (0.4 + 0.2 * along, 0.72 - 0.45 * np.sin(np.pi * along), 0.18 + 0.64 * along)
    centre_line = (np.transpose(curve[-len(shape) :]) * shape).astype(int)

    def distance_to(points: Array) -> Array:
        elsewhere = np.ones(shape, bool)
        elsewhere[tuple(points.T)] = False
        return ndimage.distance_transform_edt(elsewhere)

    depth = distance_to(centre_line)
    bone = depth <= np.quantile(depth, 0.16)
    truth = 1 + bone.astype(np.uint8)
    for fraction, radius in ((0.2, 8), (0.7, 10)):
        truth[bone & (distance_to(centre_line[int(fraction * len(centre_line))]) <= radius)] = 3
    activity = ndimage.gaussian_filter(np.array([2.0, 12.0, 52.0])[truth - 1], 2.5)
    return np.random.default_rng(seed).poisson(activity).astype(np.float32), truth
