"""A batch that is stopped and run again ends as an unbroken one does, and trusts no other run's outputs."""

import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from cli_helpers import QUICK, load, snapshot
from io_helpers import geotiff

import texseg
from texseg.execution import cluster
from texseg.io import atomic

EVERYTHING = (
    "--csv all.csv --report all.html --confidence sure/{name}.tif --probabilities odds/{name}.tif "
    "--save-model models/{name}.texseg"
)


@pytest.fixture
def study(picture):
    for number in range(3):
        picture(f"in/{number}.png", (40 + 10 * number, 180), shape=(24, 30))


@pytest.fixture
def stop_after(monkeypatch):
    """Ctrl-C comes as soon as this many files are in place."""
    move = atomic._move

    def arm(n_files):
        written = itertools.count(1)

        def move_and_stop(draft, target):
            move(draft, target)
            if next(written) == n_files:
                raise KeyboardInterrupt

        monkeypatch.setattr(atomic, "_move", move_and_stop)

    return arm


@pytest.fixture
def fits(monkeypatch):
    started, segment = [], texseg.api.segment
    monkeypatch.setattr(texseg.api, "segment", lambda *a, **k: started.append(a[0]) or segment(*a, **k))
    return started


def clear():
    for path in set(Path().iterdir()) - {Path("in")}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize(
    "wanted",
    [
        f"-o out {EVERYTHING}",
        "-o out/{name}.npy --csv {name}.csv",
        "-o {name}.geojson --no-overlay --csv all.csv",
    ],
)
def test_wherever_it_stops(cli, study, stop_after, wanted):
    line = f"segment in {wanted} -k 2 {QUICK} --workers 1"
    printed, unbroken = cli(line).out, snapshot()
    for n_files in range(1, len(unbroken) - 2):
        clear()
        stop_after(n_files)
        cli(line, 130)
        assert cli(line).out == printed
        assert snapshot() == unbroken


@pytest.mark.parametrize("ending", [".png", ".tif", ".ome.tif", ".npy", ".nii.gz", ".nrrd", ".zarr"])
def test_finished_inputs_are_not_labelled_again(cli, study, fits, ending):
    line = f"segment in -o out/{{name}}{ending} -k 2 {QUICK} --csv all.csv --report all.html"
    cli(line)
    unbroken = snapshot()
    for name in ("all.csv", "all.html"):
        Path(name).unlink()
    for left_by_a_kill in (atomic._drafts_of(Path(f"out/0{ending}")), Path(f"out/.1{ending}.tiles")):
        left_by_a_kill.mkdir()
        (left_by_a_kill / "part").touch()
    assert "3 inputs that an earlier run had finished" in cli(line).remarks[0]
    assert len(fits) == 3 and snapshot() == unbroken


@pytest.mark.parametrize(
    "change",
    [
        "-k 3",
        "--seed 1",
        "--restarts 2",
        "--memory 1GB",
        "--spacing 2",
        "--scale 2",
        "--polygons {name}.geojson",
    ],
)
def test_outputs_of_other_settings_are_not_taken(cli, study, change):
    cli(f"segment in -o out -k 2 {QUICK}")
    before = snapshot()
    ran = cli(f"segment in -o out -k 2 {QUICK} {change} --csv all.csv", 1)
    assert sum("already exists" in remark for remark in ran.remarks) == 3
    assert snapshot() == before


@pytest.mark.parametrize("change", ["image", "mask", "model"])
def test_outputs_of_other_inputs_are_not_taken(cli, study, picture, change):
    picture("mask.png", np.tri(24, 30, 20))
    cli(f"fit in -o m.texseg -k 2 {QUICK}")
    cli(line := "apply m.texseg in -o out --mask mask.png")
    if change == "model":
        cli(f"fit in/0.png -o m.texseg -k 2 {QUICK} --overwrite")
    else:
        name = "in/0.png" if change == "image" else "mask.png"
        picture(name, load(name)[:, ::-1])
    assert "out/0.labels.png: already exists" in cli(line, 1).remarks[0]


def test_an_overwriting_run_that_stops_leaves_nothing_stale(cli, study, stop_after):
    line = f"segment in/0.png in/1.png -o out {QUICK} --workers 1 --confidence {{name}}.npy"
    cli(f"{line} -k 3")
    wanted = snapshot()
    cli(f"{line} -k 2 --overwrite")
    for name in wanted:
        os.utime(name, (1e9, 1e9))
    stop_after(4)  # the second input has new labels, and its old overlay and confidence
    cli(f"{line} -k 3 --overwrite", 130)
    cli(f"{line} -k 3")
    assert snapshot() == wanted


def test_edited_labels_and_another_table_are_left_alone(cli, study):
    cli(line := f"segment in -o {{name}}.npy -k 2 {QUICK}")
    Path("all.csv").write_text("mine")
    assert "all.csv: already exists" in cli(f"{line} --csv all.csv", 1).remarks[-1]
    np.save("0.npy", 3 - np.load("0.npy"))
    for name in ("0.npy.record.json", "0.npy.overlay.png"):
        Path(name).unlink()
    before = snapshot()
    assert "other labels than this run gives" in cli(line, 1).remarks[0]
    assert snapshot() == before and before["all.csv"] == b"mine"


def test_channels_keep_the_models_order(cli, study):
    bands = np.stack([load("in/0.png"), load("in/1.png") // 2])
    for name, order in (("ab", [0, 1]), ("ba", [1, 0])):
        about = {"axes": "CYX", "Channel": {"Name": list(name)}}
        tifffile.imwrite(f"{name}.ome.tif", bands[order], metadata=about)
    cli(f"fit ab.ome.tif -o m.texseg -k 2 {QUICK}")
    cli(line := "apply m.texseg ba.ome.tif ab.ome.tif -o out --csv all.csv --report all.html")
    cli(line)  # it compares the table and the sheet that it would write with those that exist
    assert Path("all.csv").read_text("utf-8-sig").index("mean a") < Path("all.csv").read_text(
        "utf-8-sig"
    ).index("mean b")


@pytest.mark.parametrize("n_files", [1, 2, 3])
def test_a_task_that_a_cluster_runs_again(cli, study, stop_after, monkeypatch, n_files):
    def dying_once(task, inputs, scheduler):
        for given in inputs:
            stop_after(n_files)
            with pytest.raises(KeyboardInterrupt):
                task(given)
            yield task(given)

    line = f"segment in -o out -k 2 {QUICK} --csv all.csv --confidence {{name}}.tif"
    cli(line)
    unbroken = snapshot()
    clear()
    monkeypatch.setattr(cluster, "map_on_cluster", dying_once)
    cli(f"{line} --scheduler stand-in")
    assert snapshot() == unbroken


@pytest.mark.parametrize("ending", [".png", ".npy"])
def test_the_warnings_of_finished_inputs_are_repeated(cli, study, picture, fits, ending):
    picture("in/flat.png", np.full((24, 30), 7))
    geotiff(Path("in/map.tif"), load("in/0.png")[None])
    line = f"segment in -o out/{{name}}{ending} -k 2 {QUICK} --report all.html"
    warned, unbroken = cli(line).remarks, snapshot()
    assert "in/flat.png is constant" in warned[0] and "no room for the image's position" in warned[1]
    Path("all.html").unlink()
    assert cli(line).remarks[:-1] == warned
    assert len(fits) == 5 and snapshot() == unbroken
    assert not any(b"flat.png" in content for name, content in unbroken.items() if name.startswith("out/"))
