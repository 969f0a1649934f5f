"""The network's views and entries, with a tiny network."""

import math
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from core_helpers import stripes, tiled

import texseg
from texseg.base import boxes
from texseg.features import Deep
from texseg.features.network import Views, extractor, runtime
from texseg.numerics.raster import Raster, block_means
from texseg.study.study import Study
from texseg.study.window import Window


def noise(*shape):
    return np.random.default_rng(0).random(shape)


def fitted(image, **options):
    """The network's extractor, and a function that makes a window on the image."""
    study = Study.of(image, **options)
    source = study.sources[0]

    def window(region=None):
        return Window(source, region or boxes.whole(source.shape), study.scaling, study.steps)

    return Deep().fit(study).parts[1], window


@pytest.fixture
def passes():
    """Records each pass of the network."""
    texseg.fit(noise(16, 16), 2, features="deep")  # the first use measures position
    extractor.recent_tokens.clear()
    with mock.patch.object(
        runtime.Network, "__call__", autospec=True, side_effect=runtime.Network.__call__
    ) as spy:
        yield spy


def test_views_cover_any_length_and_overlap():
    views = Views((14, 14), np.ones((3, 1)), np.zeros(3))
    for length in range(1, 200):
        spans = [view[0] for view in views.touching((slice(0, length), slice(0, 1)), (14 * length - 5, 14))]
        starts, stops = np.array([(span.start, span.stop) for span in spans]).T
        assert (starts[0], stops[-1]) == (0, length) and max(stops - starts) <= views.side
        assert (stops[:-1] - starts[1:] >= views.overlap).all()


def test_each_view_passes_once_for_the_fit_and_all_the_tiles(passes):
    result = texseg.segment(stripes((512, 512))[0], 2, features="deep", workers=4)
    with tiled():
        result.model.apply(stripes((512, 512))[0], workers=4)
    assert [call.args[1].shape for call in passes.call_args_list] == [(280, 280, 3)] * 4


def test_masked_views_are_passed_over(passes):
    mask = np.zeros((900, 900), bool)
    mask[:150, :150] = True
    texseg.segment(noise(900, 900), 2, features="deep", mask=mask)
    assert passes.call_count == 1


@pytest.mark.parametrize(
    ("shape", "options", "pitch"),
    [
        ((400, 400), {}, (14, 14)),
        ((256, 256), {}, (7, 7)),
        ((700, 700), {"scale": 2}, (28, 28)),
        ((400, 200), {"spacing": (1, 2)}, (14, 7)),
        ((6, 40, 40), {}, (1, 7, 7)),
        ((180, 180, 5), {"spacing": (1, 1, 4), "channel_axis": None}, (14, 14, 1)),
    ],
    ids=str,
)
def test_any_box_gets_the_whole_images_vectors_at_the_networks_pitch(shape, options, pitch):
    network, window = fitted(noise(*shape), **options)
    assert network.pitch == pitch
    whole = window().features(network, pitch).stacked()
    assert whole.shape == (len(network.names), *(math.ceil(n / p) for n, p in zip(shape, pitch, strict=True)))
    patches = tuple(slice(n // 3, n - 1) for n in whole.shape[1:])
    part = window(network.views.pixels_in(patches)).features(network, pitch).stacked()
    np.testing.assert_array_equal(part, whole[:, *patches])


def test_blending_is_a_weighted_mean_of_the_views():
    network, window = fitted(noise(400, 400))
    first, second = (slice(0, 16), slice(0, 16)), (slice(0, 16), slice(13, 29))
    left, right = (
        (network.encoder.tokens(network.views.picture(window(), view)) - network.mean) @ network.projection
        for view in (first, second)
    )
    found = window().features(network, network.pitch).stacked()[:, 5].T
    shares = np.array([[0.25], [0.5], [0.75]])
    expected = np.vstack([left[5, :13], (1 - shares) * left[5, 13:] + shares * right[5, :3], right[5, 3:]])
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(("side", "scale"), [(200, 1), (400, 1), (800, 2)])
def test_a_square_shows_in_just_its_own_patches(side, scale):
    image, patches = np.zeros((side, side)), (slice(7, 11), slice(12, 18))
    image[fitted(noise(side, side), scale=scale)[0].views.pixels_in(patches)] = 1
    network, window = fitted(image, scale=scale)
    first = window().features(network, network.pitch).entry(0)
    inside = abs(first - first[0, 0]) > np.ptp(first) / 2
    assert inside[patches].all() and inside.sum() == 4 * 6


def test_any_box_at_any_pitch_is_interpolated_between_the_patches_centres():
    network, window = fitted(noise(400, 400))
    patches = np.pad(window().features(network, network.pitch).entry(0), 1, "edge")
    pixels = Raster(patches, network.pitch, network.pitch).interpolated((400, 400))
    for box in [(slice(0, 400), slice(0, 400)), (slice(3, 50), slice(190, 333))]:
        for pitch in [(1, 1), (4, 4)]:
            found = window(box).features(network, pitch).entry(0)
            np.testing.assert_allclose(found, block_means(pixels[box], pitch), atol=1e-4)


def test_the_network_has_a_thirtieth_of_the_variance_in_falling_order():
    names, maps = texseg.feature_maps(stripes((200, 200), 3)[0], "deep")
    variances = maps.reshape(len(maps), -1).var(axis=1)
    own = variances[[name.startswith("network") for name in names]]
    assert 0.025 < own.sum() / variances.sum() < 0.04 and own.argmax() == 0


def test_many_bands_show_their_classes_whichever_bands_hold_them():
    truth = stripes((64, 128))[1]
    bands = 0.5 + 0.05 * noise(40, 64, 128)
    bands[30:] += truth
    network, window = fitted(bands, channel_axis=0)
    picture = network.views.picture(window(), (slice(0, 10), slice(0, 19))).pixels
    assert picture[:, -100:].mean() - picture[:, :100].mean() > 80


def test_a_resumed_tile_depends_on_all_of_its_views():
    image, corner = noise(600, 600), (slice(0, 40), slice(0, 40))
    network, window = fitted(image)
    before = np.concatenate(network.contents(window(corner)))
    image[500, 500] += 0.5
    np.testing.assert_array_equal(np.concatenate(network.contents(window(corner))), before)
    image[200, 200] = 1 - np.rint(image[200, 200])
    assert not np.array_equal(np.concatenate(network.contents(window(corner))), before)


def test_the_model_decides_the_views():
    network, window = fitted(noise(400, 400))
    narrow = replace(network, views=replace(network.views, side=10))
    assert not np.allclose(*(window().features(each, network.pitch).stacked() for each in (network, narrow)))
