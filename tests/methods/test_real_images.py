"""What real images have and mosaics lack: frames, shading, blemishes, strong edges and unequal phases."""

import numpy as np
import pytest
from core_helpers import agreement, blurred_scan, tiled
from scipy import ndimage
from skimage import data
from skimage.measure import label

import texseg
from texseg import TexsegError, datasets, metrics


def noise(shape, sigma=1.0, seed=0):
    return np.random.default_rng(seed).normal(0, sigma, shape)


def phases(shape=(256, 320), grain=3.0):
    """Two intricate phases of equal share."""
    truth = 1 + np.uint8(ndimage.gaussian_filter(noise(shape, seed=1), grain) > 0)
    return 100 + 40 * ndimage.gaussian_filter(truth * 1.0, 0.7) + noise(shape, 4), truth


def falloff(shape):
    rows, columns = (np.linspace(-1, 1, n) for n in shape)
    return 1 - 0.2 * np.add.outer(rows**2, columns**2) + 0.15 * columns


def region_sizes(labels):
    return np.bincount(label(labels, connectivity=1).ravel())[1:]


@pytest.mark.parametrize(("width", "value"), [(1, 0), (2, 255), (10, 0), (10, 255)])
def test_a_frame_changes_nothing_inside_it_and_takes_the_nearest_label(width, value):
    image = datasets.mosaic((160, 192), 3, "photos")[0]
    plain, framed = texseg.segment(image, 3), np.pad(image, width, constant_values=value)
    expected = np.pad(plain.labels, width, "edge")
    np.testing.assert_array_equal(texseg.segment(framed, 3).labels, expected)
    with tiled():
        assert agreement(plain.model.apply(framed).labels, expected) >= 0.999


def test_a_frame_within_a_frame():
    image = 100 + 20 * datasets.regions((160, 192), 2) + noise((160, 192), 3)
    framed = np.pad(np.pad(image, ((0, 2), (0, 0)), constant_values=20), 10, constant_values=255)
    np.testing.assert_array_equal(
        texseg.segment(framed, 2).labels[10:-12, 10:-10], texseg.segment(image, 2).labels
    )


def test_a_frame_on_a_dask_image_and_under_resampling():
    dask_array = pytest.importorskip("dask.array")
    image = datasets.mosaic((128, 160), 2)[0]
    model, framed = texseg.fit(image, 2, spacing=1), np.pad(image * falloff(image.shape), ((3, 0), (0, 5)))
    for spacing in (1, 1.3):
        expected = model.apply(framed[3:, :-5], spacing=spacing).labels
        with tiled():
            lazy = model.apply(dask_array.from_array(framed, 50), spacing=spacing).labels.compute()
        assert agreement(lazy, np.pad(expected, ((3, 0), (0, 5)), "edge")) >= 0.999


def test_an_uneven_line_along_one_side_takes_no_class():
    rows, columns = np.indices((200, 260))
    lesion = np.hypot(rows - 90, columns - 140) < 45
    image = 180 - 25 * ndimage.gaussian_filter(lesion * 1.0, 3) + noise(lesion.shape, 3)
    image[-2:] = 30 + noise((2, 260), 10)
    assert metrics.mean_iou(texseg.segment(image, 2).labels, 1 + lesion) > 0.9


def test_a_painted_strip_at_the_edge_is_no_frame():
    image, hints = noise((96, 96)), np.zeros((96, 96), np.uint8)
    image[:10], hints[4, 20:40], hints[60, 20:40] = 9, 1, 2
    assert metrics.mean_iou(texseg.segment(image, 2, hints=hints).labels, 2 - (image == 9)) > 0.95


def test_a_scale_bar_a_hair_and_a_glint_take_no_class():
    image, truth = datasets.mosaic((384, 384), 3, "photos")
    image[355:368, 280:370], image[60:70, 200:210] = 255, 255
    image[np.arange(384), (np.arange(384) ** 2 // 500 + 30)] = 0
    assert metrics.accuracy(texseg.segment(image, 3).labels, truth) > 0.93


def test_the_rim_of_a_specimen_in_air_takes_no_class():
    rock, truth = datasets.mosaic((320, 320), 2, "photos")
    inside = np.hypot(*(np.indices(truth.shape) - 160)) < 135
    labels = texseg.segment(inside * (rock + 400.0) + noise(truth.shape, 6), 3).labels
    assert metrics.mean_iou(labels, np.where(inside, truth, 3)) > 0.9


@pytest.mark.parametrize("detail", ["fine", "coarse"])
@pytest.mark.parametrize("n_classes", [3, 5])
def test_every_class_has_pixels(detail, n_classes, recwarn):
    disc = np.hypot(*(np.indices((160, 160)) - 80)) < 50
    result = texseg.segment(100.0 * disc + noise(disc.shape), n_classes, detail=detail)
    for found in (result, result.with_classes(n_classes + 1)):
        assert np.unique(found.labels).tolist() == list(range(1, found.n_classes + 1))
    assert result.n_classes == n_classes or "fewer classes" in str(recwarn[0].message)


@pytest.mark.parametrize("light", ["gain", "glare"])
def test_phases_are_not_cut_along_shading(light):
    image, truth = phases()
    lit = image * falloff(truth.shape) if light == "gain" else image + 150 * falloff(truth.shape)
    result = texseg.segment(lit, 2)
    assert result.summary["detail"] == "fine" and agreement(result.labels, truth) > 0.95
    assert agreement(texseg.segment(lit, 2, detail="fine", exposure="fixed").labels, truth) < 0.85
    with tiled():
        assert agreement(result.model.apply(lit).labels, result.labels) >= 0.999
    assert result.statistics()[0]["mean"] == pytest.approx(lit[result.labels == 1].mean())


def test_a_faint_region_is_found_in_a_vignetted_picture():
    spot = np.hypot(*(np.indices((300, 400)) - np.array([120, 250])[:, None, None])) < 60
    image = (150 - 15 * spot) * falloff(spot.shape) + noise(spot.shape, 3)
    assert metrics.mean_iou(texseg.segment(image, 2).labels, 1 + spot) > 0.9


def test_regions_of_rising_brightness_are_not_taken_for_shading():
    truth = datasets.regions((128, 256), 4, "stripes")
    assert agreement(texseg.segment(truth + noise(truth.shape, 0.3), 4, detail="fine").labels, truth) > 0.97


def test_the_two_readings_of_one_image():
    rows, columns = np.indices((256, 384))
    colonies = columns < 192
    laths = np.where(colonies, rows, columns) // 6 % 2
    coarse = texseg.segment(laths + noise(laths.shape, 0.1), 2)
    fine = coarse.with_detail("fine")
    assert (coarse.record["detail_found"], fine.record["detail_found"]) == ("coarse", "fine")
    assert metrics.accuracy(coarse.labels, 1 + colonies) > 0.97
    assert agreement(fine.labels, 1 + laths) > 0.99
    np.testing.assert_array_equal(fine.with_detail("coarse").labels, coarse.labels)


def test_fine_keeps_a_line_one_pixel_wide_and_counts_distinct_phases():
    truth = np.ones((120, 120), np.uint8)
    truth[30:70, 20:90], truth[95], truth[:, 105] = 2, 3, 3
    result = texseg.segment(truth + noise(truth.shape, 0.02), detail="fine")
    assert result.n_classes == 3 and agreement(result.labels, truth) > 0.995


def test_a_middle_phase_does_not_line_the_boundary_of_two_others():
    truth = np.ones((160, 240), np.uint8)
    truth[40:120, 30:110], truth[:, 160:] = 3, 2
    labels = texseg.segment(
        ndimage.gaussian_filter(truth * 1.0, 1) + noise(truth.shape, 0.05), 3, detail="fine"
    ).labels
    assert np.count_nonzero(labels[:, :150] == 2) < 16 and agreement(labels, truth) > 0.99


def test_fine_follows_hints_and_is_saved(tmp_path):
    (image, truth), hints = phases(), np.zeros((256, 320), np.uint8)
    hints[100] = 3 - truth[100]
    result = texseg.segment(image, 2, detail="fine", hints=hints)
    result.model.save(tmp_path / "fine.texseg")
    assert agreement(texseg.load_model(tmp_path / "fine.texseg").apply(image).labels, 3 - truth) > 0.95
    assert (
        result.confidence[result.labels == 3 - truth].mean()
        > result.confidence[result.labels == truth].mean()
    )


def test_fine_finds_one_class_in_noise():
    assert texseg.segment(noise((128, 128)), detail="fine").n_classes == 1


def test_a_hot_lesion_has_one_volume_in_any_box():
    z, y, x = np.indices((56, 56, 56)) - 28
    body, lesion = np.hypot(y, x + 8) < 22, np.sqrt(z**2 + y**2 + x**2) < 7
    scan = ndimage.gaussian_filter(np.random.default_rng(0).poisson(10.0 * body + 40 * lesion) * 1.0, 1.2)
    volumes = []
    for margin in (3, 8, 15):
        box = np.max(np.abs([z, y, x]), axis=0) < 7 + margin
        volumes.append(np.count_nonzero(texseg.segment(scan, 2, mask=box).labels == 2))
    assert np.ptp(volumes) < 0.2 * lesion.sum() and abs(np.mean(volumes) / lesion.sum() - 1) < 0.35


def test_a_seed_or_a_flip_changes_few_labels():
    image = data.immunohistochemistry()
    first = texseg.segment(image, 3).labels
    assert metrics.accuracy(texseg.segment(image[:, ::-1], 3, seed=1).labels[:, ::-1], first) > 0.9


def test_a_mild_vignette_is_found_under_a_coarse_grain():
    radii = np.add.outer(*[np.linspace(-1, 1, 512) ** 2] * 2)
    plain, vignetted = (texseg.segment(data.gravel() * (1 - fall * radii), 1).record for fall in (0, 0.15))
    assert "corrections" not in plain
    assert 20 < vignetted["corrections"][0]["shading"] < 50  # it is 38


def test_a_crowded_tray_is_not_cut_along_its_lighting():
    labels = texseg.segment(data.coins()).labels
    assert np.count_nonzero(region_sizes(labels == 2) > 300) == 24
    assert not (labels[3:12, 10:200] == 2).any()


def test_no_specks_are_left():
    image = datasets.mosaic((256, 256), 3, "photos", "scattered")[0]
    assert region_sizes(texseg.segment(image, 5, detail="coarse").labels).min() >= 16
    assert region_sizes(texseg.segment(image, 3, detail="fine").labels).min() >= 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detail": "medium"}, "detail must be one of auto, fine, coarse"),
        ({"exposure": "even"}, "exposure must be one of auto, fixed"),
        ({"detail": "fine", "method": "kmeans"}, "default method"),
        ({"detail": "fine", "features": "fractal"}, "no other features"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(settings, message):
    with pytest.raises(TexsegError, match=message):
        texseg.segment(noise((32, 32)), 2, **settings)


def test_a_lesion_keeps_its_cold_core():
    radius = np.linalg.norm(np.indices((44, 44, 44)) - 22, axis=0)
    labels = texseg.segment(blurred_scan((radius < 14) & (radius > 7)), 2, detail="fine").labels
    assert (labels[radius < 7] == 2).all() and np.mean(labels[radius > 17] == 1) > 0.98


def test_an_even_shell_stays_hollow():
    radius = np.linalg.norm(np.indices((44, 44, 44)) - 22, axis=0)
    labels = texseg.segment(blurred_scan((radius < 15) & (radius > 6), 0), 2, detail="fine").labels
    assert (labels[radius < 4] == 1).all() and (labels[abs(radius - 10) < 2] == 2).all()


def test_the_gaps_between_grains_are_no_cores():
    radius = np.linalg.norm(np.indices((54, 54, 54)) % 18 - 9, axis=0)
    labels = texseg.segment(blurred_scan(radius < 5), 2, detail="fine").labels
    assert np.mean(labels[radius < 3] == 2) > 0.8 and np.mean(labels[radius > 8] == 1) > 0.98


@pytest.mark.parametrize("count", [4, 5])
def test_small_regions_of_evenly_spaced_tones_get_the_fine_reading(count):
    rng = np.random.default_rng(0)
    truth = 1 + ndimage.gaussian_filter(rng.normal(size=(count, 192, 192)), (0, 4, 4)).argmax(axis=0)
    result = texseg.segment(truth + rng.normal(0, 0.1, truth.shape), count)
    assert result.summary["detail"] == "fine" and np.mean(result.labels == truth) > 0.95
