"""The pixels that features are given: mirrored, filled and resampled."""

import numpy as np
import pytest
from scipy import ndimage

from texseg.base import boxes
from texseg.kernels.fill import mirror_fill
from texseg.numerics import resampling
from texseg.study.pixels import places_near
from texseg.study.study import Study


@pytest.mark.parametrize(("shape", "halo"), [((9, 12), (3, 40)), ((5, 6, 7), (11, 0, 2))])
def test_the_border_is_mirrored_as_numpy_does(shape, halo):
    (window,) = Study.of(np.random.default_rng(0).random(shape)).windows(10**6, 64)
    bare = window.pixels((0,) * len(shape))[0]
    np.testing.assert_array_equal(window.pixels(halo)[0], np.pad(bare, np.c_[halo, halo], "symmetric"))


@pytest.mark.parametrize(("shape", "steps"), [((60, 70), (1, 1)), ((12, 30, 30), (3, 1, 1))])
def test_masked_pixels_are_filled_from_valid_ones_nearby(shape, steps):
    valid = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 3) > 0.02
    origins = np.indices(shape, np.float32)
    mirror_fill(origins, valid, steps, 5, np.full(len(shape), -1.0))
    depth = ndimage.distance_transform_edt(~valid, steps)
    np.testing.assert_array_equal(origins[0] < 0, depth > 5)
    filled = depth <= 5
    moves = np.linalg.norm((origins - np.indices(shape))[:, filled].T * steps, axis=1)
    assert valid[*origins[:, filled].astype(int)].all()
    assert (moves <= 2 * depth[filled] + 1e-9).all()
    assert np.isclose(moves, 2 * depth[filled]).mean() > 0.75  # the rest lack room for a whole reflection


@pytest.mark.parametrize("zoom", [(2.5, 1.0), (0.4, 0.7)])
def test_resampling_follows_a_smooth_image_in_any_tile(zoom):
    def smooth(y, x):
        return np.sin(y / 9) + np.cos(x / 7)

    def read(region):
        return smooth(*np.mgrid[region])[None], None

    shape = resampling.zoomed_shape((80, 90), zoom)
    whole = resampling.resample(read, boxes.whole(shape), zoom, (80, 90))[0][0]
    expected = smooth(*((at + 0.5) / z - 0.5 for at, z in zip(np.indices(shape), zoom, strict=True)))
    np.testing.assert_allclose(whole[5:-5, 5:-5], expected[5:-5, 5:-5], atol=0.005)
    tile = np.s_[7:20, 11:50]
    np.testing.assert_allclose(resampling.resample(read, tile, zoom, (80, 90))[0][0], whole[tile])


def test_a_window_gives_the_same_pixels_whatever_it_read_before():
    image = np.random.default_rng(0).random((90, 100))
    mask = np.hypot(*(np.indices(image.shape) - 45)) < 40
    fresh, used = (Study.of(image, mask=mask).windows(10**6, 64)[0] for _ in range(2))
    used.pixels((9, 9))[:] = -1
    np.testing.assert_array_equal(used.pixels((1, 1)), fresh.pixels((1, 1)))
    assert used.scaled(np.s_[40:50, 40:50])[1] is None


def test_a_place_near_a_pixel_is_its_own_past_the_edge_or_the_mask():
    mask = np.ones((8, 10), bool)
    mask[4, 6] = False
    (window,) = Study.of(np.random.default_rng(0).random((8, 10)), mask=mask).windows(10**6, 64)
    places = places_near(window, np.array([[0, 4, 7], [0, 4, 9]]), np.array([[0, 2], [-1, -1]]))
    assert places.tolist() == [[2, 44, 79], [0, 33, 68]]
