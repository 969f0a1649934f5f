"""NRRD, attached or detached."""

import gzip
import io
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from texseg.arrays import Array, Shape
from texseg.base import limits, units
from texseg.base.errors import TexsegError
from texseg.base.value_units import is_physical
from texseg.image.classes import ClassTable
from texseg.image.coding import Coding
from texseg.image.geometry import affine_of, known_steps, patient_fields
from texseg.image.image import ChannelAxis, Image, axis_number
from texseg.io.names import one_line
from texseg.io.product import Product
from texseg.io.segments import smallest_last, warn_of_overlap
from texseg.io.stores import Decoded

_TO_LPS = dict.fromkeys(("right-anterior-superior", "ras", "rast"), (-1, -1, 1))
_TO_LPS |= dict.fromkeys(("left-anterior-superior", "las", "last"), (1, -1, 1))
_SPATIAL_KINDS = ("domain", "space", "???", "none")
# pynrrd drops what is not ASCII, which would turn µm into m. Each sign is given in UTF-8, then in Latin-1.
_UNIT_SIGNS = {rb"\xc2\xb5|\xce\xbc|\xb5": b"u", rb"\xc3\x85|\xe2\x84\xab|\xc5": b"angstrom"}


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    with path.open("rb") as file:
        lines: Any = map(_with_ascii_units, file)
        header: dict[str, Any] = dict(nrrd.read_header(lines))
    sizes = tuple(map(int, header["sizes"]))
    limits.check_size(sizes)
    kinds = [kind.lower() for kind in header.get("kinds", ["domain"] * len(sizes))]
    if channel_axis not in ("auto", None):  # for a file with no kinds, or whose list is not of time points
        at = axis_number(channel_axis, sizes)
        if kinds[at] == "list" or not {"kinds", "space directions"} & set(header):
            kinds[at] = "vector"
    axes = _axes(header, kinds)
    detached = header.get("data file", header.get("datafile"))
    data = path.parent / detached if detached else path
    if not data.is_file() and re.match(r"LIST\b|.*%\d*d", str(detached)):
        raise TexsegError("its voxels are in a list of files, which is not read: save it as one .nrrd")
    if not data.is_file():
        raise TexsegError(f"its data file {detached} is missing")
    limits.check_decoded_size(sizes, _sample_bytes(header["type"]))
    if not header["encoding"].startswith("bz"):  # which can pack a blank volume into a few bytes
        limits.check_claim(sizes, data.stat().st_size)
    fields = _grid_fields(header, axes)
    from_slicer = "texseg" not in header and any(re.match(r"Segment(ation|\d+)_", key) for key in header)
    if from_slicer and "geometry" in fields:
        fields["geometry"] = replace(fields["geometry"], cropped=True)
    if from_slicer and kinds[0] == "list":
        return Image.of(Decoded(_decode_layers, path), axes[1:], files=(data,), **fields)
    return Image.of(
        Decoded(_decode, path),
        axes,
        colour=bool({"rgb-color", "rgba-color", "3-color"} & set(kinds)),
        coding=Coding(alpha=3 if "rgba-color" in kinds else None),
        files=(data,),
        calibrated=is_physical(header.get("sample units", header.get("sampleunits"))),
        **fields,
    )


def _with_ascii_units(line: bytes) -> bytes:
    if re.match(rb"(space ?|sample ?)?units:", line):
        for sign, spelling in _UNIT_SIGNS.items():
            line = re.sub(sign, spelling, line)
    return line


def _sample_bytes(name: str) -> int:
    spellings = {1: "char|8", 2: "short|16", 8: "double|long ?long|64"}
    return next((size for size, pattern in spellings.items() if re.search(pattern, name)), 4)


def _decode(path: Path) -> Array:
    return nrrd.read(str(path))[0]


def _decode_layers(path: Path) -> Array:
    """A 3D Slicer segmentation whose segments overlap, and so are kept in several layers."""
    layers, header = nrrd.read(str(path))
    indexes = sorted({int(found[1]) for key in header if (found := re.match(r"Segment(\d+)_", key))})
    places = [  # old files have a layer for each segment
        (int(header.get(f"Segment{at}_Layer", at)), int(header.get(f"Segment{at}_LabelValue", 1)))
        for at in indexes or range(len(layers))
    ]
    numbers = [value for _, value in places]
    if len(set(numbers)) < len(numbers):  # a value need only be unique within its layer
        numbers = list(range(1, len(places) + 1))
    segments = dict(zip(numbers, places, strict=True))
    sizes = {number: int((layers[layer] == value).sum()) for number, (layer, value) in segments.items()}
    labels = np.zeros(layers.shape[1:], np.min_scalar_type(max(numbers)))
    for number in smallest_last(sizes):
        layer, value = segments[number]
        labels[layers[layer] == value] = number
    warn_of_overlap(labels, sizes, path.name)
    return labels


def _axes(header: dict[str, Any], kinds: list[str]) -> str:
    directions = header.get("space directions", np.zeros((len(kinds), 1)))
    spatial = iter("XYZT")
    axes = ""
    for kind, direction in zip(kinds, directions, strict=True):
        if kind in _SPATIAL_KINDS and np.isfinite(direction).all():
            axes += next(spatial, "?")
        else:
            axes += "T" if kind in ("time", "list") and "T" not in axes else "C"
    if "Y" not in axes or "?" in axes or len(set(axes)) < len(axes):
        raise TexsegError(f"its axes ({', '.join(kinds)}) are not those of an image or volume")
    return axes


def _grid_fields(header: dict[str, Any], axes: str) -> dict[str, Any]:
    spatial = [at for at, axis in enumerate(axes) if axis in "XYZ"]
    if "space directions" not in header:
        return _aligned_grid_fields(header, {axes[at]: at for at in spatial})
    columns = np.asarray(header["space directions"])[spatial, :3].T
    affine = np.diag([0.0, 0.0, 0.0, 1.0])
    affine[: len(columns), : len(spatial)] = columns
    affine[: len(columns), 3] = np.nan_to_num(header.get("space origin", np.zeros(3))[: len(columns)])
    signs = _TO_LPS.get(header.get("space", "").lower().removesuffix("-time"), (1, 1, 1))
    unit = units.unit_named(header.get("space units", [""])[0] or "mm")
    affine[:3] *= np.reshape(signs, (3, 1)) * units.ratio(unit, "mm")
    return patient_fields(affine) | {"unit": unit and "mm"}


def _aligned_grid_fields(header: dict[str, Any], spatial: dict[str, int]) -> dict[str, Any]:
    """From the fields that give each axis a spacing and its ends, and no direction."""

    def stated(*names: str, default: Any = np.nan) -> Array:
        values = next((header[name] for name in names if name in header), [default] * len(header["sizes"]))
        values = values.split() if isinstance(values, str) else values  # pynrrd leaves "centers" as text
        return np.array(values)[list(spatial.values())]

    lows, highs = stated("axis mins", "axismins"), stated("axis maxs", "axismaxs")
    at_nodes = stated("centers", "centerings", default="cell") == "node"  # else the ends are cells' edges
    steps = stated("spacings")
    steps = np.where(np.isnan(steps), (highs - lows) / np.maximum(stated("sizes") - at_nodes, 1), steps)
    unit = units.unit_named(stated("units", default="")[0])
    if not (np.isfinite([lows, steps]).all() and steps.all()):
        return {"voxel": known_steps(dict(zip(spatial, steps, strict=True))), "unit": unit}
    affine = np.diag([*steps, *[0.0] * (3 - len(steps)), 1.0])
    affine[: len(steps), 3] = np.where(at_nodes, lows, lows + steps / 2)
    affine[:3] *= units.ratio(unit, "mm")
    return patient_fields(affine) | {"unit": unit and "mm"}


def write(path: Path, product: Product) -> None:
    like, affine = product.like, affine_of(product.like)
    flat = "Z" not in like.axes and np.array_equal(affine[2], [0, 0, affine[2, 2], 0])
    space = "XY" if flat else "XYZ"
    axes = product.present("C") + space + product.present("T")
    directions = dict(zip(space, affine[: len(space)].T, strict=False))
    header: dict[str, Any] = {"space dimension": 2} if flat else {"space": "left-posterior-superior"}
    header |= {
        "kinds": [{"C": "vector", "T": "list"}.get(axis, "domain") for axis in axes],
        "space directions": np.array([directions.get(axis, np.full(len(space), np.nan)) for axis in axes]),
        "space origin": affine[: len(space), 3],
        "space units": ["mm" if like.unit else ""] * len(space),
        "texseg": product.record_text,
    }
    if product.names:
        header["maps"] = json.dumps(product.names)
    values = product.arranged(axes)
    segments = _segment_fields(product.classes, values.shape) if axes == "XYZ" else ""
    with path.open("wb") as file:
        file.writelines([_header_lines(header, values.shape, values.dtype), f"\n{segments}\n".encode()])
        with gzip.GzipFile("", "wb", 3, file, mtime=0) as voxels:
            for _, block in product.slabs(axes[::-1]):
                voxels.write(block.data)


def _header_lines(header: dict[str, Any], shape: Shape, dtype: np.dtype[Any]) -> bytes:
    """pynrrd writes only whole arrays, so it is given one voxel, and the sizes are put right."""
    stored = io.BytesIO()
    nrrd.write(stored, np.zeros((1,) * len(shape), dtype), header | {"encoding": "gzip"})
    lines = stored.getvalue().partition(b"\n\n")[0]
    return re.sub(rb"(?m)^sizes: .*", f"sizes: {' '.join(map(str, shape))}".encode(), lines, count=1)


def _segment_fields(classes: ClassTable, shape: Shape) -> str:
    """The header lines from which 3D Slicer takes names and colours. pynrrd would refuse all but ASCII."""
    lines = []
    for index, one in enumerate(classes):
        fields = {
            "ID": f"Segment_{one.number}",
            "Name": one_line(one.name).replace("\\", "\\\\"),
            "Color": " ".join(f"{part / 255:.6g}" for part in one.colour),
            "LabelValue": one.number,
            "Layer": 0,
            "Extent": " ".join(f"0 {size - 1}" for size in shape),
        }
        lines += [f"Segment{index}_{key}:={value}\n" for key, value in fields.items()]
    return "".join(lines)


def read_record(path: Path) -> Any:
    return json.loads(nrrd.read_header(str(path))["texseg"])
