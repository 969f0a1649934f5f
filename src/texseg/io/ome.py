"""The OME-XML of a TIFF, which may describe a whole set of files."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import tifffile

from texseg.base import units
from texseg.base.errors import TexsegError
from texseg.image.geometry import known_steps


def metadata_elsewhere(tiff: Any) -> str | None:
    """The XML of a file that holds only pixels, from the companion or the other TIFF that it names."""
    if not (tiff.pages and tiff.is_ome and "BinaryOnly" in tiff.ome_metadata):
        return None
    name = ElementTree.fromstring(tiff.ome_metadata).findall("{*}BinaryOnly")[0].attrib["MetadataFile"]
    companion = Path(tiff.filehandle.dirname, name)
    if not companion.is_file():
        if len(tiff.pages) == 1:
            return None
        raise TexsegError(f"the file {name}, which says what its pages are, is missing")
    if companion.suffix.lower() in (".ome", ".xml"):
        return companion.read_text("utf-8-sig")
    with tifffile.TiffFile(companion) as other:
        return other.ome_metadata


def fields_of(tiff: Any, index: int) -> dict[str, Any]:
    """The pixel size and channel names of one of ``tiff.series``."""
    root = ElementTree.fromstring(tiff.ome_metadata)
    # tifffile makes no series of an image that has no pages at hand.
    pixels = [one for one in root.findall("{*}Image/{*}Pixels") if _has_pages(one, root, tiff)][index]
    steps = known_steps({axis: pixels.get(f"PhysicalSize{axis}") for axis in "ZYX"})
    unit = {axis: units.unit_named(pixels.get(f"PhysicalSize{axis}Unit", "um")) for axis in "ZYX"}
    return {
        "voxel": {axis: step * units.ratio(unit[axis], unit["X"]) for axis, step in steps.items()},
        "unit": unit["X"] if steps else None,
        "names": [channel.get("Name") for channel in pixels.findall("{*}Channel")],
    }


def _has_pages(pixels: Any, root: Any, tiff: Any) -> bool:
    for planes in pixels.findall("{*}TiffData"):
        file = planes.find("{*}UUID")
        if file is None or file.text == root.get("UUID"):
            if int(planes.get("IFD", 0)) < len(tiff.pages):
                return True
        elif Path(tiff.filehandle.dirname, file.get("FileName", "")).is_file():
            return True
    return False
