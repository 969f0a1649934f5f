"""What --overwrite may remove, and what goes with the file that it replaces."""

import numpy as np
import pytest
import rasterio
import zarr
from io_helpers import write_random_labels

from texseg import TexsegError, as_image, io

FLAT = as_image(np.zeros((32, 40)))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("name", ["project.zarr", "project.zarr/labels/manual"])
def test_a_store_that_texseg_did_not_write_is_kept(tmp_path, version, name):
    group = zarr.create_group(tmp_path / "project.zarr", zarr_format=version)
    group.create_array("labels/manual/0", shape=(4,), dtype="u1")[...] = 7
    before = contents(tmp_path)
    with pytest.raises(TexsegError, match="did not write this store"):
        write_random_labels(tmp_path / name, FLAT, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("added", ["notes.txt", "labels/manual/.zgroup", "7/.zarray"])
def test_our_own_store_is_replaced_only_while_nothing_was_added(tmp_path, added):
    store = tmp_path / "a.zarr"
    write_random_labels(store, FLAT)
    (store / ".DS_Store").touch()
    write_random_labels(store, FLAT, overwrite=True)
    (store / added).parent.mkdir(parents=True, exist_ok=True)
    (store / added).write_text("{}")
    with pytest.raises(TexsegError, match=f"would delete {added.partition('/')[0]}"):
        write_random_labels(store, FLAT, overwrite=True)
    assert (store / added).exists()


@pytest.mark.parametrize("removed_by_hand", [False, True])
@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_overviews_of_an_earlier_file_go(tmp_path, removed_by_hand):
    path = tmp_path / "a.tif"
    io.write_labels(path, np.ones((32, 40), "u1"), FLAT, n_classes=2, record={})
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(path, "r+") as earlier:
        earlier.build_overviews([4])
    for name in ("a.tif.aux.xml", "a.tfw", "a.tiff.ovr"):
        (tmp_path / name).touch()
    if removed_by_hand:
        path.unlink()
    io.write_labels(path, np.full((32, 40), 2, "u1"), FLAT, n_classes=2, record={}, overwrite=True)
    with rasterio.open(path) as later:
        assert (later.read(1, out_shape=(8, 10)) == 2).all()
    assert {file.name for file in tmp_path.iterdir()} == {"a.tif", "a.tfw", "a.tiff.ovr"}


def test_a_side_file_that_is_an_input_is_kept(tmp_path):
    (source := tmp_path / "a.tif.ovr").touch()
    with pytest.raises(TexsegError, match="never replaced"):
        io.check_output(tmp_path / "a.tif", [source], overwrite=True)


def test_a_drafts_side_file_moves_with_it(tmp_path):
    with io.atomic_output(tmp_path / "a.tif") as draft:
        draft.write_text("pixels")
        draft.with_name("a.tif.aux.xml").write_text("position")
    assert contents(tmp_path) == {tmp_path / "a.tif": b"pixels", tmp_path / "a.tif.aux.xml": b"position"}


def test_the_draft_of_a_killed_run_goes_when_the_output_is_written(tmp_path):
    with io.atomic_output(tmp_path / "a.csv") as draft:
        draft.touch()
    draft.parent.mkdir(parents=True)
    draft.write_text("half")
    with io.atomic_output(tmp_path / "a.csv", overwrite=True) as draft:
        draft.touch()
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]


def test_labels_in_an_image_join_those_that_are_there(tmp_path):
    store = tmp_path / "a.ome.zarr"
    write_random_labels(store, FLAT)
    written = {name: write_random_labels(store / "labels" / name, io.read(store)) for name in ("one", "two")}
    assert zarr.open_group(store / "labels", mode="r").attrs["labels"] == ["one", "two"]
    for name, labels in written.items():
        np.testing.assert_array_equal(io.read_labels(store / "labels" / name), labels)
