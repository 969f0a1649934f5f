"""A few planes that stand for an image's channels."""

import numpy as np

from texseg.arrays import Array
from texseg.numerics.bands import soundness
from texseg.study.pixels import sample_near
from texseg.study.study import Study

# Brightness, red against green, and yellow against blue.
_OPPONENTS = np.array([[0.3, 0.5, 0.2], [1.5, -1.5, 0], [0.6, 0.6, -1.2]], np.float32)
_MOST_PLANES = 5
_SAMPLES = 3000


def plane_mixing(study: Study, rng: np.random.Generator, most: int = _MOST_PLANES) -> Array:
    """``(planes, channels)``: opponent colours, or the principal components of any other bands."""
    if study.n_channels == 1:
        return np.ones((1, 1), np.float32)
    if study.colour and study.n_channels == 3:
        return _OPPONENTS
    windows = study.windows(1 << 16, 32)
    offsets = np.outer((0, 1), np.ones(study.ndim, int))  # each pixel, and the next on its diagonal
    samples = sample_near(windows, _SAMPLES, rng, offsets)
    values, neighbours = samples[:, 0], samples[:, 1]
    weights = soundness(values, neighbours)
    axes = np.linalg.eigh(np.cov(values * weights[:, None]))[1].T[::-1][:most] * weights
    axes *= np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1) / np.abs(axes[0]).sum()
    axes[1:] *= 2  # as with colour, the lesser components vary less than they matter
    return axes.astype(np.float32)


def mixed(mixing: Array, channels: Array) -> Array:
    """``(planes, *shape)`` from ``(channels, *shape)``."""
    if mixing.shape == (1, 1):  # BLAS is slow at this
        return channels * mixing[0, 0]
    return (mixing @ channels.reshape(len(channels), -1)).reshape(-1, *channels.shape[1:])
