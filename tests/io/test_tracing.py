import numpy as np
import pytest
import shapely
from scipy import ndimage

from texseg.io import tracing


def outlines(labels, folder):
    polygons = [
        (shapely.Polygon(outer, holes), number) for (outer, *holes), number in tracing.traced(labels, folder)
    ]
    return sorted((polygon.normalize().wkt, number) for polygon, number in polygons)


@pytest.mark.parametrize("rows", [1, 3, 16])
@pytest.mark.parametrize("smoothing", [1, 5])
def test_strips_give_the_outlines_of_the_whole(tmp_path, rng, monkeypatch, rows, smoothing):
    labels = ndimage.median_filter(rng.integers(0, 4, (50, 60), np.uint8), smoothing)
    whole = outlines(labels, tmp_path)
    assert sum(shapely.from_wkt(text).area for text, _ in whole) == np.count_nonzero(labels)
    monkeypatch.setattr(tracing, "STRIP_PIXELS", 60 * rows)
    assert outlines(labels, tmp_path) == whole
    assert not list(tmp_path.iterdir())
