import numpy as np
import pytest
import rioxarray
import xarray
from io_helpers import NORTH_UP, geotiff, masked, pixels, position
from rasterio import Affine

import texseg


@pytest.fixture
def scene(tmp_path, two_textures):
    values = 1 + two_textures((13, 40, 48)).astype("i2")
    values[:, :3] = -9999
    return geotiff(tmp_path / "a.tif", values, nodata=-9999)


@pytest.mark.parametrize("options", [{}, {"masked": True}, {"chunks": 20}])
def test_a_scene_gives_the_file_s_labels_with_its_coordinates_and_crs(tmp_path, scene, options):
    array = rioxarray.open_rasterio(scene, **options)
    result = texseg.segment(array, 2)
    np.testing.assert_array_equal(result.labels, texseg.segment(scene, 2).labels)
    for found in (result.labels, result.confidence):
        assert (found.dims, found.rio.crs, found.rio.transform()) == (("y", "x"), array.rio.crs, NORTH_UP)
        xarray.align(found, array, join="exact")
    assert not result.labels[:3].any() and result.statistics()[0]["unit"] == "m^2"
    result.save(tmp_path / "labels.tif")
    texseg.io.write_maps(tmp_path / "maps.tif", result.confidence.expand_dims("map"), ["a"], result.image)
    assert position(tmp_path / "labels.tif") == position(tmp_path / "maps.tif") == position(scene)
    texseg.report.write_report(result, tmp_path / "report.html")


def test_a_rotated_grid_keeps_its_transform(tmp_path, rng):
    rotated = Affine(24, 12, 500_000, 18, -16, 4_000_000)
    source = geotiff(tmp_path / "a.tif", rng.random((1, 8, 9)), crs="EPSG:32633", transform=rotated)
    assert texseg.as_image(rioxarray.open_rasterio(source)).geometry.profile["transform"] == rotated


def test_dimensions_are_known_by_name_in_any_order(two_textures):
    coordinates = {"channel": ["DAPI", "GFP"], "time": [10, 20, 30]}
    coordinates |= {"x": ("x", 0.5 * np.arange(40), {"units": "µm"})}
    coordinates |= {"y": ("y", 250.0 * np.arange(32), {"units": "nm"})}
    array = xarray.DataArray(two_textures((40, 2, 3, 32)), coordinates, ("x", "channel", "time", "y"))
    image = texseg.as_image(array)
    assert (image.channel_names, image.spacing, image.unit) == (("DAPI", "GFP"), (0.5, 0.25), "um")
    mask = xarray.DataArray(np.ones((32, 40)), dims=("y", "x")).where(lambda ones: ones.y > 4, 0)
    labels = texseg.segment(array, 2, mask=mask).labels
    assert labels.dims == ("time", "x", "y") and ((labels > 0) == mask).all()
    assert texseg.segment(array, 2, time=1).labels.time == 20
    assert texseg.feature_maps(array, "energy", time=0)[1].dims == ("feature", "x", "y")


def test_a_dataset_s_variables_are_channels(rng):
    values = rng.integers(0, 99, (2, 8, 9))
    values[1, 2, 3] = -1
    about = {"_FillValue": -1, "scale_factor": 0.5}
    variables = {"red": (("lat", "lon"), values[0]), "nir": (("lat", "lon"), values[1], about)}
    image = texseg.as_image(xarray.Dataset(variables, {"lat": 50 - np.arange(8), "lon": np.arange(9)}))
    assert image.channel_names == ("red", "nir") and np.argwhere(masked(image)).tolist() == [[2, 3]]
    np.testing.assert_array_equal(pixels(image)[1, 0], values[1, 0] / 2)
    assert image.geometry.profile["transform"] == Affine(1, 0, -0.5, 0, -1, 50.5)


def test_dimensions_with_no_meaning_follow_the_rules_for_bare_arrays(two_textures):
    array = xarray.DataArray(two_textures((3, 32, 40)).transpose(1, 2, 0))
    labels = texseg.segment(array, 2).labels
    assert labels.dims == ("dim_0", "dim_1")
    np.testing.assert_array_equal(labels, texseg.segment(array.values, 2).labels)


def test_three_unnamed_bands_of_bytes_are_a_colour_picture():
    picture = texseg.datasets.mosaic((64, 64), 3, colour=True)[0]
    bands = xarray.DataArray(np.moveaxis(picture, -1, 0), dims=("band", "y", "x"))
    assert np.array_equal(texseg.segment(bands, 3).labels, texseg.segment(picture, 3).labels)
    assert texseg.as_image(bands).colour and not texseg.as_image(bands.astype(np.uint16)).colour
