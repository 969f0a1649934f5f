"""NRRD, attached or detached."""

import json
import re
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from texseg.arrays import Array
from texseg.base import limits, units
from texseg.base.errors import TexsegError
from texseg.image.coding import Coding
from texseg.image.geometry import affine_of, known_steps, patient_fields
from texseg.image.image import ChannelAxis, Image, axis_number
from texseg.io.product import Product
from texseg.io.stores import Decoded

_TO_LPS = {"right-anterior-superior": (-1, -1, 1), "ras": (-1, -1, 1), "left-anterior-superior": (1, -1, 1)}
_TO_LPS["las"] = (1, -1, 1)
_SPATIAL_KINDS = ("domain", "space", "???", "none")


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    with path.open("rb") as file:
        header: dict[str, Any] = dict(nrrd.read_header(file))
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
    if not data.is_file():
        raise TexsegError(f"its data file {detached} is missing")
    limits.check_decoded_size(sizes, _sample_bytes(header["type"]))
    if not header["encoding"].startswith("bz"):  # which can pack a blank volume into a few bytes
        limits.check_claim(sizes, data.stat().st_size)
    return Image.of(
        Decoded(_decode, path),
        axes,
        colour=bool({"rgb-color", "rgba-color", "3-color"} & set(kinds)),
        coding=Coding(alpha=3 if "rgba-color" in kinds else None),
        files=(data,),
        **_grid_fields(header, axes),
    )


def _sample_bytes(name: str) -> int:
    spellings = {1: "char|8", 2: "short|16", 8: "double|long ?long|64"}
    return next((size for size, pattern in spellings.items() if re.search(pattern, name)), 4)


def _decode(path: Path) -> Array:
    return nrrd.read(str(path))[0]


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
        steps = header.get("spacings", [None] * len(axes))
        unit = units.unit_named(header.get("units", [None] * len(axes))[spatial[0]])
        return {"voxel": known_steps({axes[at]: steps[at] for at in spatial}), "unit": unit}
    columns = np.asarray(header["space directions"])[spatial, :3].T
    affine = np.diag([0.0, 0.0, 0.0, 1.0])
    affine[: len(columns), : len(spatial)] = columns
    affine[: len(columns), 3] = np.nan_to_num(header.get("space origin", np.zeros(3))[: len(columns)])
    signs = _TO_LPS.get(header.get("space", "").lower().removesuffix("-time"), (1, 1, 1))
    unit = units.unit_named(header.get("space units", ["mm"])[0])
    affine[:3] *= np.reshape(signs, (3, 1)) * units.ratio(unit, "mm")
    return patient_fields(affine)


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
    nrrd.write(str(path), product.arranged(axes)[...], header, compression_level=3)


def read_record(path: Path) -> Any:
    return json.loads(nrrd.read_header(str(path))["texseg"])
