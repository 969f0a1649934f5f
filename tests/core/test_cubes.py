"""Cubes of many bands: their faulty bands, and scenes of land cover."""

import numpy as np
import pytest
from scipy import ndimage

import texseg
from texseg.metrics import accuracy

SIDE = 160
COVERS = np.array([[30, 50, 35, 380, 170, 70], [45, 70, 65, 320, 240, 120], [65, 95, 110, 260, 310, 200]])


def smooth(rng, width, *bands):
    field = ndimage.gaussian_filter(rng.normal(size=(SIDE, SIDE, *bands)), width, axes=(0, 1))
    return field / field.std()


def scene(seed=0):
    """Patches of green, mixed and bare ground, which grade into each other."""
    rng = np.random.default_rng(seed)
    dryness = smooth(rng, 6)
    mixed = dryness + 0.3 * smooth(rng, 1)
    cube = np.dstack([np.interp(mixed, (-3, 0, 3), band) for band in COVERS.T])
    return cube * (1 + 0.01 * smooth(rng, 1, 6)), np.uint8(1 + np.digitize(dryness, (-0.5, 0.5)))


def broken(cube, fault):
    rng, cube = np.random.default_rng(1), cube.copy()
    faults = {
        "dead": -cube[..., 4],
        "noise": rng.normal(0, 400, (SIDE, SIDE)),
        "stripes": rng.normal(0, 400, SIDE),
        "spikes": 30_000 * (rng.random((SIDE, SIDE)) < 0.01),
    }
    cube[..., 4] += faults[fault]
    return cube


def labels_of(model, cube, **options):
    return model.apply(cube, channel_axis=-1, **options).labels


@pytest.fixture(scope="module")
def model():
    return texseg.fit(scene()[0], 3, channel_axis=-1, detail="fine")


def test_a_clear_date_and_a_cloudy_one_both_show_their_land_cover():
    (first, truth), (second, later) = scene(0), scene(1)
    clouds = (smooth(np.random.default_rng(2), 8) - 1.5).clip(0)
    second = second * [1.3, 1.2, 1.2, 0.8, 1.1, 1.1] + 20 + np.minimum(6 * clouds, 1)[..., None] * 900
    flagged = ndimage.maximum_filter(clouds > 0, 9)
    dates = [np.dstack([first, 0 * flagged]), np.dstack([second, 4 * flagged])]
    model = texseg.fit(dates, 4, channel_axis=-1)
    labels = np.r_[labels_of(model, dates[0]).ravel(), labels_of(model, dates[1])[~flagged]]
    assert accuracy(labels[None], np.r_[truth.ravel(), later[~flagged]][None]) > 0.8


def test_a_patchwork_of_covers_gets_the_fine_reading():
    cube, truth = scene()
    result = texseg.segment(cube, 3, channel_axis=-1)
    assert "patchwork" in result.summary["reason"]
    assert accuracy(result.labels, truth) > 0.8


def test_a_cube_of_textures_keeps_the_coarse_reading():
    image, truth = texseg.datasets.mosaic((192, 192), 4)
    cube = image[..., None] * np.linspace(1, 2, 6) + np.random.default_rng(0).normal(0, 0.01, (192, 192, 6))
    assert accuracy(texseg.segment(cube, 4, channel_axis=-1).labels, truth) > 0.9


def test_a_band_of_flags_has_no_say_even_beside_dead_bands(tmp_path):
    flags, dead = smooth(np.random.default_rng(3), 10) > 1, np.zeros((SIDE, SIDE, 3))
    cube = np.dstack([scene()[0], dead, flags])
    result = texseg.segment(cube, 3, channel_axis=-1, detail="coarse")
    assert result.record["corrections"][0]["bands_left_out"] == [6, 7, 8, 9]
    result.model.save(tmp_path / "cover.texseg")
    cube[..., 6], cube[..., 9] = 500 * flags, ~flags
    assert np.array_equal(labels_of(texseg.load_model(tmp_path / "cover.texseg"), cube), result.labels)


@pytest.mark.parametrize("fault", ["dead", "noise", "stripes", "spikes"])
def test_a_band_that_breaks_after_the_fit_is_predicted(model, fault):
    cube = scene(1)[0]
    with pytest.warns(texseg.TexsegWarning, match="dead or noisy bands"):
        result = model.apply(broken(cube, fault), channel_axis=-1)
    assert result.record["corrections"][0]["bands_rebuilt"] == [4]
    assert np.mean(result.labels == labels_of(model, cube)) > 0.95


@pytest.mark.filterwarnings("ignore:.*dead or noisy bands")
def test_a_dead_band_does_not_set_one_cube_of_a_study_apart():
    cube = scene()[0]
    model = texseg.fit([broken(cube, "dead"), cube], 3, channel_axis=-1, detail="fine")
    assert np.mean(labels_of(model, broken(cube, "dead")) == labels_of(model, cube)) > 0.95


@pytest.mark.filterwarnings("ignore:.*is unlike")
def test_a_stain_that_one_image_lacks_is_not_predicted(model):
    cube = scene(1)[0]
    cube[..., 4] = np.random.default_rng(0).normal(170, 10, (SIDE, SIDE))
    rows = model.apply(cube, channel_axis=-1).record.get("corrections", ())
    assert not any("bands_rebuilt" in row for row in rows)
