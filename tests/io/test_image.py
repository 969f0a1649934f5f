import numpy as np
import pytest
from io_helpers import pixels

from texseg.base.boxes import blocks, streaming_size
from texseg.base.errors import TexsegError
from texseg.base.palette import class_colours
from texseg.base.views import View
from texseg.io.reading import as_image


@pytest.mark.parametrize(
    ("shape", "channel_axis", "label_shape", "n_channels", "colour"),
    [
        ((9, 8), "auto", (9, 8), 1, False),
        ((9, 8, 3), "auto", (9, 8), 3, True),
        ((9, 8, 3), None, (9, 8, 3), 1, False),
        ((3, 9, 8), None, (3, 9, 8), 1, False),
        ((1, 9, 8), None, (1, 9, 8), 1, False),
        ((3, 9, 8), 0, (9, 8), 3, True),
        ((5, 9, 8), "auto", (5, 9, 8), 1, False),
        ((5, 9, 8, 2), -1, (5, 9, 8), 2, False),
        ((2, 5, 9, 8), None, (2, 5, 9, 8), 1, False),
        ((2, 4, 5, 9, 8), 1, (2, 5, 9, 8), 4, False),
    ],
)
def test_axes_of_a_bare_array(shape, channel_axis, label_shape, n_channels, colour):
    image = as_image(np.zeros(shape), channel_axis=channel_axis)
    assert (image.label_shape, image.n_channels, image.colour) == (label_shape, n_channels, colour)
    assert pixels(image).shape == (n_channels, *label_shape)


@pytest.mark.parametrize("shape", [(3, 64, 64), (64, 64, 4), (64, 2, 64), (64, 64, 1), (8, 8, 8, 8)])
def test_an_ambiguous_array_names_channel_axis(shape):
    with pytest.raises(TexsegError, match="channel_axis"):
        as_image(np.zeros(shape))


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (np.zeros((1, 200)), {}, "least size is 4×4"),
        (np.zeros((0, 200)), {}, "least size"),
        (np.zeros(200), {}, "2 or 3 axes"),
        (np.full((8, 8), "a"), {}, "numbers"),
        (np.broadcast_to(0, (10**6, 10**6)), {}, "limit"),
        (np.zeros((8, 8, 1025)), {"channel_axis": 2}, "1,025 channels"),
        (np.zeros((8, 8)), {"channel_axis": 5}, "not an axis"),
        (np.zeros((8, 8)), {"spacing": (1, 0)}, "spacing"),
        (np.zeros((8, 8)), {"spacing": (1, 1, 1)}, "spacing"),
        (np.zeros((8, 8)), {"time": 1}, "no time point 1"),
        (np.zeros((8, 8, 3)), {"channels": [3]}, r"no channel 3.*2 \(blue\)"),
    ],
)
def test_bad_arrays_and_options_name_the_cause(array, options, cause):
    with pytest.raises(TexsegError, match=cause):
        as_image(array, **options)


def test_nan_infinity_and_masked_values_are_not_valid(rng):
    values = np.ma.array(rng.random((6, 7, 3)))
    values[0, 0, 1], values[1, 1, 0], values[2, 2, 2] = np.nan, -np.inf, np.ma.masked
    assert np.argwhere(~as_image(values).read()[1]).tolist() == [[0, 0], [1, 1], [2, 2]]
    assert as_image(values).read((slice(3, 6), slice(0, 7)))[1] is None


def test_channels_and_slices_can_be_chosen(rng):
    values = rng.random((5, 6, 7, 3))
    image = as_image(values, channel_axis=3, channels=["blue", 0], slices=True, spacing=(4, 2, 1))
    assert (image.planes, image.spacing, image.channel_names) == ((5,), (2, 1), ("blue", "red"))
    np.testing.assert_array_equal(pixels(image), [values[..., 2], values[..., 0]])


def test_dask_and_zarr_arrays_are_read_by_window(rng):
    import dask.array
    import zarr

    values = rng.random((20, 30))
    for lazy in (dask.array.from_array(values, (8, 9)), zarr.array(values, chunks=(8, 9))):
        image = as_image(lazy)
        assert image.chunks == (8, 9)
        np.testing.assert_array_equal(image.read((slice(3, 12), slice(5, 22)))[0][0], values[3:12, 5:22])


@pytest.mark.parametrize("key", [..., 2, np.s_[1:4, ::-2], np.s_[..., -1], np.s_[3:3], np.s_[-2:, 1, 1:9:2]])
def test_a_view_indexes_as_numpy_does(rng, key):
    values = rng.random((4, 5, 6))
    expected = values.transpose(2, 0, 1)[::-1]
    np.testing.assert_array_equal(View(values, "abc", "cab", "c")[key], expected[key])


def test_a_view_writes_through(rng):
    values, block = np.zeros((4, 5, 6)), rng.random((2, 3, 5))
    View(values, "abc", "cab", "c")[1:3, :3] = block
    np.testing.assert_array_equal(values.transpose(2, 0, 1)[::-1][1:3, :3], block)


def test_streaming_blocks_cover_every_pixel_once():
    count = np.zeros((7, 33, 50), int)
    for region in blocks(count.shape, streaming_size(count.shape, 500, (2, 8, 8))):
        count[region] += 1
        assert count[region].size <= 500
    assert (count == 1).all()


def test_every_class_has_its_own_lasting_colour():
    assert len(np.unique(class_colours(255), axis=0)) == 256
    np.testing.assert_array_equal(class_colours(3), class_colours(20)[:4])
