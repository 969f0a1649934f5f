"""What is not picture gets label 0, and what only looks like it does not."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import texseg
from texseg.metrics import accuracy

Y, X = np.mgrid[:256, :256] - 127.5
TRUTH = 1 + (np.sin(X / 35) + np.cos(Y / 30) > 0.2).astype(np.uint8)
PICTURE = np.choose(TRUTH - 1, [20 + data.grass()[:256, :256] // 2, 20 + data.brick()[:256, :256]])
TILES = np.ones((8, 8), bool)
TILES[0, :3] = TILES[:2, 0] = TILES[5:, 6:] = TILES[7, 2] = False
INSIDES = {
    "collar": (abs(0.97 * X + 0.24 * Y) < 104) & (abs(0.97 * Y - 0.24 * X) < 104),
    "field of view": np.hypot(X, Y) < 126,
    "scene's edge": X + 0.6 * Y < 70,
    "padding": (Y < 70) & (X < 100),
    "unscanned tiles": np.kron(TILES, np.ones((32, 32), bool)),
}


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("kind", INSIDES)
def test_fill_gets_label_0(kind, value):
    inside = INSIDES[kind]
    with pytest.warns(texseg.TexsegWarning, match=rf"constant fill \({value}\).*label 0.*keep_fill"):
        result = texseg.segment(np.where(inside, PICTURE, value), 2)
    assert np.mean((result.labels > 0) == inside) > 0.999
    assert accuracy(result.labels[inside], TRUTH[inside]) > 0.9
    assert result.record["corrections"][0]["fill"] == value


@pytest.mark.filterwarnings("ignore:.*constant fill")
def test_the_same_value_within_the_picture_is_picture():
    image = PICTURE * INSIDES["collar"]
    image[120:140, 120:140] = 0
    assert texseg.segment(image, 2).labels[120:140, 120:140].all()


@pytest.mark.filterwarnings("ignore:.*constant fill")
@pytest.mark.parametrize("kind", ["unscanned tiles", "padding"])
def test_a_tile_within_is_fill_only_beside_others_at_the_edge(kind):
    image, hole = PICTURE * INSIDES[kind], np.hypot(X + 60, Y - 30) < 16
    image[96:128, 128:160] = image[hole] = 0
    labels = texseg.segment(image, 2).labels
    assert np.mean(labels[96:128, 128:160] > 0) == (kind == "padding")
    assert labels[hole].all()


@pytest.mark.filterwarnings("ignore:.*constant fill")
def test_a_volumes_padding_gets_label_0_but_its_air_does_not():
    radii = np.hypot(X, Y)[::4, ::4] * np.ones((32, 1, 1))
    volume = np.where(radii < 70, 40, -1000) + np.random.default_rng(0).normal(0, 20, radii.shape)
    labels = texseg.segment(np.where(radii < 126, volume, -2000), 2).labels
    assert np.mean(labels == 2 - np.digitize(radii, (70, 126))) > 0.98


def pictures():
    rng = np.random.default_rng(0)
    cells = ndimage.gaussian_filter(rng.normal(size=X.shape), 7) > 0.03
    noise, disc = rng.normal(0, 8, X.shape), np.hypot(X, Y) < 100
    yield "noisy air", np.where(disc, PICTURE, 30 + noise)
    yield "clipped round cells", (ndimage.gaussian_filter(120.0 * cells, 2) + noise - 25).clip(0)
    yield "cut round cells", cells * (120 + noise)
    yield "a cell that fades", (ndimage.gaussian_filter(disc * (120 + noise), 8) + disc * noise - 20).clip(0)
    yield "drawing", disc * (100 + 100 * (X > 0))
    yield "flat texture", np.where(X < 0, 128, 128 + noise)


@pytest.mark.parametrize("image", [pytest.param(image, id=name) for name, image in pictures()])
def test_a_background_is_picture(image):
    with warnings.catch_warnings(action="error"):
        assert texseg.segment(image, 2).labels.all()


def test_fill_is_kept_when_asked_or_painted():
    image, hints = PICTURE * INSIDES["padding"], np.zeros(X.shape, np.uint8)
    hints[60, 20:200], hints[230, 20:200] = TRUTH[60, 20:200], 3
    assert texseg.segment(image, 3, keep_fill=True).labels.all()
    painted = texseg.segment(image, hints=hints)
    assert np.mean(painted.model.apply(image).labels[Y > 80] == 3) > 0.98
    with pytest.warns(texseg.TexsegWarning, match="constant fill"):
        plain = texseg.segment(image, 3)
    assert np.array_equal(plain.with_hints(hints).labels, painted.labels)


def test_a_data_bar_gets_label_0():
    bar = 255 * (np.random.default_rng(0).random((30, 256)) < 0.1)
    image = replace(texseg.as_image(np.vstack([PICTURE, bar])), data_bar=30)
    with pytest.warns(texseg.TexsegWarning, match="a data bar of 30 rows"):
        labels = texseg.segment(image, 2).labels
    assert not labels[256:].any()
    assert accuracy(labels[:256], TRUTH) > 0.9
    assert texseg.segment(image, 2, keep_fill=True).labels.all()
