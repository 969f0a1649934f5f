"""Leica LIF. Each of its images, and each tile of a mosaic that is not merged, is a series."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import liffile
import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.image.geometry import known_steps
from texseg.image.image import ChannelAxis, Image
from texseg.io.planes import open_planes
from texseg.io.series import choose_series

_AXES = {axis: axis for axis in "TZCYXS"} | {"λ": "C", "Λ": "C"}  # emission and excitation wavelengths


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    with liffile.LifFile(path) as file:
        offered = [
            (index, part)
            for index, image in enumerate(file.images)
            if not image.is_flim and len(image.sizes.keys() & set("ZYX")) > 1
            for part in _parts(image)
        ]
        if not offered:
            raise TexsegError("it holds no image")
        number = choose_series([(_name(file.images[index], part),) for index, part in offered], series)
        index, part = offered[number]
        image = file.images[index]
        if image.memory_block.offset + image.memory_block.size > path.stat().st_size:
            raise TexsegError(f"cut off within {image.path}")
        plane = dict(image.frames.frame_sizes)
        outer = {axis: size for axis, size in image.sizes.items() if axis not in plane and axis not in part}
        steps = {axis: 1e6 * np.diff(image.coords[axis][:2]).sum() for axis in "ZYX" if axis in image.coords}
        channel_names, dtype = _channel_names(image, outer), image.dtype
    axes = "".join(_AXES[axis] for axis in (*outer, *plane))
    voxel = known_steps({axis: float(f"{step:.9g}") for axis, step in steps.items()})
    return Image.of(
        open_planes(partial(_load, path, index, part), outer, plane, dtype),
        axes,
        channel_names if len(set(channel_names)) == len(channel_names) else (),
        colour="S" in axes,
        voxel=voxel,
        unit="um" if voxel else None,
        series=number,
    )


def _parts(image: Any) -> list[dict[str, int]]:
    """Each place along the axes that are not time, space or the first kind of channel."""
    channel_axes = [axis for axis in image.sizes if _AXES.get(axis) == "C"]
    others = {
        axis: size for axis, size in image.sizes.items() if axis not in _AXES or axis in channel_axes[1:]
    }
    return [dict(zip(others, at, strict=True)) for at in np.ndindex(*others.values())]


def _channel_names(image: Any, outer: dict[str, int]) -> list[str]:
    """The wavelengths of a sweep, or else the colours that the channels are shown in."""
    for sweep in outer.keys() & set("λΛ") & image.coords.keys():
        return [f"{metres * 1e9:.6g} nm" for metres in image.coords[sweep]]
    channels = image.xml_element.findall("./Data/Image/ImageDescription/Channels/*")
    return [one.get("LUTName", "") for one in channels] if "C" in outer else []


def _name(image: Any, part: dict[str, int]) -> str:
    return image.path + "".join(f" {axis}={at}" for axis, at in part.items())


def _load(path: Path, index: int, part: dict[str, int], places: list[dict[str, int]]) -> Iterator[Array]:
    with liffile.LifFile(path) as file:
        image: Any = file.images[index]
        for place in places:
            yield image.frame(**part, **place)
