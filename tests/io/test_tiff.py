import json
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
import SimpleITK
import tifffile
from io_helpers import pixels, write_random_labels

from texseg import io
from texseg.base.errors import TexsegError
from texseg.base.palette import class_colours
from texseg.io import npy, stores, tiff_store, tiff_writer
from texseg.io.reading import as_image

LAYOUTS = [
    {},
    {"byteorder": ">", "bigtiff": True},
    {"tile": (32, 48)},
    {"tile": (32, 48), "compression": "zlib", "predictor": True},
    {"rowsperstrip": 7, "compression": "lzw"},
    {"rowsperstrip": 1000, "compression": "zstd", "byteorder": ">"},
]


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(stores, "WHOLE_BYTES", 0)
    monkeypatch.setattr(stores, "WIDEST_TILE", 64)
    monkeypatch.setattr(tiff_store, "RUN_BYTES", 5000)
    monkeypatch.setattr(stores, "MAPPED_BYTES", 1000)
    monkeypatch.setattr(tiff_writer, "LARGEST_PAGE", 0)


def assert_windows_match(image, expected, rng):
    corners = np.sort(rng.integers(0, np.reshape(image.shape, (-1, 1)), (20, image.ndim, 2)))
    regions = [tuple(slice(low, high + 1) for low, high in ends.tolist()) for ends in corners]
    regions.append(tuple(slice(0, size) for size in image.shape))
    with ThreadPoolExecutor(4) as pool:
        for region, (values, _) in zip(regions, pool.map(image.read, regions), strict=True):
            np.testing.assert_array_equal(values, expected[:, *region])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("axes", ["YX", "YXS", "SYX", "ZYX", "ZYXS"])
def test_windows_from_any_thread_or_process_match_the_whole(tmp_path, rng, as_if_large, layout, axes):
    values = rng.integers(0, 2**16, [{"Z": 5, "Y": 70, "X": 101, "S": 3}[axis] for axis in axes], np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb" if "S" in axes else "minisblack", **layout)
    expected = np.moveaxis(values, axes.index("S"), 0) if "S" in axes else values[None]
    assert_windows_match(pickle.loads(pickle.dumps(io.read(tmp_path / "a.tif"))), expected, rng)


@pytest.mark.parametrize(("order", "dtype"), [("C", "<f4"), ("F", "<f8"), ("C", ">i2")])
def test_npy_is_read_by_window(tmp_path, rng, as_if_large, order, dtype):
    values = np.asarray(rng.random((9, 30, 41)) * 100, dtype, order)
    np.save(tmp_path / "a.npy", values)
    assert_windows_match(pickle.loads(pickle.dumps(io.read(tmp_path / "a.npy"))), values[None], rng)


@pytest.mark.parametrize("key", [np.s_[1:3], np.s_[:, 2:5], np.s_[1:, 1:4, 2:6], np.s_[2, :, 3]])
def test_npy_is_written_by_window(tmp_path, rng, key):
    expected = np.zeros((4, 6, 7), np.float32)
    expected[key] = rng.random(expected[key].shape)
    npy.create_array(tmp_path / "a.npy", expected.shape, np.float32)[key] = expected[key]
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), expected)


@pytest.mark.parametrize("layout", [{}, {"tile": (256, 256), "compression": "zstd"}, {"compression": "zstd"}])
def test_a_window_of_a_large_file_takes_little_memory(tmp_path, layout):
    tifffile.imwrite(tmp_path / "a.tif", np.ones((6000, 6000), np.uint8), **layout)
    tracemalloc.start()
    values, _ = io.read(tmp_path / "a.tif").read((slice(3000, 3300), slice(3000, 3300)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert values.all()
    assert peak < 4e6


def test_decoded_files_are_let_go_and_decoded_again(monkeypatch):
    monkeypatch.setattr(stores, "decoded_files_memory", lambda: 0)
    decoded = []
    files = [stores.Decoded(lambda n: decoded.append(n) or np.full(4, n), n) for n in range(6)]
    assert (files[5][0], files[0][0]) == (5, 0)
    assert decoded == [0, 1, 2, 3, 4, 5, 0]


def test_a_pickled_file_is_decoded_only_when_read(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros(4))
    copy = pickle.loads(pickle.dumps(stores.Decoded(np.load, tmp_path / "a.npy")))
    np.save(tmp_path / "a.npy", np.ones(4))
    assert (copy.shape, copy[0]) == ((4,), 1)


def test_the_file_s_axes_decide(tmp_path, rng):
    values = rng.integers(0, 256, (3, 20, 30), np.uint8)
    tifffile.imwrite(tmp_path / "stack.tif", values, photometric="minisblack")
    tifffile.imwrite(tmp_path / "rgb.tif", values, photometric="rgb")
    tifffile.imwrite(tmp_path / "time.tif", values, imagej=True, metadata={"axes": "TYX"})
    tifffile.imwrite(tmp_path / "bands.tif", values, imagej=True, metadata={"axes": "CYX"})
    images = [io.read(tmp_path / f"{name}.tif") for name in ("stack", "rgb", "time", "bands")]
    assert [(image.axes, image.n_channels, image.colour) for image in images] == [
        ("ZYX", 1, False),
        ("YX", 3, True),
        ("TYX", 1, False),
        ("YX", 3, False),
    ]
    assert io.read(tmp_path / "stack.tif", channel_axis=0).n_channels == 3
    assert io.read(tmp_path / "rgb.tif", channel_axis=None).shape == (3, 20, 30)


def test_an_array_saved_with_channels_last_is_not_taken_for_a_volume(tmp_path, rng):
    values = rng.random((20, 30, 2))
    tifffile.imwrite(tmp_path / "a.tif", values)
    with pytest.raises(TexsegError, match="set channel_axis"):
        io.read(tmp_path / "a.tif")
    np.testing.assert_array_equal(pixels(io.read(tmp_path / "a.tif", channel_axis=-1))[1], values[..., 1])


@pytest.fixture
def hyperstack(tmp_path, rng):
    values = rng.integers(0, 999, (2, 3, 4, 20, 30), np.uint16)
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2000, "PhysicalSizeZUnit": "nm"}
    metadata = {"axes": "TCZYX", "Channel": {"Name": ["DAPI", "GFP", "RFP"]}, **sizes}
    tifffile.imwrite(tmp_path / "a.ome.tif", values, photometric="minisblack", metadata=metadata)
    return tmp_path / "a.ome.tif", values


def test_ome_axes_names_and_sizes(hyperstack):
    path, values = hyperstack
    image = io.read(path)
    assert (image.planes, image.shape, image.unit) == ((2,), (4, 20, 30), "um")
    assert image.spacing == pytest.approx((2, 0.5, 0.25))
    np.testing.assert_array_equal(pixels(image), values.swapaxes(0, 1))
    np.testing.assert_array_equal(pixels(io.read(path, channels=["GFP"], time=1))[0], values[1, 1])


@pytest.mark.parametrize("name", ["labels.ome.tif", "labels.tif"])
def test_outputs_keep_axes_and_pixel_size(tmp_path, hyperstack, name):
    image = io.read(hyperstack[0], slices=True)
    labels = write_random_labels(tmp_path / name, image)
    with PIL.Image.open(tmp_path / name) as written:
        assert written.mode == "L"
        written.seek(5)
        np.testing.assert_array_equal(written, labels[1, 1])
    again = io.read(tmp_path / name)
    assert (again.axes, again.unit, again.spacing) == ("TZYX", "um", pytest.approx((2, 0.5, 0.25)))


@pytest.mark.parametrize("name", ["labels.ome.tif", "labels.tif"])
def test_large_outputs_are_tiled(tmp_path, as_if_large, name):
    labels = write_random_labels(tmp_path / name, as_image(np.zeros((2, 300, 530)), channel_axis=None))
    with tifffile.TiffFile(tmp_path / name) as tiff:
        assert tiff.pages.first.is_tiled
        np.testing.assert_array_equal(tiff.asarray(), labels)


@pytest.mark.parametrize(
    ("options", "spacing", "unit"),
    [
        ({"imagej": True, "resolution": (4, 2), "metadata": {"unit": "\\u00B5m"}}, (0.5, 0.25), "um"),
        ({"resolution": (20000, 20000), "resolutionunit": "centimeter"}, (5e-5, 5e-5), "cm"),
        ({"resolution": (118.11, 118.11), "resolutionunit": "centimeter"}, None, None),
        ({"resolution": (72, 72)}, None, None),
    ],
)
def test_a_calibration_is_a_pixel_size_but_a_print_resolution_is_not(tmp_path, options, spacing, unit):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((8, 8), np.uint8), **options)
    image = io.read(tmp_path / "a.tif")
    assert (image.spacing, image.unit) == (spacing, unit)


def test_several_series_are_listed_and_a_thumbnail_is_not_one(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        tiff.write(np.zeros((8, 9), np.uint8), metadata={"Name": "left"})
        tiff.write(np.ones((10, 11), np.uint8), metadata={"Name": "right"})
    with pytest.raises(TexsegError, match=r"--series.*0: left, 8×9; 1: right"):
        io.read(tmp_path / "a.ome.tif")
    assert {io.read(tmp_path / "a.ome.tif", series=series).shape for series in (1, "1", "right")} == {
        (10, 11)
    }
    with tifffile.TiffWriter(tmp_path / "b.tif") as tiff:
        tiff.write(np.zeros((80, 90), np.uint8), metadata=None)
        tiff.write(np.zeros((7, 7, 3), np.uint8), metadata=None, subfiletype=1)
    assert io.read(tmp_path / "b.tif").shape == (80, 90)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_pages_written_in_a_loop_are_a_stack(tmp_path, rng, as_if_large, compression):
    values = rng.integers(0, 256, (6, 20, 30), np.uint8)
    for page in values:
        tifffile.imwrite(tmp_path / "a.tif", page, append=True, compression=compression)
    np.testing.assert_array_equal(pixels(pickle.loads(pickle.dumps(io.read(tmp_path / "a.tif"))))[0], values)


@pytest.mark.parametrize(("name", "subifds"), [("a.tif", 0), ("a.tif", 2), ("a.ome.tif", 2)])
def test_a_pyramid_is_read_at_its_finest_level(tmp_path, rng, name, subifds):
    values = rng.integers(0, 256, (256, 256, 3), np.uint8)
    with tifffile.TiffWriter(tmp_path / name) as tiff:
        tiff.write(values, tile=(64, 64), subifds=subifds)
        for step in (2, 4):
            tiff.write(values[::step, ::step], tile=(64, 64), subfiletype=int(subifds > 0))
    np.testing.assert_array_equal(pixels(io.read(tmp_path / name)), np.moveaxis(values, -1, 0))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # tifffile's, of the guess that is tested
@pytest.mark.parametrize(
    ("shape", "dtype", "axis"), [((4, 20, 30), "u1", 0), ((20, 30, 4), "f4", 2), ((6, 2, 20, 30), "u2", 1)]
)
def test_a_saved_array_s_channels_are_not_taken_for_alpha_or_slices(tmp_path, rng, shape, dtype, axis):
    values = rng.integers(0, 9, shape).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", values)
    with pytest.raises(TexsegError, match="set channel_axis"):
        io.read(tmp_path / "a.tif")
    image = io.read(tmp_path / "a.tif", channel_axis=axis)
    np.testing.assert_array_equal(pixels(image), np.moveaxis(values, axis, 0))
    np.testing.assert_array_equal(
        io.read_labels(tmp_path / "a.tif", as_image(values, channel_axis=None)), values
    )


def test_imagej_s_signed_values_are_restored(tmp_path, rng):
    values = rng.integers(-1000, 1000, (8, 9))
    calibration = {"cf": 0, "c0": -32768.0, "c1": 1.0, "vunit": "Gray Value"}
    tifffile.imwrite(
        tmp_path / "a.tif", (values + 32768).astype(np.uint16), imagej=True, metadata=calibration
    )
    np.testing.assert_array_equal(pixels(io.read(tmp_path / "a.tif"))[0], values)


def test_imagej_gets_the_class_colours_and_others_the_numbers(tmp_path):
    labels = write_random_labels(tmp_path / "a.tif", as_image(np.zeros((8, 9))))
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        np.testing.assert_array_equal(tiff.pages.first.colormap.T[:4] >> 8, class_colours(3))
    written = SimpleITK.ReadImage(tmp_path / "a.tif")
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(written), labels)


def test_a_mask_over_time_follows_the_chosen_time_point(tmp_path, hyperstack):
    mask = write_random_labels(tmp_path / "mask.tif", io.read(hyperstack[0]))
    np.testing.assert_array_equal(
        io.read_labels(tmp_path / "mask.tif", io.read(hyperstack[0], time=1)), mask[1]
    )


@pytest.mark.parametrize(
    "options", [{}, {"channels": ["RFP", 0], "time": 1, "slices": True, "spacing": (3, 2, 1)}]
)
def test_the_selection_reads_the_same_image_again(hyperstack, options):
    image = io.read(hyperstack[0], **options)
    again = io.read(hyperstack[0], **json.loads(json.dumps(image.selection)))
    assert (again.planes, again.voxel) == (image.planes, image.voxel)
    np.testing.assert_array_equal(pixels(again), pixels(image))
