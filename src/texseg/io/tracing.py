"""The outline of each connected region, from labels of any size."""

import tempfile
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio import features
from rasterio.errors import NotGeoreferencedWarning
from rasterio.transform import Affine
from rasterio.windows import Window
from skimage.measure import label as connected_regions

from texseg.base.boxes import blocks

STRIP_PIXELS = 2**21
_CACHE_BYTES = 2**24  # GDAL's, which by default may take 5% of all memory


def traced(labels: Any, folder: Path) -> Generator[tuple[list[Any], int], None, None]:
    """Each region's rings in pixels, and its class. ``folder`` takes a temporary file.

    GDAL holds all the outlines of a raster at once. So the regions that lie within one strip of rows are
    traced strip by strip, and only the others are traced together, from a file.
    """
    height, width = labels.shape
    if height * width <= STRIP_PIXELS:
        whole = np.ascontiguousarray(labels[...])
        yield from _shapes(whole, whole > 0, Affine.identity())
        return
    profile = {"height": height, "width": width, "count": 1, "dtype": "uint8", "compress": "packbits"}
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES),
    ):
        name = Path(scratch, "crossing.tif")
        with _opened(name, "w", driver="GTiff", bigtiff="yes", **profile) as file:
            for rows, columns in blocks(labels.shape, (max(1, STRIP_PIXELS // width), width)):
                strip = np.ascontiguousarray(labels[rows, columns])
                regions = connected_regions(strip, connectivity=1)
                crossing = np.isin(regions, regions[[0, -1]], kind="table")
                inner = (strip > 0) & ~crossing
                yield from _shapes(strip, inner, Affine.translation(0, rows.start))
                file.write(strip * crossing, 1, window=Window.from_slices(rows, columns))
        with _opened(name, "r") as file:
            band = rasterio.band(file, 1)
            yield from _shapes(band, band, Affine.identity())


def _opened(name: Path, mode: str, **profile: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(name, mode, **profile)


def _shapes(labels: Any, mask: Any, transform: Affine) -> Iterator[tuple[list[Any], int]]:
    for shape, number in features.shapes(labels, mask, transform=transform):
        yield shape["coordinates"], int(number)
