"""Reading TIFF, BigTIFF, OME-TIFF and ImageJ stacks."""

import logging
import re
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from texseg.base import limits
from texseg.base.errors import TexsegError
from texseg.base.value_units import is_physical
from texseg.base.views import View
from texseg.image.coding import Coding
from texseg.image.image import ChannelAxis, Image, bare_image
from texseg.io import ome, tiff_instruments, tiff_pixel_size
from texseg.io.formats import RASTER
from texseg.io.pyramids import PyramidLevel, chosen_level
from texseg.io.series import choose_series
from texseg.io.side_files import has_map_files
from texseg.io.tiff_colour import JPEG_COMPRESSIONS, as_rgb
from texseg.io.tiff_store import open_series, open_tiff, segments_of

GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 50844)
GDAL_METADATA, GDAL_NODATA = 42112, 42113
# Of a scanned slide.
_SIDE_IMAGES = r"Thumbnail|Label|Macro|Overview|(?i:thumbnail|label|macro|overview) image"

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # damage is reported here, in one line


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    with open_tiff(path) as tiff:
        _check_whole(tiff)
        offered = _offered(tiff)
        n_levels = [1 if any(_position(page)) else len(tiff.series[at].levels) for at, page in offered]
        coarser = None if has_map_files(path) else chosen_level(n_levels, series)
        number, level = coarser or (_choose(tiff, offered, series), 0)
        index, page = offered[number]
        chosen = tiff.series[index]
        fields = ome.fields_of(tiff, index) if chosen.kind == "ome" else tiff_pixel_size.fields_of(tiff, page)
        placed = any(_position(page)) or has_map_files(path)
        alone = page.size == chosen.size or _differ_in_position(chosen)
        if level:
            image, number = _read_level(path, tiff, index, level, fields, channel_axis), int(str(series))
        elif alone and (placed or _needs_gdal(tiff, page)):
            image = _read_by_gdal(path, tiff, page, fields)
        elif placed:
            stack = _read_series(path, tiff, index, fields, channel_axis, placed)
            image = RASTER.load("gdal").placed(stack, _gdal_name(path, page), "GTiff")
        else:
            image = _read_series(path, tiff, index, fields, channel_axis, placed)
        orientation = 1 if placed else int(page.tags.valueof("Orientation", 1))
        calibrated = image.calibrated or _states_a_unit(tiff, page)
        data_bar = 0 if level else tiff_instruments.data_bar(tiff, page)
    return replace(image, series=number, orientation=orientation, calibrated=calibrated, data_bar=data_bar)


def _states_a_unit(tiff: Any, page: Any) -> bool:
    """Whether ImageJ, or GDAL for every band, gives the values a physical one."""
    of_bands = re.findall(r'role="unittype"[^>]*>([^<]*)', page.tags.valueof(GDAL_METADATA, ""))
    if len(of_bands) == page.samplesperpixel:
        return all(map(is_physical, of_bands))
    return is_physical((tiff.imagej_metadata or {}).get("vunit"))


def _read_level(
    path: Path, tiff: Any, index: int, level: int, fields: dict[str, Any], channel_axis: ChannelAxis
) -> Image:
    """``fields`` are those of the finest level."""
    finest, page = tiff.series[index].keyframe, tiff.series[index].levels[level].keyframe
    if _needs_gdal(tiff, page):
        image = _read_by_gdal(path, tiff, page, fields)
    else:
        image = _read_series(path, tiff, index, fields, channel_axis, placed=False, level=level)
    factors = {"X": finest.imagewidth / page.imagewidth, "Y": finest.imagelength / page.imagelength}
    voxel = {axis: step * factors.get(axis, 1) for axis, step in image.voxel.items()}
    return replace(image, voxel=voxel, geometry=PyramidLevel((factors["X"], factors["Y"])))


def _read_series(
    path: Path,
    tiff: Any,
    index: int,
    fields: dict[str, Any],
    channel_axis: ChannelAxis,
    placed: bool,
    level: int = 0,
) -> Image:
    series = tiff.series[index].levels[level]
    page, stored = series.keyframe, open_series(path, tiff, index, level)
    names = _axis_names(series, stored.shape)
    if not placed and _is_bare_array(series, names, channel_axis):
        letters = "abcdefghijklmnop"[: len(names)]
        kept = "".join(letter for letter, name in zip(letters, names, strict=True) if name != "-")
        image = bare_image(View(stored, letters, kept), channel_axis)
        return replace(image, voxel=fields.get("voxel", {}), unit=fields.get("unit"))
    store = as_rgb(stored, page)
    return Image.of(
        store,
        _complete(names, series.shape),
        coding=_coding(tiff, page, n_samples=store.shape[-5] * store.shape[-1]),
        colour=store is not stored or page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR),
        files=tuple(
            {Path(one.parent.filehandle.path) for one in series if one} if series.is_multifile else ()
        ),
        **fields,
    )


def _read_by_gdal(path: Path, tiff: Any, page: Any, fields: dict[str, Any]) -> Image:
    segments_of(page)  # GDAL would notice a cut only on reaching it
    limits.check_claim(page.chunks[:2], tiff.filehandle.size)
    indexed = _coding(tiff, page, page.samplesperpixel).palette is not None
    image = RASTER.load("gdal").read_raster(_gdal_name(path, page), "GTiff", indexed)
    return image if image.voxel else replace(image, voxel=fields.get("voxel", {}), unit=fields.get("unit"))


def _gdal_name(path: Path, page: Any) -> Path | str:
    if not path.samefile(page.parent.filehandle.path):  # another of an OME set
        path = Path(page.parent.filehandle.path)
    return f"GTIFF_DIR:off:{page.offset}:{path}" if page.index or page.is_subifd else path


def _needs_gdal(tiff: Any, page: Any) -> bool:
    """Whether a page has masks, scales or a compression that tifffile would pass over or misread."""
    if re.search(r'role="(scale|offset)"|"NODATA_VALUES"', page.tags.valueof(GDAL_METADATA, "")):
        return True
    if any(other.keyframe.is_mask for other in tiff.series) or page.compression == tifffile.COMPRESSION.LERC:
        return True
    if page.compression in JPEG_COMPRESSIONS:  # bands that libjpeg would take for colours
        grey_bands = page.photometric == PHOTOMETRIC.MINISBLACK and page.shaped[-1] == 3 and not page.is_jfif
        return grey_bands or (page.shaped[0] > 1 and page.photometric != PHOTOMETRIC.MINISBLACK)
    return page.photometric == PHOTOMETRIC.YCBCR and page.is_subsampled


def _position(page: Any) -> tuple[Any, ...]:
    return tuple(page.tags[code].astuple()[3] if code in page.tags else None for code in GEO_TAGS)


def _differ_in_position(series: Any) -> bool:
    """Whether its pages are separate maps of one size, and not a stack."""
    if series.kind in ("ome", "imagej") or not any(_position(series.keyframe)):
        return False
    positions = {_position(page.aspage()) for page in series}
    return sum(any(position) for position in positions) > 1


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


def _offered(tiff: Any) -> list[tuple[int, Any]]:
    """The images to choose from, each as its index in ``tiff.series`` and its first page."""
    every = list(enumerate(tiff.series))
    main = [(index, one) for index, one in every if not _is_side_image(one)] or every[:1]
    return [
        (index, page)
        for index, one in main
        for page in ([page.aspage() for page in one] if _differ_in_position(one) else [one.keyframe])
    ]


def _is_side_image(series: Any) -> bool:
    """Such as a slide's label, which may show the patient's name."""
    page = series.keyframe
    return page.is_mask or page.is_reduced or bool(re.fullmatch(_SIDE_IMAGES, series.name))


def _choose(tiff: Any, offered: list[tuple[int, Any]], series: int | str | None) -> int:
    """Of a set of OME-TIFF files, the file that was named stands for the image that it holds."""
    chosen = [tiff.series[index] for index, _ in offered]
    if series is None and tiff.is_ome:
        own = tiff.filehandle.path
        here = [
            at for at, one in enumerate(chosen) if any(p and p.parent.filehandle.path == own for p in one)
        ]
        if len(here) == 1:
            return here[0]
    return choose_series([(one.name, limits.describe(one.shape)) for one in chosen], series)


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


def _coding(tiff: Any, page: Any, n_samples: int) -> Coding:
    extras = list(page.extrasamples)
    alphas = [at for at, kind in enumerate(extras) if kind != tifffile.EXTRASAMPLE.UNSPECIFIED]
    # In a microscope's file a colour table only tints measured values.
    measured = tiff.is_imagej or tiff.is_ome or tiff.is_lsm or tiff.is_stk
    palette = None
    if page.photometric == PHOTOMETRIC.PALETTE and not measured:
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
        alpha=n_samples - len(extras) + alphas[0] if alphas else None,
        palette=palette,
    )
