"""PNG, JPEG, BMP and WebP, as a viewer shows them."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile, PngInfo
from PIL.WebPImagePlugin import WebPImageFile

from texseg.arrays import Array
from texseg.base import limits
from texseg.base.views import View
from texseg.image.coding import Coding
from texseg.image.image import ChannelAxis, Image
from texseg.io import jpeg
from texseg.io.formats import BMP, JPEG, PNG, RASTER, WEBP, Format, format_of
from texseg.io.pillow import opened
from texseg.io.product import Product
from texseg.io.side_files import has_map_files
from texseg.io.stores import Decoded

_PLUGINS: dict[Format, Any] = {PNG: PngImageFile, JPEG: JpegImageFile, BMP: BmpImageFile, WEBP: WebPImageFile}
_EXIF_ORIENTATION = 0x0112
# For each orientation, the viewer's names for the stored axes, and which of them run backwards.
_UPRIGHT = {2: ("YX", "X"), 3: ("YX", "YX"), 4: ("YX", "Y"), 5: ("XY", ""), 6: ("XY", "X")}
_UPRIGHT |= {7: ("XY", "YX"), 8: ("XY", "Y")}

logging.getLogger("imagecodecs").addHandler(logging.NullHandler())  # libpng remarks on sound files


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    with _open(path) as picture:
        shape = picture.size[::-1]
        limits.check_size(shape)
        limits.check_claim(shape, path.stat().st_size)
        limits.check_decoded_size(shape, len(picture.getbands()))
        if picture.format == "JPEG":
            jpeg.check_complete(path)
        placed = has_map_files(path)  # a world file counts the pixels as they are stored
        axes, flipped = _UPRIGHT.get(1 if placed else _orientation(picture), ("YX", ""))
        palette = _palette(picture) if picture.mode == "P" else None
    pixels = Decoded(_decode, path)
    samples = pixels.shape[-1]
    coding = Coding(alpha=samples - 1 if samples in (2, 4) else None, palette=palette)
    image = Image.of(View(pixels, axes + "S", "YXS", flipped), "YXS", coding=coding, colour=True)
    return RASTER.load("gdal").placed(image, path, format_of(path).name) if placed else image


def _orientation(picture: PIL.Image.Image) -> int:
    """From EXIF alone. Pillow's own method also heeds XMP, which viewers do not, and decodes all of a PNG."""
    blank = PIL.Image.Image()
    blank.info = {key: picture.info[key] for key in ("exif", "Raw profile type exif") if key in picture.info}
    return blank.getexif().get(_EXIF_ORIENTATION, 1)


def _open(path: Path) -> Any:
    return opened(_PLUGINS[format_of(path)], path)


def _palette(picture: PIL.Image.Image) -> Array:
    picture.load()
    picture.apply_transparency()
    return np.array(picture.getpalette("RGBA"), np.uint8).reshape(-1, 4)


def _decode(path: Path) -> Array:
    with _open(path) as picture:
        if picture.format == "PNG":
            import imagecodecs  # Pillow drops the low byte of 16-bit colour, and pads missing rows

            values = imagecodecs.png_decode(path.read_bytes())
            if picture.mode != "P":  # of a palette's picture we keep the indexes, which only Pillow gives
                return np.atleast_3d(values)
        return np.atleast_3d(np.asarray(picture.convert("RGB") if picture.mode == "CMYK" else picture))


def write(path: Path, product: Product) -> None:
    # Grey, not a palette, which several libraries would hand back as colours in place of class numbers.
    text = PngInfo()
    text.add_text("Comment", product.record_text)
    PIL.Image.fromarray(product.arranged("YX")[...]).save(path, "PNG", pnginfo=text, compress_level=3)


def read_record(path: Path) -> Any:
    with _open(path) as picture:
        return json.loads(picture.info["Comment"])
