import base64
import struct

import numpy as np
import pytest
import zarr
from io_helpers import pixels, write_random_labels

from texseg import io
from texseg.base.errors import TexsegError
from texseg.image.geometry import affine_of
from texseg.io.reading import as_image


def nodes_of(path):
    """As the reference reader sees a store. It and the validator need a later zarr than texseg does."""
    location = pytest.importorskip("ome_zarr.io").parse_url(path)
    return pytest.importorskip("ome_zarr.reader").Reader(location)()


def validate(path):
    """Raises unless the store follows the specification."""
    pytest.importorskip("ome_zarr_models").open_ome_zarr(zarr.open_group(path, mode="r"))


def add_array(group, name, values, **options):
    group.create_array(name, shape=values.shape, dtype=values.dtype, **options)[...] = values


def ome_zarr(path, values, version):
    """CZYX, with a second level that is half as fine in Y and X."""
    group = zarr.create_group(path, zarr_format=version)
    axes = [{"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    datasets = []
    for level, step in enumerate((1, 2)):
        names = {"dimension_names": list("czyx")} if version == 3 else {}
        add_array(group, f"s{level}", values[..., ::step, ::step], chunks=(1, 2, 8, 8), **names)
        shift = (step - 1) / 4
        steps = [
            {"type": "scale", "scale": [1, 2, step / 2, step / 2]},
            {"type": "translation", "translation": [0, 5, 10 + shift, 20 + shift]},
        ]
        datasets.append({"path": f"s{level}", "coordinateTransformations": steps})
    pyramid = {"axes": axes, "datasets": datasets}
    if version == 2:
        group.attrs["multiscales"] = [pyramid | {"version": "0.4"}]
    else:
        group.attrs["ome"] = {"version": "0.5", "multiscales": [pyramid]}
    return path


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("name", ["labels.ome.zarr", "a.zarr/labels/texture"])
def test_labels_have_the_image_s_levels_scale_and_offset(tmp_path, rng, version, name):
    values = rng.random((2, 5, 21, 30))
    image = io.read(ome_zarr(tmp_path / "a.zarr", values, version))
    assert (image.spacing, image.unit, image.chunks) == ((2, 0.5, 0.5), "um", (2, 8, 8))
    np.testing.assert_array_equal(pixels(image), values)
    write_random_labels(tmp_path / name, image)
    labels = write_random_labels(tmp_path / name, image, overwrite=True)
    validate(tmp_path / name)
    written = next(nodes_of(tmp_path / name))
    np.testing.assert_array_equal(written.data[0], labels)
    np.testing.assert_array_equal(written.data[1], labels[:, ::2, ::2])
    assert written.metadata["coordinateTransformations"][1] == [
        {"type": "scale", "scale": [2, 1, 1]},
        {"type": "translation", "translation": [5, 10.25, 20.25]},
    ]
    np.testing.assert_array_equal(io.read_labels(tmp_path / name, io.read(tmp_path / "a.zarr")), labels)
    found = [node.zarr.basename() for node in nodes_of(tmp_path / "a.zarr")]
    assert ("texture" in found) == name.startswith("a.zarr")


def test_no_level_invents_a_label(tmp_path, rng):
    labels = rng.choice(np.array([1, 9], np.uint8), (1100, 701))
    io.write_labels(tmp_path / "a.zarr", labels, as_image(labels, spacing=(2, 3)), n_classes=9, record={})
    written = next(nodes_of(tmp_path / "a.zarr"))
    assert len(written.data) == 4
    for level, values in enumerate(written.data):
        np.testing.assert_array_equal(values, labels[:: 2**level, :: 2**level])
        assert written.metadata["coordinateTransformations"][level][0]["scale"] == [
            2 * 2**level,
            3 * 2**level,
        ]


def test_plain_arrays_and_groups_of_them(tmp_path, rng):
    values = rng.random((2, 8, 9))
    group = zarr.create_group(tmp_path / "a.zarr")
    add_array(group, "named", values, dimension_names=["time", "y", "x"])
    add_array(group, "bare", values)
    with pytest.raises(TexsegError, match="0: bare; 1: named"):
        io.read(tmp_path / "a.zarr")
    assert io.read(tmp_path / "a.zarr", series="named").planes == (2,)
    np.testing.assert_array_equal(pixels(io.read(tmp_path / "a.zarr" / "bare", channel_axis=0)), values)


def test_a_store_that_is_an_input_is_never_replaced(tmp_path, rng):
    array = zarr.create_array(tmp_path / "a.zarr" / "b.zarr", data=rng.random((8, 9)))
    zarr.create_group(tmp_path / "a.zarr")
    for image in (as_image(array), io.read(tmp_path / "a.zarr"), io.read(tmp_path / "a.zarr" / "b.zarr")):
        for name in ("a.zarr", "a.zarr/b.zarr"):
            with pytest.raises(TexsegError, match="an input is never replaced"):
                write_random_labels(tmp_path / name, image, overwrite=True)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("i2", {"zarr_format": 2, "fill_value": -9999, "attributes": {"_ARRAY_DIMENSIONS": ["lat", "lon"]}}),
        ("i2", {"attributes": {"_FillValue": -9999}}),
        ("f4", {"attributes": {"_FillValue": base64.b64encode(struct.pack("<d", -9999)).decode()}}),
    ],
)
def test_xarray_s_nodata_and_scaling(tmp_path, rng, dtype, options):
    stored = rng.integers(0, 99, (8, 9)).astype(dtype)
    stored[2, 3] = -9999
    zarr.create_array(tmp_path / "a.zarr", data=stored, **options).attrs.update(
        scale_factor=0.5, add_offset=3
    )
    values, valid = io.read(tmp_path / "a.zarr").read()
    np.testing.assert_array_equal(valid, stored >= 0)
    np.testing.assert_array_equal(values[0], stored * 0.5 + 3)


def time_series(path, version=3):
    """TZYX with one level, and one slice that lies 1 mm up."""
    group = zarr.create_group(path, zarr_format=version)
    names = {"dimension_names": list("tzyx")} if version == 3 else {}
    add_array(group, "0", np.ones((3, 1, 16, 16), "u1"), **names)
    units = {"z": "millimeter", "y": "micrometer", "x": "micrometer"}
    axes = [{"name": "t", "type": "time"}, *({"name": a, "type": "space", "unit": units[a]} for a in "zyx")]
    steps = [{"type": "scale", "scale": [60, 1, 2, 2]}, {"type": "translation", "translation": [5, 1, 0, 0]}]
    pyramid = {"axes": axes, "datasets": [{"path": "0", "coordinateTransformations": steps}]}
    old = {"multiscales": [pyramid | {"version": "0.4"}]}
    group.update_attributes(old if version == 2 else {"ome": {"version": "0.5", "multiscales": [pyramid]}})
    return path


def test_labels_of_one_time_and_slice_keep_their_offsets_and_gain_no_level(tmp_path):
    image = io.read(time_series(tmp_path / "a.zarr"), time=2)
    labels = write_random_labels(tmp_path / "a.zarr/labels/t", image)
    validate(tmp_path / "a.zarr/labels/t")
    written = next(nodes_of(tmp_path / "a.zarr/labels/t"))
    assert [level.shape for level in written.data] == [(1, 1, 16, 16)]
    assert written.metadata["coordinateTransformations"][0][1]["translation"] == [125, 1, 0, 0]
    np.testing.assert_array_equal(io.read_labels(tmp_path / "a.zarr/labels/t", image), labels)
    assert affine_of(image)[2, 3] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:Consolidated")
@pytest.mark.parametrize("version", [2, 3])
def test_labels_are_listed_in_consolidated_metadata(tmp_path, version):
    zarr.create_group(tmp_path / "plate.zarr", zarr_format=version)
    source = time_series(tmp_path / "plate.zarr" / "a", version)
    for store in (source, source.parent):
        zarr.consolidate_metadata(store)
    for name in ("old", "new"):
        write_random_labels(source / "labels" / name, io.read(source))
    for group in (zarr.open_consolidated(source), zarr.open_consolidated(source.parent)["a"]):
        attributes = group["labels"].attrs
        assert attributes.get("ome", attributes)["labels"] == ["old", "new"] and "new" in group["labels"]


def test_a_missing_value_counts_beside_the_fill_value(tmp_path):
    stored = np.ones((8, 9), "i2")
    stored[0, :2] = -999, -1
    zarr.create_array(tmp_path / "a.zarr", data=stored, attributes={"missing_value": -999, "_FillValue": -1})
    np.testing.assert_array_equal(io.read(tmp_path / "a.zarr").read()[1], stored > 0)
