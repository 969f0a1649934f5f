import json
import tracemalloc

import numpy as np
import pytest
import shapely
from rasterio import features
from scipy import ndimage

from texseg import io
from texseg.base.errors import TexsegWarning
from texseg.io import tracing
from texseg.io.reading import as_image


def as_text(regions):
    return sorted((polygon.normalize().wkt, number) for polygon, number in regions)


def traced_whole(labels):
    return [(shapely.geometry.shape(shape), number) for shape, number in features.shapes(labels, labels > 0)]


@pytest.fixture(params=["noise", "patches", "sponge"])
def labels(request, rng):
    if request.param == "sponge":
        return (rng.random((50, 70)) < 0.7).astype(np.uint8) * 255
    noise = rng.integers(0, 4, (50, 70), np.uint8)
    return noise if request.param == "noise" else ndimage.median_filter(noise, 5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [2, 3, 16, 256])
def test_squares_give_the_outlines_of_the_whole(tmp_path, monkeypatch, labels, side):
    monkeypatch.setattr(tracing, "SIDE", side)
    assert as_text(tracing.traced(labels, tmp_path, 10**6)) == as_text(traced_whole(labels))
    assert not list(tmp_path.iterdir())


def test_only_regions_with_too_many_corners_come_in_parts(tmp_path, rng, monkeypatch):
    labels = (rng.random((50, 70)) < 0.8).astype(np.uint8)
    labels[10:40, 20:30] = 2
    monkeypatch.setattr(tracing, "SIDE", 8)
    with pytest.warns(TexsegWarning, match="more than 300 corners"):
        regions = list(tracing.traced(labels, tmp_path, 300))
    polygons = [polygon for polygon, _ in regions]
    assert shapely.is_valid(polygons).all() and shapely.get_num_coordinates(polygons).max() <= 300
    assert shapely.area(polygons).sum() == np.count_nonzero(labels)
    np.testing.assert_array_equal(features.rasterize(regions, labels.shape), labels)
    assert as_text(one for one in regions if one[1] == 2) == as_text([(shapely.box(20, 10, 30, 40), 2)])


def test_the_record_is_read_without_the_polygons(tmp_path, rng):
    labels, path = rng.integers(1, 4, (128, 128), np.uint8), tmp_path / "a.geojson"
    io.write_labels(path, labels, as_image(labels), n_classes=3, record={"seed": 7})
    tracemalloc.start()
    record, (_, peak) = io.read_record(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert record == {"seed": 7} and peak < path.stat().st_size / 10

    path.write_text(json.dumps(json.loads(path.read_text()), indent=2))
    assert io.read_record(path) == record
