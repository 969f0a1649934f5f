import csv
import json
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile
from cli_helpers import QUICK, load, snapshot
from io_helpers import dicom_series

import texseg


def test_defaults_give_the_labels_of_the_library(cli, picture):
    image, truth = texseg.datasets.mosaic((128, 128), 2)
    picture("in.png", image)
    ran = cli("segment in.png -o labels.png -k 2")
    labels = load("labels.png")
    assert np.array_equal(labels, texseg.segment(image, 2).labels)
    assert texseg.metrics.accuracy(labels, truth) > 0.9
    assert np.ptp(load("labels.overlay.png"), axis=2).mean() > 20  # in colour
    assert f"{(labels == 2).mean():.1%}" in ran.out
    assert not ran.remarks


def test_the_command_says_which_reading_it_chose_and_how_to_get_the_other(cli, picture):
    picture("in.png", texseg.datasets.mosaic((128, 128), 2)[0])
    chosen = cli("segment in.png -o auto.png -k 2").out
    assert "Detail: coarse (regions of one texture). For phases to the pixel, add --detail fine" in chosen
    assert "Detail" not in cli("segment in.png -o fine.png -k 2 --detail fine --exposure fixed").out
    assert np.array_equal(
        load("fine.png"), texseg.segment("in.png", 2, detail="fine", exposure="fixed").labels
    )


def test_every_output(cli, picture):
    truth = picture("in.png", (60, 180, 180))
    cli(
        f"segment in.png -o out/labels.npy -k 2 {QUICK} --seed 5 --spacing 2 --csv out/sizes.csv "
        "--report out/page.html --confidence out/sure.tif --polygons out/edges.geojson "
        "--save-model out/m.texseg"
    )
    assert np.array_equal(load("out/labels.npy"), np.minimum(truth, 2))
    rows = list(csv.DictReader(Path("out/sizes.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["file"], row["pixels"], row["area"]) for row in rows] == [
        ("in.png", "960", "3840"),
        ("in.png", "1920", "7680"),
    ]
    assert json.loads(Path("out/labels.npy.record.json").read_text("utf-8-sig"))["seed"] == 5
    assert "texseg segment in.png -o out/labels.npy" in Path("out/page.html").read_text("utf-8-sig")
    assert "Contact sheet" not in Path("out/page.html").read_text("utf-8-sig")
    assert 0.5 < tifffile.imread("out/sure.tif").mean() <= 1
    assert len(json.loads(Path("out/edges.geojson").read_text("utf-8-sig"))["features"]) == 2
    assert texseg.load_model("out/m.texseg").n_classes == 2


def test_a_second_format_needs_no_overwrite(cli, picture):
    picture("in.png")
    for name in ("labels.png", "labels.tif"):
        cli(f"segment in.png -o {name} -k 2 {QUICK}")
    cli(f"segment in.png -o bare.png -k 2 {QUICK} --no-overlay")
    expected = {
        "in.png",
        "labels.png",
        "labels.overlay.png",
        "labels.tif",
        "labels.tif.overlay.png",
        "bare.png",
    }
    assert set(snapshot()) == expected


def test_mask_and_hints(cli, picture):
    truth = picture("in.png")
    mask, hints = np.full_like(truth, 255), np.zeros_like(truth)
    mask[:10], hints[20, 5:15], hints[20, 45:55] = 0, 2, 1
    picture("mask.png", mask)
    picture("hints.png", hints)
    cli(f"segment in.png -o labels.png -k 2 {QUICK} --mask mask.png --hints hints.png")
    assert np.array_equal(load("labels.png"), np.where(mask, 3 - truth, 0))


def test_channels_time_and_slices(cli):
    values = np.random.default_rng(0).integers(0, 10, (2, 5, 2, 24, 24)).astype(np.uint8)
    values[0, :, 1, :12] += 100
    values[1, :, 1, :, :12] += 100
    tifffile.imwrite("in.ome.tif", values, metadata={"axes": "TZCYX", "Channel": {"Name": ["DAPI", "GFP"]}})
    cli(f"segment in.ome.tif -o labels.ome.tif -k 2 {QUICK} --channels GFP --time 1 --slices")
    assert np.array_equal(tifffile.imread("labels.ome.tif"), 1 + (values[1, :, 1] > 50))
    assert texseg.io.read_record("labels.ome.tif")["slices"]


def test_a_dicom_series_is_chosen_and_lands_in_nifti(cli):
    volume = np.random.default_rng(0).integers(0, 10, (6, 16, 20)).astype(np.uint16)
    volume[:, :, :5] += 100
    dicom_series(Path("scan"), volume, SeriesDescription="late")
    dicom_series(Path("scan"), volume[:5], prefix="b", SeriesInstanceUID="1.2.3.9", SeriesDescription="early")
    assert "--series" in cli(f"segment scan -o out -k 2 {QUICK}", 1).remarks[0]
    cli(f"segment scan -o out -k 2 {QUICK} --series late")
    labels = nibabel.load("out/scan.labels.nii.gz")
    assert sorted(labels.header.get_zooms()) == [1.5, 2, 3]
    assert (labels.get_fdata() == 2).sum() == 6 * 16 * 5


def test_the_channel_axis_is_asked_for_by_its_option(cli, picture):
    picture("in.npy", shape=(3, 20, 20))
    assert "--channel-axis" in cli(f"segment in.npy -o a.npy -k 2 {QUICK}", 1).remarks[0]
    for axis, shape in (("0", (20, 20)), ("none", (3, 20, 20))):
        cli(f"segment in.npy -o {axis}.npy -k 2 {QUICK} --channel-axis {axis}")
        assert load(f"{axis}.npy").shape == shape


def test_a_warning_is_one_line_that_names_the_file(cli, picture):
    picture("flat.png", np.full((20, 20), 7))
    ran = cli("segment flat.png -o labels.png -k 3")
    assert ran.remarks == ["Warning: flat.png is constant, so there is one class"]
    assert "1 class" in ran.out


def test_memory_and_workers_leave_the_labels_alone(cli, picture):
    truth = picture("in.npy", shape=(300, 300))
    cli(f"segment in.npy -o labels.tif -k 2 {QUICK} --memory 2MB --workers 1")
    assert np.array_equal(tifffile.imread("labels.tif"), truth)
    assert texseg.io.read_record("labels.tif")["memory"] == 2_000_000


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("gone.png -o x.png", 1, "gone.png: No such file"),
        ("empty.png -o x.png", 1, "empty.png: the file is empty"),
        ("cut.png -o x.png", 1, "cut.png: "),
        ("'new\nline.png' -o x.png", 1, "new\\nline.png"),
        ("in.png", 2, "--output"),
        ("in.png -o x.jpg", 1, ".png"),
        ("in.png -o in.png --overwrite", 1, "never replaced"),
        ("in.png -o link.png --overwrite", 1, "never replaced"),
        ("in.png -o old.png --mask old.png --overwrite", 1, "never replaced"),
        ("x.overlay.png -o x.png --overwrite", 1, "never replaced"),
        ("in.png -o old.png", 1, "--overwrite"),
        ("in.png -o x.png", 1, "x.overlay.png: already exists"),
        ("in.png -o y.png --report old.html", 1, "--overwrite"),
        ("in.png -o y.png --csv in.png --overwrite", 2, ".csv"),
        ("in.png -o y.png --save-model old.png --overwrite", 2, "an image's name"),
        ("in.png -o y.tif --confidence y.tif", 1, "two outputs"),
        ("in.png -o y.tif --confidence y.png", 1, "must end with"),
        ("in.png -o y.tif --probabilities y.png", 1, "must end with"),
        ("in.png -o y.tif --probabilities y.geojson", 1, "must end with"),
        ("in.png -o y.tif --confidence p.tif --probabilities p.tif", 1, "two outputs"),
        ("in.png -o in.png/y.png", 1, "cannot write"),
        ("in.png old.png -o y.png", 2, "{name}"),
        ("in.png -o y.png --mask small.png", 1, "10×10"),
        ("in.png old.png -o out --mask gone.png", 1, "gone.png"),
        ("in.png old.png -o out --hints {name}.gone.png", 1, "in.gone.png"),
        ("in.png -o y.png -k 0", 2, "from 1 to 255"),
        ("in.png -o y.png --memory lots", 2, "500MB"),
        ("in.png -o y.png --workers 0", 2, "--workers"),
        ("in.png old.png -o out --scale 0", 1, "scale"),
        ("in.png old.png -o out --seed -1", 1, "seed"),
        ("in.png -o y.png --features gabor", 2, "fractal"),
        ("in.png -o y.png --method kmeans --fuzziness 2", 2, "--method fcm"),
        ("in.png -o y.png --method fcm --fuzziness 1", 1, "fuzziness"),
        ("in.png -o y.png --method fcm --fuzziness high", 2, "--fuzziness"),
        ("in.png -o y.png --method kmeans --centres in.png", 2, "--centres"),
        ("in.png -o y.png --channels 4", 1, "no channel"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(cli, picture, monkeypatch, arguments, status, cause):
    for name in ("in.png", "old.png", "x.overlay.png"):
        picture(name)
    picture("small.png", shape=(10, 10))
    for name in ("empty.png", "old.html"):
        Path(name).touch()
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:400])
    Path("link.png").symlink_to("in.png")
    started = []
    monkeypatch.setattr(texseg.api, "segment", lambda *arguments, **_: started.append(arguments))
    before = snapshot()
    (line,) = cli(f"segment {arguments}", status).remarks
    assert line.startswith("Error: ") and cause in line and "unexpected" not in line
    assert snapshot() == before and not started


def test_overwrite_replaces_outputs(cli, picture):
    picture("in.png", (40, 120, 200))
    cli(f"segment in.png -o labels.png -k 2 {QUICK}")
    cli(f"segment in.png -o labels.png -k 3 {QUICK} --overwrite")
    assert load("labels.png").max() == 3


def test_only_debug_shows_a_traceback(cli, picture, monkeypatch):
    picture("in.png")
    monkeypatch.setattr(texseg.api, "segment", lambda *_, **__: 1 / 0)
    (line,) = cli("segment in.png -o labels.png", 1).remarks
    assert "ZeroDivisionError" in line and "--debug" in line
    assert any("Traceback" in line for line in cli("--debug segment in.png -o labels.png", 1).remarks)
