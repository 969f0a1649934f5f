"""The position, masks and scaling of a GeoTIFF. Its pixels go through the same code as any TIFF's."""

import io
import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import tifffile
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning
from rasterio.windows import Window

from texseg.arrays import Array, Region
from texseg.base.views import LazyArray
from texseg.image.geometry import MapGrid
from texseg.image.image import Image
from texseg.io.product import Product
from texseg.io.tiff import GDAL_METADATA, GDAL_NODATA, GEO_TAGS

_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 0.00669437999014  # WGS 84


def _open(file: Any, *arguments: Any, **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(file, *arguments, driver="GTiff", **options)


def placed(image: Image, path: Path) -> Image:
    """Add what GDAL knows to an image that was read as a plain TIFF."""
    with _open(path) as raster:
        coding = replace(image.coding, nodata=raster.nodata)
        if set(raster.scales) != {1} or set(raster.offsets) != {0}:
            coding = replace(coding, scaling=np.column_stack([raster.scales, raster.offsets]))
        source = image.source
        if raster.mask_flag_enums[0] == [MaskFlags.per_dataset]:
            source = _Masked(source, path)
        bands = [band for band in range(raster.count) if band != coding.alpha]
        rgb = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]
        image = Image.of(
            source,
            image.source_axes,
            [raster.descriptions[band] for band in bands],
            coding=coding,
            colour=[raster.colorinterp[band] for band in bands] == rgb,
        )
        points, points_crs = raster.gcps
        profile = {"crs": points_crs, "gcps": points} if points else {"crs": raster.crs}
        if not (points or raster.transform.is_identity):
            profile["transform"] = raster.transform
        if raster.rpcs:
            profile["rpcs"] = raster.rpcs
        if not any(profile.values()):
            return image
        tags = {key: value for key, value in raster.tags().items() if key == "AREA_OR_POINT"}
        return _measured(image, MapGrid(profile, tags))


def _measured(image: Image, grid: MapGrid) -> Image:
    """With the pixel's size in metres: on the map's plane, or on the ellipsoid for a grid in degrees."""
    if "transform" not in grid.profile:
        return replace(image, geometry=grid)
    crs, transform = grid.profile["crs"], grid.profile["transform"]
    east = north = crs.units_factor[1] if crs else 1.0  # to metres, or to radians
    if crs and crs.is_geographic:
        height, width = image.shape[-2:]
        latitude = (transform.d * width / 2 + transform.e * (np.arange(height) + 0.5) + transform.f) * north
        flattening = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
        easts = east * _RADIUS * abs(np.cos(latitude)) / flattening**0.5
        norths = north * _RADIUS * (1 - _ECCENTRICITY_SQUARED) / flattening**1.5
        grid = replace(grid, row_areas=easts * norths * abs(transform.determinant))
        east, north = easts[height // 2], norths[height // 2]
    voxel = {
        "X": math.hypot(transform.a * east, transform.d * north),
        "Y": math.hypot(transform.b * east, transform.e * north),
    }
    return replace(image, geometry=grid, voxel=voxel, unit="m" if crs else None)


class _Masked(LazyArray):
    """Pixels (..., Y, X, samples) under the mask band that GDAL keeps in or beside the file."""

    def __init__(self, pixels: LazyArray, path: Path) -> None:
        self._pixels, self._path = pixels, path
        self.shape, self.dtype, self.chunks = pixels.shape, pixels.dtype, pixels.chunks

    def read(self, region: Region) -> Array:
        values = self._pixels.read(region)
        # Opened each time: a handle is for one thread, and closing it empties GDAL's cache.
        with rasterio.open(self._path, driver="GTiff") as raster:
            missing = raster.read_masks(1, window=Window.from_slices(*region[-3:-1])) == 0
        return np.ma.array(values, mask=np.broadcast_to(missing[..., None], values.shape))


def tags(product: Product) -> list[tuple[Any, ...]]:
    """The tags that place an output, as GDAL writes them for a single pixel with the source's position."""
    grid, names = product.like.geometry, product.names or ("class",)
    nodata = math.nan if product.names else 0
    template = io.BytesIO()
    size = {"width": 1, "height": 1, "count": len(names), "dtype": product.values.dtype, "nodata": nodata}
    with _open(template, "w", **size, **grid.profile) as raster:
        raster.update_tags(**grid.tags)
        raster.descriptions = names
    template.seek(0)
    with tifffile.TiffFile(template) as tiff:
        wanted = (*GEO_TAGS, GDAL_METADATA, GDAL_NODATA)
        return [tag.astuple() for tag in tiff.pages.first.tags if tag.code in wanted]
