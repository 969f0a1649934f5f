"""Writing TIFF (as ImageJ does) and OME-TIFF, a block at a time."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from texseg.arrays import Array
from texseg.base.boxes import blocks
from texseg.base.views import View
from texseg.image.classes import ClassTable
from texseg.image.geometry import MapGrid
from texseg.io.formats import RASTER
from texseg.io.names import one_line
from texseg.io.product import Product

TILE = 256
LARGEST_PAGE = 4096**2  # above this, pages are tiled; below it they are not, as ImageJ opens no tiles
CLASSIC_BYTES = 2**32 - 2**28  # more takes a BigTIFF


def write(path: Path, product: Product) -> None:
    named_ome = path.name.lower().endswith((".ome.tif", ".ome.tiff"))
    if isinstance(product.like.geometry, MapGrid) and not named_ome:
        RASTER.load("geotiff").write(path, product)
        return
    values = product.arranged(product.present("TZCYX"))
    big = math.prod(values.shape) * values.dtype.itemsize > CLASSIC_BYTES
    tiled = math.prod(values.shape[-2:]) > LARGEST_PAGE
    options: dict[str, Any] = {"photometric": "minisblack", "extratags": []}
    flavour: dict[str, Any]
    if named_ome or big:
        flavour = {"ome": True}
        options["metadata"] = _ome_metadata(product, values.order)
    else:
        flavour = {"imagej": True}
        options |= _imagej_options(product, values.order)
    if product.like.orientation != 1:
        options["extratags"].append(("Orientation", "H", 1, product.like.orientation, False))
    with tifffile.TiffWriter(path, bigtiff=big, **flavour) as tiff:
        tiff.write(
            _tiles(values) if tiled else _pages(product, values.order),
            shape=values.shape,
            dtype=values.dtype,
            tile=(TILE, TILE) if tiled else None,
            compression="zlib",
            compressionargs={"level": 1},
            maxworkers=1,
            software="texseg",
            **options,
        )


def _pages(product: Product, order: str) -> Iterator[Array]:
    for _, slab in product.slabs(order, whole=2):
        yield from slab.reshape(-1, *slab.shape[-2:])


def _tiles(values: View) -> Iterator[Array]:
    for region in blocks(values.shape, (*[1] * (values.ndim - 2), TILE, 64 * TILE)):
        band = values[region][(0,) * (values.ndim - 2)]
        for start in range(0, band.shape[1], TILE):
            yield np.ascontiguousarray(band[:, start : start + TILE])


def _colour_table(classes: ClassTable) -> Array:
    table = np.zeros((3, 256), np.uint16)
    for one in classes:
        table[:, one.number] = one.colour
    return table * 257


def _ome_metadata(product: Product, axes: str) -> dict[str, Any]:
    metadata: dict[str, Any] = {"axes": axes, "Description": product.record_text}
    unit = product.like.unit or "pixel"
    for axis, step in product.like.voxel.items():
        metadata[f"PhysicalSize{axis}"] = step
        metadata[f"PhysicalSize{axis}Unit"] = {"um": "µm", "angstrom": "Å", "inch": "in"}.get(unit, unit)
    if product.names:
        metadata["Channel"] = {"Name": list(map(one_line, product.names))}
    return metadata


def _imagej_options(product: Product, axes: str) -> dict[str, Any]:
    voxel, unit = product.like.voxel, product.like.unit
    metadata: dict[str, Any] = {"axes": axes, "Info": product.record_text}
    options: dict[str, Any] = {"metadata": metadata}
    if {"X", "Y"} <= set(voxel):
        options["resolution"] = 1 / voxel["X"], 1 / voxel["Y"]
        metadata["unit"] = unit or "pixel"
    if "Z" in voxel:
        metadata["spacing"] = voxel["Z"]
    if product.names:
        metadata["Labels"] = list(map(one_line, product.names)) * math.prod(product.like.label_shape[:-2])
    else:
        # ImageJ heeds this tag on a grey page too, where other libraries still give the class numbers.
        options["extratags"] = [("ColorMap", "H", 768, _colour_table(product.classes).ravel(), True)]
    return options


def read_record(path: Path) -> Any:
    with tifffile.TiffFile(path) as tiff:
        if tiff.imagej_metadata:
            return json.loads(tiff.imagej_metadata["Info"])
        if tiff.ome_metadata:
            return json.loads(
                ElementTree.fromstring(tiff.ome_metadata).findall(".//{*}Description")[0].text or ""
            )
        return json.loads(tiff.pages.first.description)
