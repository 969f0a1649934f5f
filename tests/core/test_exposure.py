"""One set of classes, however each image was exposed or lit."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import texseg
from texseg.base.boxes import whole
from texseg.metrics import accuracy
from texseg.study.bias import BiasFinder
from texseg.study.source import sources_of

TONES = np.array([0, 60, 110, 170])


def layout(shares, seed, width=12, shape=(192, 192)):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), width)
    ranks = field.ravel().argsort().argsort().reshape(shape) / field.size
    return (1 + np.searchsorted(np.cumsum(shares), ranks, side="right")).astype(np.uint8)


def phases(shares, seed=0, width=12):
    truth = layout(shares, seed, width)
    return TONES[truth] + np.random.default_rng(seed).normal(0, 9, truth.shape), truth


def textures(shares, seed=0):
    truth, box = layout(shares, seed, 20), np.s_[40 * seed : 40 * seed + 192, 100:292]
    return np.choose(truth - 1, [0.6 * data.grass()[box], 0.9 * data.gravel()[box]]), truth


@pytest.mark.parametrize("painted", [False, True])
@pytest.mark.parametrize("make", [phases, textures])
def test_a_gain_and_an_offset_change_no_label(make, painted):
    (image, truth), (other, _) = make((0.5, 0.5)), make((0.4, 0.6), 1)
    model = texseg.fit(image, 2, hints=truth * (np.arange(192) % 32 == 8) if painted else None)
    for subject in (image, other):
        labels = model.apply(subject).labels
        for gain, offset in ((0.9, 0), (0.8, 10), (0.5, 30), (2, -40), (257, 0)):
            assert np.mean(model.apply(gain * subject + offset).labels == labels) > 0.99


def test_the_fitted_image_is_labelled_as_it_was_segmented():
    image, _ = textures((0.5, 0.5))
    result = texseg.segment(image, 2)
    again = result.model.apply(image)
    assert np.array_equal(again.labels, result.labels)
    assert again.record.get("corrections") == result.record.get("corrections")


@pytest.mark.filterwarnings("ignore:.*is unlike")  # as one plain phase is, beside three intricate ones
@pytest.mark.parametrize("width", [3, 12])
@pytest.mark.parametrize(
    "shares",
    [(0, 0, 1), (1, 0, 0), (0, 1, 0), (0, 0.5, 0.5), (0.5, 0, 0.5), (0.8, 0.1, 0.1), (0.03, 0.07, 0.9)],
)
def test_other_shares_are_no_other_exposure(shares, width):
    (fitted, _), (image, truth) = phases((0.3, 0.3, 0.4), 0, width), phases(shares, 1, width)
    auto, fixed = (
        texseg.fit(fitted, 3, detail="fine", exposure=way).apply(image) for way in ("auto", "fixed")
    )
    assert np.mean(auto.labels == truth) > max(0.9, np.mean(fixed.labels == truth) - 0.02)


@pytest.mark.parametrize("make", [phases, textures])
def test_a_study_of_mixed_exposures_has_one_set_of_classes(make):
    made = [make((share, 1 - share), seed) for seed, share in enumerate((0.5, 0.3, 0.7, 0.4))]
    exposures = (1, 0), (1.8, 20), (0.6, -10), (1.2, 60)
    images = [gain * image + offset for (image, _), (gain, offset) in zip(made, exposures, strict=True)]
    model = texseg.fit(images, 2)
    for image, (_, truth) in zip(images, made, strict=True):
        assert np.mean(model.apply(image).labels == truth) > 0.9


def test_images_that_each_hold_one_phase_stay_apart():
    made = [phases(shares, seed) for seed, shares in enumerate([(1, 0), (0, 1), (0, 1), (1, 0)])]
    model = texseg.fit([image for image, _ in made], 2)
    for image, truth in made:
        assert np.mean(model.apply(image).labels == truth) > 0.99


def test_a_phase_that_two_images_share_keeps_the_other_two_apart():
    made = [phases((0.5, 0.5, 0), 0), phases((0, 0.5, 0.5), 1)]
    model = texseg.fit([image for image, _ in made], 3, detail="fine")
    for image, truth in made:
        assert np.mean(model.apply(image).labels == truth) > 0.95


def test_strokes_stop_a_correction_that_would_join_their_classes():
    rng, truths = np.random.default_rng(0), [layout((0.5, 0.5), seed) + 2 * seed for seed in (0, 1, 0)]
    tones = np.array([0, 40, 90, 150, 200])  # the second image could pass for the first, made brighter
    images = [tones[truth] + rng.normal(0, 9, truth.shape) for truth in truths]
    model = texseg.fit(images, hints=[truth * (np.arange(192) % 32 == 8) for truth in truths])
    for image, truth in zip(images, truths, strict=True):
        assert np.mean(model.apply(image).labels == truth) > 0.9


def test_each_band_of_a_cloudy_second_date_has_its_own_gain():
    spectra = np.array([[0, 0, 0, 0], [40, 70, 50, 300], [60, 90, 80, 220], [110, 120, 150, 180]])
    truths = [layout(shares, seed) for seed, shares in enumerate([(0.3, 0.3, 0.4), (0.5, 0.3, 0.2)])]
    first, second = (spectra[t] + np.random.default_rng(0).normal(0, 6, (*t.shape, 4)) for t in truths)
    second, clouds = second * [1.5, 1.2, 1.1, 0.7] + [60, 30, 10, 0], layout((0.95, 0.05), 2, 6) == 2
    second[clouds], truths[1][clouds] = 2000, 4
    images = [np.dstack([first, 0 * clouds]), np.dstack([second, clouds])]  # with a band of flags
    model = texseg.fit(images, 4, channel_axis=-1)
    labels = np.stack([model.apply(image, channel_axis=-1).labels for image in images])
    assert accuracy(labels, np.stack(truths)) > 0.9


def bleaching():
    scene, truth = textures((0.5, 0.5))
    frames = 100 + np.random.default_rng(0).poisson(10 * scene * np.geomspace(1, 0.4, 4)[:, None, None])
    return texseg.Image.of(frames.astype(np.uint16), "TYX"), truth


def test_a_series_that_bleaches_keeps_its_classes_and_its_real_values():
    film, truth = bleaching()
    result = texseg.segment(film, 2)
    assert min(np.mean(labels == truth) for labels in result.labels) > 0.9
    gains = [row.get("gain", 1) for row in result.record["corrections"]]
    assert gains[-1] / gains[0] == pytest.approx(2.5, rel=0.1)
    last = result.statistics()[-1]
    assert last["mean"] == pytest.approx(film.source[-1][result.labels[-1] == 2].mean())
    assert np.array_equal(texseg.segment(film, 2, workers=1).labels, result.labels)


def test_fixed_and_calibrated_values_are_left_alone():
    film, _ = bleaching()
    fixed = texseg.segment(film, 2, exposure="fixed")
    calibrated = texseg.segment(replace(film, calibrated=True), 2)
    assert np.array_equal(fixed.labels, calibrated.labels)
    assert "corrections" not in fixed.record | calibrated.record
    assert np.mean(fixed.labels[0] == fixed.labels[-1]) < 0.8


def test_apply_warns_of_a_stranger_by_name(tmp_path):
    model = texseg.fit([textures((0.5, 0.5), seed)[0] for seed in range(2)], 2)
    with warnings.catch_warnings(action="error"):
        model.apply(0.7 * textures((0.2, 0.8), 3)[0])
    np.save(tmp_path / "wall.npy", data.brick()[:192, :192])
    with pytest.warns(texseg.TexsegWarning, match="wall.npy is unlike all that the model was fitted on"):
        model.apply(tmp_path / "wall.npy")


def core(cupping):
    truth = layout((0.2, 0.5, 0.3), 0, 3.5, (40, 80, 80))
    radii = np.square(np.mgrid[-1:1:80j, -1:1:80j]).sum(axis=0) / 0.9
    tones = np.where(radii < 1, TONES[truth] * (1 + cupping * radii), 5)
    return tones + np.random.default_rng(0).normal(0, 5, truth.shape), np.where(radii < 1, truth + 1, 1)


def test_beam_hardening_is_evened_out():
    image, truth = core(0.6)
    assert np.mean(texseg.segment(image, 4).labels == truth) > 0.9
    assert np.mean(texseg.segment(image, 4, exposure="fixed").labels == truth) < 0.85


def test_faint_intricate_phases_of_a_core_in_air_are_found():
    truth, is_core = layout((0.5, 0.5), 0, 2.5, (48, 96, 96)), np.hypot(*np.mgrid[-1:1:96j, -1:1:96j]) < 0.98
    tones = ndimage.gaussian_filter(280 + 30.0 * truth, 0.7)
    image = tones * is_core + np.random.default_rng(0).normal(0, 4, truth.shape)
    assert np.mean(texseg.segment(image, 3).labels == 1 + truth * is_core) > 0.9


def test_a_coils_ramp_is_removed_and_the_anatomy_is_kept():
    z, y, x = np.mgrid[-1:1:48j, -1:1:48j, -1:1:48j]
    noise = np.random.default_rng(0).normal(0, 12, x.shape)
    ring = 1 + 0.07 * np.cos(np.pi * np.hypot(x, y))
    head = (100 + TONES[layout((0.3, 0.4, 0.3), 0, 4, x.shape)]) * ring + noise
    (source,) = sources_of(texseg.as_image(head * np.exp(0.4 * z)))
    even = BiasFinder().shading(source).removed(source.read(whole(x.shape))[0], whole(x.shape))[0]
    ratios = even / head
    assert np.ptp(np.median(ratios, axis=(1, 2))) < 0.15
    assert np.median(ratios, axis=0).std() < 0.015


@pytest.mark.parametrize("subject", ["step", "ball", "hot spot"])
def test_a_volumes_subject_is_no_bias(subject):
    z, y, x = np.mgrid[-1:1:48j, -1:1:48j, -1:1:48j]
    squares, noise = x * x + y * y + z * z, np.random.default_rng(0).normal(0, 28, x.shape)
    raised = {"step": 20 * (x > 0.1), "ball": 20 * (squares < 0.5), "hot spot": 900 * np.exp(-8 * squares)}
    assert "corrections" not in texseg.segment(100 + noise + raised[subject], 2).record


def test_radar_in_linear_power_is_read_in_decibels():
    truth, rng = layout((0.3, 0.3, 0.2, 0.2), 0, 20), np.random.default_rng(0)
    power = 10 ** (np.array([0, -24, -15, -8, 0])[truth] / 10) * rng.gamma(4, 1 / 4, truth.shape)
    power[rng.random(truth.shape) < 0.001] *= 300
    result = texseg.segment(power, 4)
    assert np.mean(result.labels == truth) > 0.9
    assert result.record["corrections"][0]["decibels"]
    assert np.mean(result.model.apply(3 * power).labels == result.labels) > 0.99


def test_a_glow_round_bright_cells_does_not_span_decades():
    cells = ndimage.gaussian_filter(3000.0 * (layout((0.85, 0.15), 0, 8) == 2), 3)
    record = texseg.segment(np.random.default_rng(0).poisson(10 + cells), 2).record
    assert not any("decibels" in row for row in record.get("corrections", ()))


def test_dead_noisy_and_striped_bands_do_no_harm():
    truth, rng = layout((0.3, 0.3, 0.4), 0), np.random.default_rng(0)
    cube = (1 + 0.1 * rng.normal(size=(4, 10)))[truth] + rng.normal(0, 0.03, (*truth.shape, 10))
    cube[..., 1], cube[..., 4], cube[..., 7] = 0, rng.normal(0, 3, truth.shape), rng.normal(0, 3, 192)
    assert accuracy(texseg.segment(cube, 3, channel_axis=-1).labels, truth) > 0.95


def test_a_texture_in_a_few_of_many_files_gets_its_class():
    rng, sheets = np.random.default_rng(0), [data.brick(), data.grass(), data.gravel()]

    def crop(kind):
        y, x = rng.integers(0, 256, 2)
        return sheets[kind][y : y + 256, x : x + 256]

    model = texseg.fit([crop(2 if index % 25 == 7 else index % 2) for index in range(125)], 3)
    assert len({np.bincount(model.apply(crop(kind)).labels.ravel()).argmax() for kind in range(3)}) == 3


def test_a_study_of_widely_varying_exposure_corrects_every_gain_to_the_same_values():
    scene = textures((0.5, 0.5))[0].astype(float)
    model = texseg.fit([gain * np.roll(scene, 9 * turn, 0) for turn, gain in enumerate((0.4, 1, 2.5, 6))], 2)
    assert model.corrections.reference.matching.coincidence == 0
    lopsided = textures((0.85, 0.15))[0].astype(float)
    results = [model.apply(gain * lopsided) for gain in (0.5, 0.9, 1.6, 2)]
    assert all(np.mean(result.labels == results[0].labels) > 0.999 for result in results)
