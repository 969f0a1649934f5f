"""Writing GeoTIFF through rasterio, a block at a time."""

import math
import warnings
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
import tifffile
from rasterio.errors import NotGeoreferencedWarning
from rasterio.windows import Window

from texseg.base.boxes import blocks
from texseg.base.errors import TexsegError
from texseg.image.classes import ClassTable
from texseg.io.names import given_names, one_line
from texseg.io.product import Product
from texseg.io.tiff_store import segments_of
from texseg.io.tiff_writer import CLASSIC_BYTES, TILE

_CACHE_BYTES = 2**24  # GDAL keeps written tiles until its cache is full, by default at 5% of all memory


def write(path: Path, product: Product) -> None:
    """A page for each slice or time point, with a band for each map."""
    values = product.arranged("TZCYX")
    count, height, width = values.shape[2:]
    profile = {
        "driver": "GTiff", "count": count, "height": height, "width": width, "dtype": values.dtype,
        "nodata": math.nan if product.names else 0, "interleave": "band", "compress": "deflate", "zlevel": 1,
        "tiled": True, "blockxsize": TILE, "blockysize": TILE,
        "bigtiff": "yes" if math.prod(values.shape) * values.dtype.itemsize > CLASSIC_BYTES else "no",
    }  # fmt: skip
    with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
        for plane in np.ndindex(values.shape[:2]):
            appended = {"APPEND_SUBDATASET": "YES"} if any(plane) else {}
            with _created(path, profile | product.like.geometry.profile | appended) as raster:
                _describe(raster, product)
                for band, *box in blocks(values.shape[2:], (1, TILE, 64 * TILE)):
                    raster.write(values[*plane, band.start, *box], band.stop, window=Window.from_slices(*box))
    _check_written(path, math.prod(values.shape[:2]))
    if given_names([one.name for one in product.classes]):
        _add_category_names(Path(f"{path}.aux.xml"), product.classes)


def _created(path: Path, profile: dict[str, Any]) -> Any:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(path, "w", **profile)


def _describe(raster: Any, product: Product) -> None:
    tags = {"TIFFTAG_IMAGEDESCRIPTION": product.record_text, "TIFFTAG_SOFTWARE": "texseg"}
    raster.update_tags(**tags, **product.like.geometry.tags)
    raster.descriptions = tuple(map(one_line, product.names)) or ("class",)
    if product.classes:
        raster.write_colormap(1, {0: (0, 0, 0)} | {one.number: one.colour for one in product.classes})
        raster.update_tags(1, **{f"CLASS_{one.number}": one_line(one.name) for one in product.classes})


def _add_category_names(notes: Path, classes: ClassTable) -> None:
    """A GIS takes its legend from these, which GDAL keeps beside a GeoTIFF and rasterio cannot set."""
    root = ElementTree.parse(notes).getroot() if notes.exists() else ElementTree.Element("PAMDataset")
    band = root.find("PAMRasterBand[@band='1']")
    band = ElementTree.SubElement(root, "PAMRasterBand", band="1") if band is None else band
    categories = ElementTree.SubElement(band, "CategoryNames")
    names = {one.number: one_line(one.name) for one in classes}
    for number in range(max(names) + 1):
        ElementTree.SubElement(categories, "Category").text = names.get(number, "")
    ElementTree.ElementTree(root).write(notes, "utf-8")


def _check_written(path: Path, n_pages: int) -> None:
    """rasterio raises nothing if the disk fills while a file is being closed."""
    try:
        with tifffile.TiffFile(path) as tiff:
            whole = len(tiff.pages) == n_pages and all(segments_of(page)[2].all() for page in tiff.pages)
    except (TexsegError, tifffile.TiffFileError):
        whole = False
    if not whole:
        raise OSError("GDAL left it incomplete; the disk may be full")
