"""What the commands say and write when they learn from strokes."""

import re
from pathlib import Path

import nrrd
import numpy as np
import pytest
import rasterio
import tifffile
from cli_helpers import QUICK, load
from io_helpers import geotiff

import texseg
from texseg.base import limits

NAMES = ("class 1", "class 2", "class 3")


@pytest.fixture
def hints(picture):
    truth = picture("in.png", (40, 120, 200), (96, 120))
    hints = np.zeros(truth.shape, np.uint8)
    hints[8::20] = truth[8::20]
    np.save("hints.npy", hints)
    return hints


def test_probabilities_are_named_and_agree_with_the_labels(cli, hints):
    ran = cli("segment in.png -o a.png --hints hints.npy --probabilities p.ome.tif")
    assert "3 classes" in ran.out and "p.ome.tif" in ran.out
    written = texseg.read("p.ome.tif")
    assert written.channel_names == NAMES
    np.testing.assert_array_equal(written.read()[0], texseg.segment("in.png", hints=hints).probabilities)
    np.testing.assert_array_equal(1 + written.read()[0].argmax(axis=0), load("a.png"))
    assert texseg.io.read_record("p.ome.tif")["hints"]


def test_probabilities_lie_on_the_map(cli, hints):
    geotiff("scene.tif", load("in.png")[None])
    cli(f"segment scene.tif -o a.tif -k 3 {QUICK} --probabilities p.tif")
    with rasterio.open("scene.tif") as scene, rasterio.open("p.tif") as written:
        assert (written.crs, written.transform, written.descriptions) == (scene.crs, scene.transform, NAMES)


def test_a_batch_needs_a_name_for_each_and_replaces_nothing(cli, picture, hints):
    picture("other.png", (200, 40))
    cli("fit in.png --hints hints.npy -o m.texseg")
    line = "apply m.texseg in.png other.png -o out --probabilities"
    assert "put {name} in it" in cli(f"{line} p.tif", 2).remarks[-1]
    Path("other.tif").write_text("mine")
    assert "already exists" in cli(f"{line} {{name}}.tif", 1).remarks[0]
    assert Path("other.tif").read_text() == "mine"
    cli(f"{line} {{name}}.tif --overwrite")
    with tifffile.TiffFile("other.tif") as tiff:
        assert tuple(tiff.imagej_metadata["Labels"]) == NAMES
        assert tiff.asarray()[:, 24, 5].argmax() == 2


def test_maps_may_be_larger_than_what_can_be_held_whole(cli, hints, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DECODED_BYTES", 8 * hints.size)
    line = f"segment in.png -o a.tif -k 3 {QUICK} --overwrite"
    for name in ("p.nrrd", "p.npy"):
        cli(f"{line} --probabilities {name}")
    np.testing.assert_array_equal(nrrd.read("p.nrrd")[0].transpose(0, 2, 1), np.load("p.npy"))


def test_no_line_speaks_of_a_reading_or_of_k(cli, hints):
    lines = "segment in.png -o a.png --hints hints.npy", "fit in.png -o m.texseg --hints hints.npy"
    for line in (*lines, "apply m.texseg in.png -o b.png"):
        ran = cli(line)
        assert "3 classes" in ran.out
        assert not re.search("detail|-k", ran.out, re.IGNORECASE)
        assert not ran.remarks


@pytest.mark.parametrize("command", ["fit in.png -o m.texseg", "segment in.png -o a.png"])
def test_classes_that_cannot_be_told_apart_are_named_once(cli, picture, command):
    picture("in.png", (60, 180), (192, 192))
    hints = np.zeros((192, 192), np.uint8)
    hints[4::16, 8:80], hints[12::16, 8:80], hints[4::16, 110:180] = 1, 2, 3
    np.save("hints.npy", hints)
    (remark,) = cli(f"{command} --hints hints.npy").remarks
    assert re.match("Warning: .*class 1 and class 2 cannot be told apart", remark)
