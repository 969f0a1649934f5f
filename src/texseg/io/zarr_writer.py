"""Writing OME-Zarr with a pyramid, a block at a time."""

import itertools
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from texseg.base import units
from texseg.base.boxes import blocks, streaming_size
from texseg.image.geometry import StageGrid, affine_of
from texseg.io.atomic import is_zarr
from texseg.io.product import Product
from texseg.io.zarr import ome_attributes

SMALLEST_SIDE = 256  # a pyramid goes on until a level's sides are no longer than this
Level = dict[str, tuple[int, float, float]]  # size, scale and offset along each axis


def write(path: Path, product: Product) -> None:
    axes = _axes(product)
    source = product.like.geometry
    levels = _levels(product, axes)
    group = zarr.create_group(path, zarr_format=_version(source))
    described = [_describe(axis, product) for axis in axes]
    flat = "Z" not in product.axes
    chunks = tuple({"Z": 64, "T": 1, "C": 1}.get(axis, 1024 if flat else 128) for axis in axes)
    finer: Any = product.arranged(axes)
    for index, level in enumerate(levels):
        shape = tuple(level[axis][0] for axis in axes)
        array = group.create_array(
            str(index),
            shape=shape,
            dtype=product.values.dtype,
            chunks=tuple(map(min, chunks, shape)),
            fill_value=0,
            **_layout(group, described),
        )
        _sample(array, finer, [_nearest(level[axis], levels[max(index - 1, 0)][axis]) for axis in axes])
        finer = array
    datasets = [
        {
            "path": str(index),
            "coordinateTransformations": [
                {"type": "scale", "scale": [level[axis][1] for axis in axes]},
                {"type": "translation", "translation": [level[axis][2] for axis in axes]},
            ],
        }
        for index, level in enumerate(levels)
    ]
    attributes: dict[str, Any] = {
        "multiscales": [{"name": "texseg", "axes": described, "datasets": datasets}]
    }
    if product.names:
        group.attrs["maps"] = list(product.names)
    else:
        colours = [{"label-value": one.number, "rgba": [*one.colour, 255]} for one in product.classes]
        names = [{"label-value": one.number, "name": one.name} for one in product.classes]
        attributes["image-label"] = {"colors": colours, "properties": names}
    if group.metadata.zarr_format == 2:
        for part in (attributes["multiscales"][0], attributes.get("image-label", {})):
            part["version"] = "0.4"
    _set_ome_attributes(group, attributes)
    group.attrs["texseg"] = product.record


def _axes(product: Product) -> str:
    """With any of the source's axes of length 1 too, if they place the labels at a time or a depth."""
    like, kept = product.like, product.axes
    if isinstance(like.geometry, StageGrid):
        dropped = {axis: level for axis, level in like.geometry.levels[0].items() if axis not in kept}
        if any(size > 1 or offset for size, _, offset in dropped.values()):
            kept += "".join(dropped)
    return "".join(axis for axis in "TCZYX" if axis in kept)


def _version(source: Any) -> Any:
    """The source's, or else the one that most viewers open."""
    return source.zarr_format if isinstance(source, StageGrid) else 2


def _layout(group: Any, described: list[dict[str, str]]) -> dict[str, Any]:
    if group.metadata.zarr_format == 2:
        return {"chunk_key_encoding": {"name": "v2", "separator": "/"}}
    return {"dimension_names": [axis["name"] for axis in described]}


def _set_ome_attributes(group: Any, attributes: dict[str, Any]) -> None:
    old = group.metadata.zarr_format == 2
    group.update_attributes(attributes if old else {"ome": {"version": "0.5", **attributes}})


def _describe(axis: str, product: Product) -> dict[str, str]:
    like = product.like
    described = {"name": axis.lower(), "type": {"T": "time", "C": "channel"}.get(axis, "space")}
    if isinstance(like.geometry, StageGrid) and axis != "C":
        return described | like.geometry.axes[axis]
    if like.unit and axis in like.voxel:
        described["unit"] = units.FULL_NAMES.get(like.unit, like.unit)
    return described


def _levels(product: Product, axes: str) -> list[Level]:
    """The source's own pyramid if it has one, so that a viewer finds the labels on every level."""
    like = product.like
    sizes = dict(zip(axes, product.arranged(axes).shape, strict=True))
    affine = affine_of(like)
    along_axes = np.array_equal(affine[:3, :3], abs(np.diag(affine.diagonal()[:3])))
    origin = dict(zip("XYZ", affine[:3, 3].tolist(), strict=True)) if along_axes else {}
    levels = [{axis: (sizes[axis], like.voxel.get(axis, 1.0), origin.get(axis, 0.0)) for axis in axes}]
    if isinstance(like.geometry, StageGrid):
        levels = [levels[0] | {a: level[a] for a in axes if a in level} for level in like.geometry.levels]
        if "T" in like.fixed and "T" in axes:
            _, scale, offset = levels[0]["T"]
            return [level | {"T": (1, scale, offset + like.fixed["T"] * scale)} for level in levels]
        return levels
    while len(levels) < 2 or max(levels[-1][axis][0] for axis in "YX") > SMALLEST_SIDE:
        last = levels[-1]
        levels.append(last | {a: (-(-last[a][0] // 2), last[a][1] * 2, last[a][2]) for a in "YX"})
    return levels


def _nearest(coarse: tuple[int, float, float], fine: tuple[int, float, float]) -> Any:
    """The fine pixel under each coarse one's centre. Picking, unlike averaging, invents no label."""
    size, scale, offset = coarse
    if scale == fine[1]:  # the same level, or an old file that states no scales
        return np.arange(size) * fine[0] // size
    return ((np.arange(size) * scale + offset - fine[2]) / fine[1] + 0.499).astype(int).clip(0, fine[0] - 1)


def _sample(array: Any, finer: Any, picks: list[Any]) -> None:
    for region in blocks(array.shape, streaming_size(array.shape, 2**22, array.chunks)):
        wanted = [pick[part] for pick, part in zip(picks, region, strict=True)]
        block = finer[tuple(slice(int(pick[0]), int(pick[-1]) + 1) for pick in wanted)]
        for axis, pick in enumerate(wanted):
            if len(pick) != block.shape[axis]:
                block = block.take(pick - pick[0], axis)
        array[region] = block


def list_in_image(path: Path) -> None:
    """List the labels at ``IMAGE/labels/NAME`` in their image, so that viewers open them with it."""
    version = zarr.open_group(path.parent.parent, mode="r").metadata.zarr_format
    group = zarr.open_group(path.parent, mode="a", zarr_format=version, use_consolidated=False)
    # Readers that find consolidated metadata look no further, so each copy of it must list the labels.
    groups = itertools.takewhile(is_zarr, path.absolute().parents)
    consolidated = [folder for folder in groups if _is_consolidated(folder)]
    names = ome_attributes(group).get("labels", [])
    _set_ome_attributes(group, {"labels": list(dict.fromkeys([*names, path.name]))})
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that Zarr 3 has no standard for it
        for folder in consolidated:
            zarr.consolidate_metadata(folder)


def _is_consolidated(folder: Path) -> bool:
    return zarr.open_group(folder, mode="r").metadata.consolidated_metadata is not None


def read_record(path: Path) -> Any:
    return zarr.open_group(path, mode="r").attrs
