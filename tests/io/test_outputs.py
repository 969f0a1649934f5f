import csv
import subprocess
import sys
import tracemalloc
from pathlib import Path

import dask.array
import numpy as np
import PIL.Image
import pytest
from io_helpers import RECORD, pixels, write_random_labels

from texseg import io
from texseg.base.errors import TexsegError
from texseg.base.views import rearrange
from texseg.io import npy, product
from texseg.io.reading import as_image
from texseg.measure import statistics
from texseg.measure.statistics import class_statistics

VOLUME_FORMATS = [".tif", ".ome.tif", ".nii", ".nii.gz", ".nrrd", ".ome.zarr"]
FLAT = as_image(np.zeros((20, 30)))


@pytest.mark.parametrize("suffix", [".png", ".TIF", ".Nii.Gz", ".npy", ".geojson", *VOLUME_FORMATS])
def test_any_name_holds_the_labels_and_the_record(tmp_path, suffix):
    path = tmp_path / "new folder" / f"é [1] *.v2{suffix}"
    labels = write_random_labels(path, FLAT)
    assert (list(path.parent.iterdir()), io.stem(path)) == ([path], "é [1] *.v2")
    if suffix != ".geojson":
        np.testing.assert_array_equal(io.read_labels(path, FLAT), labels)
    if suffix != ".npy":
        assert io.read_record(path) == RECORD


@pytest.mark.parametrize("suffix", VOLUME_FORMATS)
@pytest.mark.parametrize("spacing", [(2, 0.5), (3, 2, 0.5)])
def test_maps_keep_their_values_and_spacing(tmp_path, rng, suffix, spacing):
    maps = rng.random((3, 5, 6, 7), np.float32)[:, *[0] * (3 - len(spacing))]
    like = as_image(maps[0], spacing=spacing)
    io.write_maps(tmp_path / f"a{suffix}", maps, ["λ=2", "b", "c"], like)
    again = io.read(tmp_path / f"a{suffix}")
    assert again.voxel.items() >= like.voxel.items()
    np.testing.assert_array_equal(rearrange(pixels(again), "C" + again.axes, "C" + like.axes), maps)


def test_a_file_is_replaced_only_on_request_and_an_input_never(tmp_path):
    source, link = tmp_path / "a.png", tmp_path / "link.png"
    write_random_labels(source, FLAT)
    with pytest.raises(TexsegError, match="--overwrite"):
        write_random_labels(source, FLAT)
    write_random_labels(source, FLAT, overwrite=True)
    link.symlink_to(source)
    for path in (source, link, tmp_path / "missing" / ".." / "a.png"):
        with pytest.raises(TexsegError, match="an input is never replaced"):
            write_random_labels(path, io.read(source), overwrite=True)


def test_a_folder_of_other_things_is_never_replaced(tmp_path):
    (tmp_path / "a.zarr" / "thesis").mkdir(parents=True)
    with pytest.raises(TexsegError, match="this is a folder"):
        write_random_labels(tmp_path / "a.zarr", FLAT, overwrite=True)


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), io.atomic_output(tmp_path / "a", overwrite=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_running_out_of_room_is_an_error_in_every_format(tmp_path):
    names = [f"a{suffix}" for suffix in (".png", ".npy", ".geojson", *VOLUME_FORMATS)]
    for name in names:
        (tmp_path / name).write_text("earlier")
    script = f"""
import resource, numpy
from texseg import TexsegError, as_image, io
labels = numpy.random.default_rng(0).integers(0, 99, (100, 100), "u1")
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
for name in {names}:
    try:
        io.write_labels(name, labels, as_image(labels), n_classes=99, record={{}}, overwrite=True)
    except TexsegError as error:
        print(error)
"""
    lines = subprocess.check_output(
        [sys.executable, "-B", "-c", script], cwd=tmp_path, text=True
    ).splitlines()
    assert [line.partition(": cannot write it")[0] for line in lines] == names
    assert {path.read_text() for path in tmp_path.iterdir()} == {"earlier"}


@pytest.mark.parametrize(
    ("name", "cause"), [("a.jpg", "must end with"), ("a.png", "5×6×7"), ("a.dcm", "refers to DICOM")]
)
def test_a_format_that_cannot_hold_the_labels_is_refused(name, cause):
    with pytest.raises(TexsegError, match=cause):
        io.check_format(name, as_image(np.zeros((5, 6, 7))))


def test_labels_of_another_shape_or_kind_are_refused():
    with pytest.raises(TexsegError, match=r"30×20.* is 20×30"):
        io.read_labels(np.zeros((30, 20)), FLAT)
    with pytest.raises(TexsegError, match=r"whole numbers, but one is 0\.5"):
        io.read_labels(np.full((20, 30), 0.5), FLAT)[...]


def test_the_images_in_a_folder(tmp_path):
    PIL.Image.new("L", (8, 8)).save(tmp_path / "scan", "PNG")
    for name in ("broken.JPG", "notes.txt", "._broken.JPG"):
        (tmp_path / name).write_text("text")
    assert [path.name for path in io.images_in(tmp_path)] == ["broken.JPG", "scan"]


def test_statistics_by_block_match_numpy(rng, monkeypatch):
    monkeypatch.setattr(statistics, "streaming_size", lambda *_: (2, 3, 4))
    values, labels = rng.normal(1e9, 2, (5, 6, 7, 2)), rng.integers(0, 3, (5, 6, 7), np.uint8)
    values[labels == 0] = np.nan
    *rows, absent = class_statistics(as_image(values, channel_axis=3, spacing=(3, 2, 0.5)), labels, 3)
    for row in rows:
        inside = values[labels == row["class"], 1]
        assert (row["pixels"], row["volume"]) == (len(inside), 3 * len(inside))
        assert row["share"] == len(inside) / np.count_nonzero(labels)
        assert row["mean channel 1"] == pytest.approx(inside.mean(), abs=1e-5)
        assert row["std channel 1"] == pytest.approx(inside.std(), rel=1e-6)
    assert (absent["pixels"], absent["mean channel 0"]) == (0, None)


def test_names_in_a_csv_stay_text(tmp_path):
    rows = [{"file": "=1+1", "mean": -2.5}, {"file": 'é,"b"', "area;=2": 3}, {"file": "a-b;@c\t+d"}]
    io.write_statistics(tmp_path / "a.csv", rows)
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["file", "mean", "area;'=2"],
            ["'=1+1", "-2.5", ""],
            ['é,"b"', "", "3"],
            ["a-b;'@c\t'+d", "", ""],
        ]


def test_a_store_survives_a_replacement_that_is_interrupted(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    labels = write_random_labels(tmp_path / "a.zarr", FLAT)
    with pytest.raises(KeyboardInterrupt), io.atomic_output(tmp_path / "a.zarr", overwrite=True) as draft:
        draft.mkdir()
        monkeypatch.setattr(Path, "replace", interrupt)
    np.testing.assert_array_equal(io.read_labels(tmp_path / "a.zarr"), labels)


@pytest.mark.parametrize("suffix", [".npy", ".nii", ".nii.gz", ".nrrd", ".tif"])
def test_a_volume_is_written_in_little_memory(tmp_path, rng, monkeypatch, suffix):
    labels = np.broadcast_to(rng.integers(0, 4, (200, 1, 300), np.uint8), (200, 150, 300))
    np.save(tmp_path / "stored.npy", labels)
    stored, path = npy.open_array(tmp_path / "stored.npy"), tmp_path / f"a{suffix}"
    io.check_format(path, like := as_image(stored))
    monkeypatch.setattr(product, "SLAB_BYTES", 10**5)
    tracemalloc.start()
    io.write_labels(path, stored, like, n_classes=3, record={})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < labels.size / 4
    np.testing.assert_array_equal(io.read_labels(path, like), labels)


def test_lazy_labels_are_computed_once_for_a_file_and_once_for_statistics(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(product, "SLAB_BYTES", 1)
    labels, calls = rng.integers(0, 4, (8, 600, 600), np.uint8), []
    lazy = dask.array.from_array(labels, (8, 300, 600))
    lazy = lazy.map_blocks(lambda block: calls.append(1) or block, meta=labels[:0, :0, :0])
    io.write_labels(tmp_path / "a.tif", lazy, as_image(labels), n_classes=3, record={})
    assert class_statistics(as_image(labels), lazy, 3)[0]["pixels"] == np.count_nonzero(labels == 1)
    assert len(calls) == 2 * lazy.npartitions
    np.testing.assert_array_equal(io.read_labels(tmp_path / "a.tif"), labels)


def test_a_relative_folder_has_its_own_name(tmp_path, monkeypatch):
    (tmp_path / "scan" / "inner").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "scan" / "inner")
    assert (io.stem("."), io.stem("..")) == ("inner", "scan")
