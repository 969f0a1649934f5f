"""What the fractal features ignore, seen in whole segmentations."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import texseg
from texseg.datasets import mosaic
from texseg.features import Energy, Fractal
from texseg.metrics import accuracy


def score(image, truth, features):
    result = texseg.segment(image, int(truth.max()), features=features, method="iterative-kmeans")
    return accuracy(result.labels, truth)


@pytest.mark.parametrize("textures", ["procedural", "photos"])
def test_an_uneven_gain_spoils_energy_but_not_fractal(textures):
    image, truth = mosaic((384, 384), 3, textures)
    lit = image * np.geomspace(0.1, 1, 384)
    evenly = score(image, truth, "fractal")
    assert evenly > 0.93
    assert score(lit, truth, "fractal") > evenly - 0.01
    assert score(image, truth, "energy") > 0.9
    assert score(lit, truth, "energy") < 0.75


def with_turned_copy(texture, other):
    """Class 1 is the texture, 2 its copy at 30° and 3 the other one."""
    turned = ndimage.rotate(texture.astype(float), 30, reshape=False)
    return mosaic((320, 320), 3, [source[80:432, 80:432] for source in (texture, turned, other)])


@pytest.mark.parametrize("feature", [Fractal, Energy])
def test_a_turned_photograph_stays_in_its_class(feature):
    image, truth = with_turned_copy(data.brick(), data.grass())
    assert score(image, 1 + (truth == 3), feature(invariant=True)) > 0.95


@pytest.mark.parametrize("feature", [Fractal, Energy])
def test_only_the_plain_features_tell_a_turned_texture_from_its_original(feature):
    white = np.random.default_rng(0).standard_normal((2, 512, 512))
    streaks, grains = ndimage.gaussian_filter(white[0], (0.8, 5)), ndimage.gaussian_filter(white[1], 1)
    image, truth = with_turned_copy(streaks / streaks.std(), grains / grains.std())
    assert score(image, 1 + (truth == 3), feature(invariant=True)) > 0.95
    assert texseg.segment(image, features=feature(invariant=True), method="iterative-kmeans").n_classes == 2
    assert score(image, truth, feature()) > 0.9
