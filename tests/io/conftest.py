import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def two_textures(rng):
    """Makes values of about 0..200, smooth on the first half of the last axis and rough on the rest."""

    def make(shape):
        noise = rng.random(shape)
        smooth = ndimage.gaussian_filter(noise, 2) * 0.8
        return 200 * np.where(np.arange(shape[-1]) < shape[-1] // 2, smooth, noise)

    return make
