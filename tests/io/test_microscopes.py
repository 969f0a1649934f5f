"""CZI, ND2, LIF, MRC and HDF5."""

import json
import pickle
import struct
import sys

import h5py
import mrcfile
import numpy as np
import pytest
from io_helpers import masked, pixels
from microscope_files import czi, lif, nd2

from texseg import io
from texseg.base.errors import TexsegError
from texseg.io import stores

CZI_XML = """<ImageDocument><Metadata><Information><Image><Dimensions>
<Channels><Channel Name="DAPI"/><Channel Name="GFP"/></Channels>
<S><Scenes><Scene Index="1" Name="B2"/></Scenes></S></Dimensions></Image></Information>
<Scaling><Items><Distance Id="X"><Value>5e-7</Value></Distance><Distance Id="Y"><Value>5e-7</Value></Distance>
<Distance Id="Z"><Value>2e-6</Value></Distance></Items></Scaling></Metadata></ImageDocument>"""


@pytest.fixture(params=["small", "large"], autouse=True)
def size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(stores, "WHOLE_BYTES", 0)
        monkeypatch.setattr(stores, "WIDEST_TILE", 4)


def assert_holds(image, expected):
    """``expected`` is (channels, *label_shape). A worker's copy gives any window of it."""
    np.testing.assert_array_equal(pixels(image), expected)
    region, plane = (slice(1, 4),) * image.ndim, tuple(size - 1 for size in image.planes)
    window = pickle.loads(pickle.dumps(image)).read(region, plane)[0]
    np.testing.assert_array_equal(window, expected[:, *plane, *region])


@pytest.mark.parametrize("compression", [0, 6])
def test_czi_scenes_channels_and_depth(tmp_path, rng, compression):
    values = rng.integers(0, 60000, (2, 2, 5, 8, 9), np.uint16)
    tiles = [
        ({"S": scene, "C": channel, "Z": depth, "X": 500 * scene - 7}, values[scene, channel, depth])
        for scene, channel, depth in np.ndindex(values.shape[:3])
    ]
    with pytest.raises(TexsegError, match=r"2 series.*B2"):
        io.read(czi(tmp_path / "a.czi", tiles, CZI_XML, compression))
    image = io.read(tmp_path / "a.czi", series="B2")
    assert (image.channel_names, image.spacing, image.unit) == (("DAPI", "GFP"), (2, 0.5, 0.5), "um")
    assert_holds(image, values[1])


def test_a_czi_mosaic_is_put_together_without_its_pyramid(tmp_path, rng):
    rgb = rng.integers(0, 255, (16, 18, 3), np.uint8)
    corners = [(0, 0), (0, 9), (8, 0)]
    tiles = [({"M": at, "Y": y, "X": x}, rgb[y : y + 8, x : x + 9]) for at, (y, x) in enumerate(corners)]
    image = io.read(czi(tmp_path / "a.czi", [*tiles, ({"M": 9, "shrink": 2}, 0 * rgb[::2, ::2])]))
    rgb[8:, 9:] = 0
    assert image.colour and masked(image).sum() == masked(image)[8:, 9:].sum() == 8 * 9
    assert_holds(image, rgb.transpose(2, 0, 1))


def test_nd2_positions_times_depth_and_channels(tmp_path, rng):
    values = rng.integers(0, 60000, (3, 2, 5, 8, 9, 2), np.uint16)
    image = io.read(nd2(tmp_path / "a.nd2", values, ["DAPI", "GFP"], (2.0, 0.5)), series=1)
    assert (image.axes, image.channel_names, image.spacing) == ("TZYX", ("DAPI", "GFP"), (2, 0.5, 0.5))
    assert_holds(image, np.moveaxis(values[:, 1], -1, 0))
    stopped = io.read(nd2(tmp_path / "b.nd2", values, ["DAPI", "GFP"], (2.0, 0.5), n_frames=24), series=1)
    assert_holds(stopped, np.moveaxis(values[:2, 1], -1, 0))


def test_nd2_colours_are_stored_blue_first(tmp_path, rng):
    values = rng.integers(0, 60000, (1, 1, 1, 8, 9, 3), np.uint16)
    image = io.read(nd2(tmp_path / "a.nd2", values, ["camera"], (1.0, 0.5)))
    assert image.channel_names == ("red", "green", "blue")
    assert_holds(image, values[0, 0, 0].transpose(2, 0, 1)[::-1])


def test_lif_images_tiles_depth_and_channels(tmp_path, rng):
    images = {name: rng.integers(0, 255, (n, 5, 2, 8, 9), np.uint8) for name, n in (("one", 1), ("tiled", 2))}
    with pytest.raises(TexsegError, match="0: one; 1: tiled M=0; 2: tiled M=1"):
        io.read(lif(tmp_path / "a.lif", images, (2e-6, 5e-7, 25e-8)))
    image = io.read(tmp_path / "a.lif", series=2)
    assert (image.channel_names, image.spacing, image.unit) == (("Green", "Red"), (2, 0.5, 0.25), "um")
    assert_holds(image, images["tiled"][1].swapaxes(0, 1))


def test_the_channels_of_a_lif_sweep_are_named_by_wavelength(tmp_path, rng):
    values = rng.integers(0, 255, (1, 5, 2, 8, 9), np.uint8)
    image = io.read(lif(tmp_path / "a.lif", {"one": values}, (2e-6, 5e-7, 5e-7), sweep=(550e-9, 7.5e-9)))
    assert image.channel_names == ("550 nm", "557.5 nm")
    assert_holds(image, values[0].swapaxes(0, 1))


@pytest.mark.parametrize(("name", "compression"), [("a.mrc", None), ("a.map.gz", "gzip")])
def test_an_mrc_volume(tmp_path, rng, name, compression):
    values = rng.random((5, 8, 9), np.float32)
    with mrcfile.new(tmp_path / name, values, compression) as file:
        file.voxel_size = 2, 3, 4
    image = io.read(tmp_path / name)
    assert (image.axes, image.spacing, image.unit) == ("ZYX", (4, 3, 2), "angstrom")
    assert_holds(image, values[None])


def test_a_tilt_series_is_no_volume_and_imod_s_bytes_are_unsigned(tmp_path, rng):
    values = rng.integers(0, 255, (5, 8, 9), np.uint8)
    with mrcfile.new(tmp_path / "a.st", values.view(np.int8)) as file:
        file.set_image_stack()
    with (tmp_path / "a.st").open("r+b") as file:
        file.seek(152)
        file.write(struct.pack("<ii", 1146047817, 0))
    image = io.read(tmp_path / "a.st")
    assert (image.axes, image.spacing) == ("TYX", None)
    assert_holds(image, values[None])


@pytest.mark.parametrize("naming", ["axistags", "axes", "labels"])
def test_hdf5_datasets_with_named_axes(tmp_path, rng, naming):
    values = rng.integers(1, 999, (5, 8, 9, 6), np.int16)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["affine"], file["other"] = np.eye(3), np.zeros((8, 9))
        dataset = file.create_dataset("scan/raw", data=values, compression="gzip", chunks=(1, 8, 9, 6))
        dataset.attrs.update(element_size_um=[2, 0.5, 0.25], channel_names=list("abcdef"))
        if naming == "labels":
            for dimension, label in zip(dataset.dims, "zyxc", strict=True):
                dimension.label = label
        else:
            tags = json.dumps({"axes": [{"key": key} for key in "zyxc"]})
            dataset.attrs[naming] = tags if naming == "axistags" else "zyxc"
    with pytest.raises(TexsegError, match="0: other, 8×9; 1: scan/raw"):
        io.read(tmp_path / "a.h5")
    image = io.read(tmp_path / "a.h5", series="/scan/raw")
    assert (image.channel_names, image.spacing, image.unit) == (tuple("abcdef"), (2, 0.5, 0.25), "um")
    assert_holds(image, np.moveaxis(values, -1, 0))


def write_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["data"] = values


WRITERS = {
    "czi": ("czifile", lambda path, values: czi(path, [({"Z": z}, one) for z, one in enumerate(values)])),
    "nd2": ("nd2", lambda path, values: nd2(path, values[None, None, ..., None], ["a"], (1.0, 1.0))),
    "lif": (
        "liffile",
        lambda path, values: lif(path, {"a": values.view("u1").reshape(1, 5, 2, 40, 50)}, [1] * 3),
    ),
    "mrc": ("mrcfile", mrcfile.write),
    "hdf5": ("h5py", write_hdf5),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_off_file_or_a_missing_extra_gets_one_line(tmp_path, rng, name, monkeypatch):
    path, (library, write) = tmp_path / f"a.{name}", WRITERS[name]
    write(path, rng.integers(0, 999, (5, 40, 50), np.uint16))
    assert io.read(path).shape == (5, 40, 50)
    data = path.read_bytes()
    for share in (0.02, 0.5, 0.9):
        path.write_bytes(data[: int(share * len(data))])
        with pytest.raises(TexsegError, match=r"^[^\n]*cut off[^\n]*$"):
            io.read(path)
    monkeypatch.delitem(sys.modules, f"texseg.io.{name}")
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(TexsegError, match=r"pip install '\.\[(microscopy|hdf5)\]'"):
        io.read(path)
