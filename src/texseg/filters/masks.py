"""Masking with any mask, and the Gaussian and Gabor masks."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array
from texseg.base.errors import TexsegError, check_range

Border = Literal["zeros", "mirror"]

REACH = 3  # a mask of automatic size ends this many σ from its centre
MAX_LENGTH = 4096  # pixels, for every length that a user sets
_SMALL_MASK = 64  # values; up to here plain sums are faster than the FFT


def correlate(image: ArrayLike, mask: ArrayLike, border: Border = "zeros") -> Array:
    """Masking: slide a mask over an image, and add up the products at each place.

    Parameters
    ----------
    image : array_like
        Real values, with any number of axes.
    mask : array_like
        Real weights, with as many axes. Along an axis of size M its centre is at index ``M // 2``.
    border : {"zeros", "mirror"}, default "zeros"
        What lies outside the image: zeros, or its reflection (``b a | a b``).

    Returns
    -------
    ndarray of float64
        Of the image's shape.

    References
    ----------
    D. Charalampidis, "Texture Segmentation Using Iterative K-means", MeLi Wiki, University of New Orleans.

    Examples
    --------
    >>> correlate([[1, 2], [100, 8]], [[1, 5], [0, 2]]).tolist()
    [[2.0, 4.0], [205.0, 27.0]]
    """
    return _masking(image, mask, border, flip=False)


def convolve(image: ArrayLike, mask: ArrayLike, border: Border = "zeros") -> Array:
    """Convolution: `correlate` with the mask turned half a turn about its centre.

    Parameters
    ----------
    image : array_like
        Real values, with any number of axes.
    mask : array_like
        Real weights, with as many axes. Along an axis of size M its centre is at index ``M // 2``.
    border : {"zeros", "mirror"}, default "zeros"
        What lies outside the image: zeros, or its reflection (``b a | a b``).

    Returns
    -------
    ndarray of float64
        Of the image's shape.

    Examples
    --------
    >>> convolve([0, 1, 0], [1, 2, 3]).tolist()
    [1.0, 2.0, 3.0]
    """
    return _masking(image, mask, border, flip=True)


def _masking(image: ArrayLike, mask: ArrayLike, border: Border, flip: bool) -> Array:
    from scipy import ndimage, signal

    if np.iscomplexobj(image) or np.iscomplexobj(mask):
        raise TexsegError("masking takes real arrays: filter the real and imaginary parts separately")
    image, mask = np.asarray(image, float), np.asarray(mask, float)
    if image.ndim != mask.ndim or not (image.ndim and image.size and mask.size):
        raise TexsegError(f"a mask of shape {mask.shape} cannot filter an image of shape {image.shape}")
    if border not in ("zeros", "mirror"):
        raise TexsegError(f"border must be 'zeros' or 'mirror', not {border!r}")
    margins = [(size // 2, (size - 1) // 2) for size in mask.shape]
    if flip:
        mask, margins = np.flip(mask), [(after, before) for before, after in margins]
    padded = np.pad(image, margins, "constant" if border == "zeros" else "symmetric")
    if mask.size > _SMALL_MASK and np.isfinite(image).all():  # the FFT would spread one NaN everywhere
        return signal.oaconvolve(padded, np.flip(mask), "valid")
    inside = tuple(slice(m // 2, m // 2 + n) for m, n in zip(mask.shape, image.shape, strict=True))
    return ndimage.correlate(padded, mask)[inside]


def gabor_mask(
    sigma_x: float,
    sigma_y: float | None = None,
    *,
    frequency: float,
    angle: float | Sequence[float] = 0.0,
    size: int | Sequence[int] | None = None,
) -> Array:
    """A real Gabor filter: a cosine wave under a Gaussian envelope.

    It samples ``exp(-x²/2σx² - y²/2σy²) cos(2π f x) / (2π σx σy)``, with x along the wave and y across it.

    Parameters
    ----------
    sigma_x : float
        The envelope's standard deviation along ``angle``, in pixels.
    sigma_y : float, optional
        Its standard deviation across ``angle``, in pixels. By default ``sigma_x``.
    frequency : float
        f, in cycles a pixel, from 0 to 0.5.
    angle : float or sequence of float, default 0
        Degrees clockwise from the horizontal or, for any number of axes, a vector in the order of the axes.
    size : int or sequence of int, optional
        The mask's side, or its shape, in pixels. By default it reaches 3σ from its centre.

    Returns
    -------
    ndarray of float64
        The mask, centred on index ``size // 2`` of each axis.

    References
    ----------
    D. Charalampidis, "Texture Segmentation Using Iterative K-means", MeLi Wiki, University of New Orleans.

    Examples
    --------
    >>> gabor_mask(4, 6, frequency=1 / 8, angle=45).shape
    (37, 37)
    >>> gabor_mask(2, frequency=1 / 4, angle=(1, 0, 0), size=9).shape
    (9, 9, 9)
    """
    sigma_y = sigma_x if sigma_y is None else sigma_y
    check_range("sigma_x", sigma_x, 0.01, MAX_LENGTH // (2 * REACH))
    check_range("sigma_y", sigma_y, 0.01, MAX_LENGTH // (2 * REACH))
    check_range("frequency", frequency, 0, 0.5)
    direction = np.asarray(angle, float)
    if direction.ndim == 0:
        direction = direction_at(direction)
    length = np.linalg.norm(direction)
    if direction.ndim != 1 or not 0 < length < np.inf:
        raise TexsegError(f"angle must be a number of degrees or a vector that is not zero, not {angle!r}")
    if size is None:
        size = 2 * math.ceil(REACH * max(sigma_x, sigma_y)) + 1
    shape = np.ravel(size if np.ndim(size) else [size] * len(direction)).tolist()
    if len(shape) != len(direction):
        raise TexsegError(f"size {size!r} does not fit a mask with {len(direction)} axes")
    for side in shape:
        check_range("size", side, 1, MAX_LENGTH + 1, whole=True)
    check_range("the number of values in a mask", math.prod(shape), 1, (MAX_LENGTH + 1) ** 2)
    positions = [np.arange(side) - side // 2 for side in shape]
    return sample_gabor(positions, direction / length, sigma_x, sigma_y, frequency)


def gaussian_mask(
    sigma_x: float,
    sigma_y: float | None = None,
    *,
    angle: float | Sequence[float] = 0.0,
    size: int | Sequence[int] | None = None,
) -> Array:
    """A Gaussian low-pass filter, which is `gabor_mask` at frequency 0.

    Parameters
    ----------
    sigma_x : float
        The envelope's standard deviation along ``angle``, in pixels.
    sigma_y : float, optional
        Its standard deviation across ``angle``, in pixels. By default ``sigma_x``.
    angle : float or sequence of float, default 0
        Degrees clockwise from the horizontal or, for any number of axes, a vector in the order of the axes.
    size : int or sequence of int, optional
        The mask's side, or its shape, in pixels. By default it reaches 3σ from its centre.

    Returns
    -------
    ndarray of float64
        The mask, centred on index ``size // 2`` of each axis.

    Examples
    --------
    >>> round(float(gaussian_mask(2).sum()), 2)
    1.0
    """
    return gabor_mask(sigma_x, sigma_y, frequency=0, angle=angle, size=size)


def direction_at(degrees: ArrayLike) -> Array:
    """Unit vectors ``(row, column)`` at angles clockwise from the horizontal."""
    radians = np.radians(degrees)
    return np.stack([np.sin(radians), np.cos(radians)], axis=-1)


def sample_gabor(
    positions: Sequence[Array], direction: Array, sigma_x: float, sigma_y: float, frequency: float
) -> Array:
    """The Gabor function on the grid of each axis's ``positions``."""
    grid = np.meshgrid(*positions, indexing="ij", sparse=True)
    along = sum(component * position for component, position in zip(direction, grid, strict=True))
    across_squared = sum(position**2 for position in grid) - along**2
    envelope = np.exp(-(along**2) / (2 * sigma_x**2) - across_squared / (2 * sigma_y**2))
    volume = (2 * np.pi) ** (len(grid) / 2) * sigma_x * sigma_y ** (len(grid) - 1)
    return envelope * np.cos(2 * np.pi * frequency * along) / volume
