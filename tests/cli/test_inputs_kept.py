"""No image in a folder is passed over in silence, and no input of any kind is replaced."""

from pathlib import Path

import numpy as np
import pytest
from cli_helpers import QUICK, snapshot
from io_helpers import dicom_series
from PIL import Image as Pillow

import texseg


def scan(folder, n_slices):
    Path(folder).mkdir(exist_ok=True)
    dicom_series(Path(folder), texseg.datasets.mosaic((n_slices, 20, 24), 2)[0].astype(np.int16))


@pytest.mark.parametrize("n_slices", [1, 5])
def test_dicom_files_do_not_hide_the_other_images(cli, picture, n_slices):
    scan("in", n_slices)
    picture("in/a.png")
    picture("in/b.jpg")
    ran = cli(f"segment in -o out -k 2 {QUICK} --no-overlay")
    assert len(ran.out.splitlines()) == 3 and not ran.remarks
    assert {"a.labels.png", "b.labels.png"} < {path.name for path in Path("out").iterdir()}


def test_a_thumbnail_does_not_make_a_batch_of_one_scan(cli, picture):
    scan("in", 5)
    picture("in/thumbnail.jpg")
    for line in ("segment in -o labels.nii", "fit in -o study.texseg"):
        (remark,) = cli(f"{line} -k 2 {QUICK}").remarks
        assert remark == "Warning: in: passed over 1 image beside the DICOM files: thumbnail.jpg"


def test_images_in_other_formats_are_named_and_overviews_are_not_inputs(cli, picture):
    picture("in/a.tif")
    Path("in/a.tif.ovr").write_bytes(Path("in/a.tif").read_bytes())
    Pillow.open("in/a.tif").save("in/b.TGA")
    ran = cli(f"segment in -o out -k 2 {QUICK} --no-overlay")
    assert ran.remarks == ["Warning: in: passed over 1 image in another format: b.TGA"]
    assert [path.name for path in Path("out").iterdir()] == ["a.labels.tif"]


@pytest.mark.parametrize(
    "line",
    [
        "segment in.png -o a.png --centres c.csv --csv c.csv",
        "segment in.png other.png -o out --centres c.csv --csv c.csv",
        "segment in.png -o c.npy --centres c.npy",
        "segment in.png -o a.png --centres c.npy --confidence c.npy",
        "segment in.png -o a.png --centres c.npy --probabilities c.npy",
        "segment in.png -o a.png --centres c.csv --save-model c.csv",
        "fit in.png -o c.csv --centres c.csv",
        "segment in.png -o other.png --method chan-vese --contour other.png",
    ],
)
def test_the_files_of_settings_are_never_replaced(cli, picture, line):
    picture("other.png", picture("in.png") == 1)
    Path("c.csv").write_text("0.2\n0.8\n")
    np.save("c.npy", [[0.2], [0.8]])
    before, (command, rest) = snapshot(), line.split(" ", 1)
    assert "never replaced" in cli(f"{command} {QUICK} {rest} --overwrite", 1).remarks[0]
    assert snapshot() == before


def test_no_file_of_a_mask_is_replaced(cli, picture):
    for number in range(5):
        picture(f"masks/{number}.tif", picture(f"slices/{number}.tif"))
    before = snapshot()
    assert (
        "never replaced"
        in cli("segment slices --stack --mask masks -o masks/2.tif --overwrite", 1).remarks[0]
    )
    with pytest.raises(texseg.TexsegError, match="never replaced"):
        volume = texseg.read("slices", stack=True)
        texseg.segment(volume, 2, mask="masks", out="masks/2.tif", overwrite=True)
    assert snapshot() == before
