"""Nikon ND2. Each stage position is a series."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import nd2

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.image.geometry import known_steps
from texseg.image.image import ChannelAxis, Image
from texseg.io.planes import open_planes
from texseg.io.series import choose_series


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    with nd2.ND2File(path) as file:
        sizes, dtype = dict(file.sizes), file.dtype
        if unknown := sizes.keys() - set("PTZCYXS"):
            raise TexsegError(
                f"it has a loop ({', '.join(unknown)}) that is not over time, depth or position"
            )
        if next(iter(sizes)) == "T":  # a recording that was stopped early keeps its whole time points
            per_time = sizes.get("P", 1) * sizes.get("Z", 1)
            sizes["T"] = min(sizes["T"], max(1, file.attributes.sequenceCount // per_time))
        number = choose_series([(f"position {at}",) for at in range(sizes.get("P", 1))], series)
        channels = [] if file.is_legacy else file.metadata.channels or []
        calibrated = channels[0].volume.axesCalibrated if channels else (file.is_legacy,) * 3
        steps = {
            axis: step
            for axis, step, known in zip("XYZ", file.voxel_size(), calibrated, strict=True)
            if known
        }
    outer = {axis: size for axis, size in sizes.items() if axis in "TZ"}
    plane = {axis: sizes.get(axis, 1) for axis in "CYXS"}
    return Image.of(
        open_planes(partial(_load, path, number), outer, plane, dtype),
        "".join([*outer, *plane]),
        [one.channel.name for one in channels],
        colour="S" in sizes,
        voxel=known_steps(steps),
        unit="um" if steps else None,
        series=number,
    )


def _load(path: Path, position: int, places: list[dict[str, int]]) -> Iterator[Array]:
    with nd2.ND2File(path) as file:
        numbers = {_key(place): number for number, place in enumerate(file.loop_indices)}
        for place in places:
            number = numbers[_key(place | {"P": position})]
            if number >= file.attributes.sequenceCount:
                raise TexsegError(
                    f"cut off: the recording stops after {file.attributes.sequenceCount} frames"
                )
            frame = file.read_frame(number).copy()  # or it would be a view of the file, which is to be closed
            yield frame[..., ::-1] if file.is_rgb else frame  # stored as blue, green, red


def _key(place: Any) -> tuple[int, ...]:
    return tuple(place.get(axis, 0) for axis in "PTZ")
