"""Arrays of the kinds that break tools like this one."""

import warnings

import numpy as np
import pytest
from core_helpers import CHEAP, agreement, every_part, interior, scene, stripes

import texseg
from texseg import TexsegError, TexsegWarning, datasets, metrics
from texseg.features import Wavelet
from texseg.methods import FuzzyCMeans


@every_part
def test_type_units_and_offset_do_not_matter(pair):
    image = scene(datasets.regions((64, 80), 2))
    labels = texseg.segment(image, 2, **pair).labels
    frozen = np.asfortranarray(image, np.float32)
    frozen.flags.writeable = False
    wide = image.astype(np.int64)
    for name, variant in {
        "uint16": (257 * wide).astype(np.uint16),
        "int16": (wide - 1000).astype(np.int16),
        "big-endian": image.astype(">u2"),
        "float16": image.astype(np.float16),
        "read-only, in Fortran order": frozen,
        "tiny": (image * 1e-8).astype(np.float32),
        "huge": (image * 1e6).astype(np.float32),
        "offset": image + 1e9,
        "int64 with an offset": wide + 2**40,
    }.items():
        least = 0.99 if name in ("tiny", "huge") else 0.999  # float32 rounds those two
        assert agreement(texseg.segment(variant, 2, **pair).labels, labels) >= least, name


@every_part
def test_missing_pixels_change_nothing_and_grow_no_ring(pair):
    image, truth = stripes((112, 224))
    y, x = np.indices(truth.shape)
    missing = (np.hypot(y - 56, x - 50) < 17) | ((abs(y - 50) < 12) & (abs(x - 175) < 15)) | (y > 100)
    labels = texseg.segment(image, 2, mask=~missing, **pair).labels
    np.testing.assert_array_equal(labels == 0, missing)
    assert np.mean((labels == truth)[interior(truth) & ~missing]) > 0.98

    np.testing.assert_array_equal(
        texseg.segment(np.where(missing, 1e300, image), 2, mask=~missing, **pair).labels, labels
    )
    # Without a mask the range is sampled at other pixels, which may move a boundary by one.
    unmasked = texseg.segment(np.where(missing, np.nan, image), 2, **pair).labels
    assert agreement(unmasked, labels) >= 0.999
    for variant in (
        np.where(missing, np.where(x % 2, np.inf, -np.inf), image),
        np.ma.array(np.where(missing, 255, image), mask=missing),
    ):
        np.testing.assert_array_equal(texseg.segment(variant, 2, **pair).labels, unmasked)


@every_part
def test_one_hot_pixel_does_no_harm(pair):
    image, truth = stripes((96, 160))
    image = image.astype(np.float32)
    image[30, 30] = 1e9
    assert np.mean((texseg.segment(image, 2, **pair).labels == truth)[interior(truth)]) > 0.95


@every_part
@pytest.mark.parametrize("n_classes", ["auto", 3])
def test_a_constant_image_has_one_class(pair, n_classes):
    with pytest.warns(TexsegWarning, match="constant"):
        result = texseg.segment(np.full((40, 40), 7.5), n_classes, **pair)
    assert result.n_classes == 1 and (result.labels == 1).all() and (result.confidence == 1).all()


@every_part
def test_half_flat_and_half_noise(pair):
    truth = datasets.regions((64, 192), 2, "stripes")
    image = np.where(truth == 1, 0, np.random.default_rng(0).normal(1, 0.2, truth.shape))
    result = texseg.segment(image, 2, **pair)
    assert np.isfinite(result.confidence).all()
    assert np.mean((result.labels == truth)[interior(truth, 24)]) > 0.95


def test_fewer_distinct_vectors_than_classes():
    truth = datasets.regions((32, 32), 2, "stripes")
    with pytest.warns(TexsegWarning, match="fewer classes"):
        result = texseg.segment(truth, 5, **CHEAP)
    assert result.n_classes == 2
    np.testing.assert_array_equal(result.labels, truth)


@pytest.mark.parametrize(
    ("image", "mask"), [(np.full((20, 20), np.nan), None), (np.eye(20), np.zeros((20, 20), bool))]
)
def test_no_valid_pixel_is_an_error(image, mask):
    with pytest.raises(TexsegError, match="no valid pixel"):
        texseg.segment(image, mask=mask)


@every_part
@pytest.mark.parametrize("shape", [(4, 4), (5, 5), (4, 200), (1, 40, 40), (3, 16, 17), (17, 16, 2)], ids=str)
def test_odd_and_tiny_sizes(pair, shape):
    image = np.random.default_rng(0).random(shape)
    for n_classes in ("auto", 2, 20)[: 5 - len(shape)]:
        with warnings.catch_warnings(action="ignore", category=TexsegWarning):
            result = texseg.segment(image, n_classes, channel_axis=None, **pair)
        assert result.labels.shape == result.confidence.shape == shape
        assert 1 <= result.labels.min() <= result.labels.max() <= result.n_classes
        assert np.isfinite(result.confidence).all()


@every_part
@pytest.mark.parametrize("places", [[(7, 9)], [(7, 9), (50, 60)], [(7, slice(None))]], ids=str)
def test_a_mask_of_very_few_pixels(pair, places):
    image, _ = stripes((64, 64))
    mask = np.zeros(image.shape, bool)
    for place in places:
        mask[place] = True
    for n_classes in ("auto", 2):
        with warnings.catch_warnings(action="ignore", category=TexsegWarning):
            result = texseg.segment(image, n_classes, mask=mask, **pair)
        np.testing.assert_array_equal(result.labels > 0, mask)


@every_part
def test_borders_are_mirrored_and_boundaries_are_not_shifted(pair):
    image, truth = stripes((96, 192))
    labels = texseg.segment(image, 2, **pair).labels
    mirrored = texseg.segment(image[:, ::-1], 2, **pair).labels[:, ::-1]
    for found in (labels, mirrored):
        assert np.mean(found[:, :6] == 1) > 0.9 and np.mean(found[:, -6:] == 2) > 0.9
    # One class may claim some of the other's edge, but it must claim as much whichever side it is on.
    assert abs(np.mean(labels == 1) - np.mean(mirrored == 1)) * truth.shape[1] < 1.5


@every_part
def test_thick_slices_shorten_the_reach_along_them(pair):
    truth = np.broadcast_to(np.repeat([1, 2], 10)[:, None, None], (20, 40, 40))
    result = texseg.segment(scene(truth), 2, spacing=(4, 1, 1), **pair)
    assert np.mean((result.labels == truth)[interior(truth, 3)]) > 0.95
    for part in (result.model.extractor, result.model.labeller):
        assert part.halo[0] <= part.halo[1] == part.halo[2]
    assert result.model.extractor.halo[0] <= 0.75 * result.model.extractor.halo[1]
    metres = texseg.segment(scene(truth), 2, spacing=(0.004, 0.001, 0.001), **pair)
    np.testing.assert_array_equal(metres.labels, result.labels)


def test_wavelengths_too_fine_for_an_axis_are_left_out():
    volume = np.random.default_rng(0).random((8, 16, 16))
    even, thick = (texseg.feature_maps(volume, "energy", spacing=s)[0] for s in (1, (4, 1, 1)))
    assert set(thick) < set(even)


@pytest.mark.parametrize("fuzziness", [None, 1.01])
def test_fuzzy_c_means_on_64_features(fuzziness):
    image, truth = datasets.binary_noise((128, 128))
    result = texseg.segment(image, 2, features=Wavelet(weight=2), method=FuzzyCMeans(fuzziness=fuzziness))
    assert metrics.accuracy(result.labels, truth) > 0.9
    np.testing.assert_allclose(result.memberships.sum(axis=0), 1, rtol=1e-5)


def test_a_pixel_on_a_fuzzy_centre_belongs_to_it():
    truth = datasets.regions((16, 16), 2, "stripes")
    shares = texseg.segment(truth, 2, features="intensity", method="fcm").memberships
    np.testing.assert_allclose(shares, [truth == 1, truth == 2], atol=1e-6)


def test_a_bare_array_of_three_channels_is_colour_unless_told_otherwise():
    image = np.random.default_rng(0).random((20, 24, 3))
    assert texseg.segment(image, 2, **CHEAP).labels.shape == (20, 24)
    assert texseg.segment(image, 2, channel_axis=None, **CHEAP).labels.shape == (20, 24, 3)


def test_time_points_share_one_model():
    image, truth = stripes((32, 64))
    frames = np.stack([image, scene(np.full_like(truth, 2)), np.full(truth.shape, np.nan)])
    result = texseg.segment(texseg.Image.of(frames, "TYX"), 2, features="intensity", method="fcm")
    assert agreement(result.labels, [truth, np.full_like(truth, 2), 0 * truth]) > 0.999
    assert result.memberships.shape == (2, *frames.shape)


def test_changing_the_array_afterwards_does_not_change_the_result():
    image, _ = stripes((32, 32))
    expected = texseg.segment(image, 2, **CHEAP).confidence
    result = texseg.segment(image, 2, **CHEAP)
    texseg.segment(image, 3, **CHEAP)  # the first result no longer holds its features
    image[:] = 0
    np.testing.assert_array_equal(result.confidence, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"image": np.eye(200)[:1]}, "least size is 4×4"),
        ({"image": np.zeros((0, 9))}, "least size"),
        ({"image": np.arange(50)}, "2 or 3 axes"),
        ({"image": np.zeros((3, 64, 64))}, "channel_axis"),
        ({"image": np.full((9, 9), "a")}, "must be numbers"),
        ({"n_classes": 0}, "n_classes must"),
        ({"n_classes": 256}, "n_classes must"),
        ({"n_classes": 2.5}, "n_classes must"),
        ({"n_classes": "many"}, "n_classes must"),
        ({"features": "gabor"}, "one of .*fractal"),
        ({"method": 3}, "one of .*kmeans"),
        ({"features": texseg.methods.KMeans()}, "features must"),
        ({"method": Wavelet()}, "method must"),
        ({"scale": 0}, "scale must"),
        ({"seed": -1}, "seed must"),
        ({"workers": 0}, "workers must"),
        ({"memory": "plenty"}, "memory must"),
        ({"memory": 2}, "memory must"),
        ({"memory": [2]}, "memory must"),
        ({"spacing": (1, 0)}, "spacing must"),
        ({"mask": np.ones((16, 17))}, "16×17.*16×16"),
        ({"hints": np.full((16, 16), -1)}, "hints hold the label -1"),
        ({"hints": np.full((16, 16), 3), "n_classes": 2}, "class 3, but n_classes is 2"),
    ],
)
def test_bad_arguments_get_one_line(options, message):
    with pytest.raises(TexsegError, match=message) as caught:
        texseg.segment(**{"image": np.eye(16)} | options)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("typed", "meant"), [("k", "n_classes"), ("nclasses", "n_classes"), ("chanels", "channels")]
)
def test_a_mistyped_keyword_names_the_call_and_the_right_one(typed, meant):
    with pytest.raises(TypeError, match=rf"segment\(\).*'{typed}'. Did you mean '{meant}'"):
        texseg.segment(np.zeros((8, 8)), **{typed: 3})
