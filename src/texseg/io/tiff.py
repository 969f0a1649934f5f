"""Reading TIFF, BigTIFF, OME-TIFF and ImageJ stacks."""

import logging
import re
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from texseg.base import limits, units
from texseg.base.errors import TexsegError
from texseg.base.views import View
from texseg.image.coding import Coding
from texseg.image.geometry import known_steps
from texseg.image.image import ChannelAxis, Image, bare_image
from texseg.io.formats import GEOTIFF
from texseg.io.series import choose_series
from texseg.io.tiff_store import open_series, open_tiff

GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 50844)
GDAL_METADATA, GDAL_NODATA = 42112, 42113
_PRINT_RESOLUTIONS = (72, 96, 150, 300, 600)  # dots an inch: defaults that say nothing of the subject
_SIDE_IMAGES = ("Thumbnail", "Label", "Macro", "Overview")  # of a scanned slide

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # damage is reported here, in one line


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    with open_tiff(path) as tiff:
        _check_whole(tiff)
        number, index = _choose(tiff, series)
        chosen, page = tiff.series[index], tiff.series[index].keyframe
        store = open_series(path, tiff, index)
        names = _axis_names(chosen, store.shape)
        fields = _ome_fields(tiff, index) if chosen.kind == "ome" else _resolution_fields(tiff, page)
        if chosen.is_multifile:
            fields["files"] = tuple({Path(one.parent.filehandle.path) for one in chosen if one})
        coding = _coding(tiff, page)
        decoded_to_rgb = page.photometric == tifffile.PHOTOMETRIC.YCBCR and page.compression in (6, 7)
        colour = page.photometric == tifffile.PHOTOMETRIC.RGB or decoded_to_rgb
        placed = any(code in page.tags for code in GEO_TAGS) or _has_world_file(path)
    if not placed and _is_bare_array(chosen, names, channel_axis):
        letters = "abcdefghijklmnop"[: len(names)]
        kept = "".join(letter for letter, name in zip(letters, names, strict=True) if name != "-")
        image = bare_image(View(store, letters, kept), channel_axis)
        return replace(image, voxel=fields.get("voxel", {}), unit=fields.get("unit"), series=number)
    image = Image.of(store, _complete(names, chosen.shape), coding=coding, colour=colour, **fields)
    return replace(GEOTIFF.load("geotiff").placed(image, path) if placed else image, series=number)


def _is_bare_array(series: Any, names: str, channel_axis: ChannelAxis) -> bool:
    """Whether ``channel_axis`` is to name the axes, as the file does not, or its writer only guessed."""
    page = series.keyframe
    # tifffile takes any axis of 3 or 4, first or last, for colour, and so a fourth slice or band for alpha.
    guessed_colour = series.kind == "shaped" and "S" in names
    if channel_axis != "auto":
        return guessed_colour or "?" in names
    false_alpha = tifffile.EXTRASAMPLE.UNASSALPHA in page.extrasamples and (
        names[-5] == "S" or page.dtype.kind != "u"
    )
    page_a_row = "?" in names and page.imagewidth <= 4
    several_unnamed = series.kind == "shaped" and names.count("?") > 1
    return (guessed_colour and false_alpha) or page_a_row or several_unnamed


def _check_whole(tiff: Any) -> None:
    """tifffile stops quietly at a page that is missing, which would shorten a stack."""
    if not tiff.pages:
        raise TexsegError("cut off: it has no pages")
    limits.check_size(tiff.pages.first.shaped)
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    (following,) = struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
    short_stack = tiff.is_imagej and not tiff.is_ome and tiff.series[0].kind != "imagej"
    lost_xml = ".ome.tif" in tiff.filename.lower() and not tiff.pages.first.description  # it comes last
    if following or lost_xml or (short_stack and tiff.imagej_metadata.get("images", 1) > 1):
        raise TexsegError(f"cut off after page {len(tiff.pages)}")


def _choose(tiff: Any, series: int | str | None) -> tuple[int, int]:
    """The series' number among those that we offer, and its index among all."""
    every = list(enumerate(tiff.series))
    main = [
        (index, one)
        for index, one in every
        if not (one.keyframe.is_mask or one.keyframe.is_reduced or one.name in _SIDE_IMAGES)
    ] or every
    number = choose_series([(one.name, limits.describe(one.shape)) for _, one in main], series)
    return number, main[number][0]


def _axis_names(series: Any, shape: tuple[int, ...]) -> str:
    """A letter for each axis of the store: "-" if its length is 1, "?" if the file does not say."""
    stated = iter(axis for axis, size in zip(series.axes, series.shape, strict=True) if size != 1)
    across = "".join(next(stated) for _ in shape[:-5])
    if set(rest := "".join(stated)) - set("ZYXS") and set(series.axes) <= set("TCZYXS"):
        within = iter(rest)  # stored as the array lay, with channels or time inside the pages
        return across + "".join("-" if size == 1 else next(within) for size in shape[-5:])
    names = "".join(axis if axis in "TCZ" else "?" for axis in across) + "SZYXS"
    return "".join(n if size != 1 or n in "YX" else "-" for n, size in zip(names, shape, strict=True))


def _complete(names: str, shape: tuple[int, ...]) -> str:
    """Unnamed axes are depth, then time."""
    for guess in "ZT":
        if guess not in names:
            names = guess.join(names.rsplit("?", 1))
    if "?" in names:
        raise TexsegError(f"cannot tell what the axes of {limits.describe(shape)} are: save it as OME-TIFF")
    return "".join(str(at) if name == "-" else name for at, name in enumerate(names))


def _coding(tiff: Any, page: Any) -> Coding:
    extras = list(page.extrasamples)
    alphas = [at for at, kind in enumerate(extras) if kind != tifffile.EXTRASAMPLE.UNSPECIFIED]
    # In a microscope's file a colour table only tints measured values.
    measured = tiff.is_imagej or tiff.is_ome or tiff.is_lsm or tiff.is_stk
    palette = None
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE and not measured:
        palette = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
    nodata = page.tags.valueof(GDAL_NODATA)
    imagej, scaling = tiff.imagej_metadata or {}, None
    # A straight calibration, which is how it saves signed values.
    if imagej.get("cf") == 0 and "c1" in imagej:
        count = imagej.get("channels", 1) * page.samplesperpixel
        scaling = np.full((count, 2), [imagej["c1"], imagej["c0"]], float)
    return Coding(
        scaling=scaling,
        nodata=float(nodata.replace(",", ".")) if nodata else None,
        alpha=page.samplesperpixel - len(extras) + alphas[0] if alphas else None,
        palette=palette,
    )


def _ome_fields(tiff: Any, index: int) -> dict[str, Any]:
    pixels = ElementTree.fromstring(tiff.ome_metadata).findall("{*}Image/{*}Pixels")[index]
    steps = known_steps({axis: pixels.get(f"PhysicalSize{axis}") for axis in "ZYX"})
    unit = {axis: units.unit_named(pixels.get(f"PhysicalSize{axis}Unit", "um")) for axis in "ZYX"}
    return {
        "voxel": {axis: step * units.ratio(unit[axis], unit["X"]) for axis, step in steps.items()},
        "unit": unit["X"] if steps else None,
        "names": [channel.get("Name") for channel in pixels.findall("{*}Channel")],
    }


def _resolution_fields(tiff: Any, page: Any) -> dict[str, Any]:
    steps = known_steps({axis: per and 1 / per for axis, per in zip("XY", page.resolution, strict=True)})
    if imagej := tiff.imagej_metadata:
        unit = units.unit_named(imagej.get("unit"))
        if unit or "spacing" in imagej or set(steps.values()) != {1}:
            steps |= known_steps({"Z": imagej.get("spacing", 1)})
            for axis in steps:
                steps[axis] *= units.ratio(units.unit_named(imagej.get(f"{axis.lower()}unit")), unit)
            return {"voxel": steps, "unit": unit}
    unit = {3: "cm", 4: "mm", 5: "um"}.get(page.resolutionunit)
    if unit and len(steps) == 2 and round(units.ratio("inch", unit) / steps["X"]) not in _PRINT_RESOLUTIONS:
        return {"voxel": steps, "unit": unit}
    return {}


def _has_world_file(path: Path) -> bool:
    notes = path.with_name(path.name + ".aux.xml")  # a GIS also leaves these for mere statistics
    placing = notes.is_file() and re.search(rb"<(GeoTransform|GCPList)", notes.read_bytes())
    return bool(placing) or any(path.with_suffix(end).exists() for end in (".tfw", ".TFW", ".tifw", ".wld"))
