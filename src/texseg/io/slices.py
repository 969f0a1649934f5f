"""Numbered files as the slices of one volume."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from texseg.arrays import Array, Region
from texseg.base.boxes import region_shape
from texseg.base.errors import TexsegError, reading
from texseg.base.limits import describe
from texseg.base.views import LazyArray, rearrange
from texseg.base.wording import counted
from texseg.image.geometry import MapGrid, describe_grid
from texseg.image.image import Image
from texseg.io import stores

_NUMBER = re.compile(r"(\d+)")


def numbered_slices(files: Sequence[Path]) -> list[Path]:
    """Those of a folder's images whose names differ only in their numbers, and so not a preview."""
    groups = defaultdict(list)
    for file in files:
        groups[_NUMBER.sub("#", file.name.casefold())].append(file)
    runs = {pattern: group for pattern, group in groups.items() if len(group) > 1}
    if not runs:
        raise TexsegError("this folder holds no numbered slices")
    if len(runs) > 1:
        listed = ", ".join(f"{len(group)} like {group[0].name}" for group in runs.values())
        raise TexsegError(f"this folder holds several sets of slices ({listed}): name the files of one")
    return next(iter(runs.values()))


def in_natural_order(files: Sequence[Path]) -> list[Path]:
    """Sorted so that 2 comes before 10. Files that are numbered alike must have no gap and no double."""
    parts = {file: _NUMBER.split(str(file.absolute()).casefold()) for file in files}
    keys = {file: [int(p) if at % 2 else p for at, p in enumerate(split)] for file, split in parts.items()}
    ordered = sorted(keys, key=keys.__getitem__)
    if len(ordered) < 2 or len({tuple(split[::2]) for split in parts.values()}) > 1:
        return ordered
    numbers = list(zip(*(keys[file][1::2] for file in ordered), strict=True))
    counter = next((column for column in numbers if len(set(column)) > 1), numbers[0])
    steps = [int(after) - int(before) for before, after in itertools.pairwise(counter)]
    if min(steps) == 0:
        one, other = ordered[steps.index(0) :][:2]
        raise TexsegError(
            f"{one.name} and {other.name} have the same slice number: name the files of one set"
        )
    if max(steps) > 1.5 * np.median(steps) or max(steps) >= 2 * min(steps):
        before, after = ordered[steps.index(max(steps)) :][:2]
        raise TexsegError(f"a slice is missing between {before.name} and {after.name}")
    return ordered


def stack_slices(slices: Sequence[Image]) -> Image:
    """A volume of flat images, with the pixel size and any map position of the first."""
    first = slices[0]
    for image in slices:
        with reading(image.path):
            if len(image.axes) != 2:
                raise TexsegError(f"a slice must be one flat image, but this is {_describe(image)}")
            if _describe(image) != _describe(first):
                raise TexsegError(f"this slice is {_describe(image)}, but {first.path} is {_describe(first)}")
    volume = _Slices(slices)
    unpacked_already = all(isinstance(image.source, stores.RawFile) for image in slices)
    return Image.of(
        volume if unpacked_already else stores.buffered(volume, (first.n_channels, 1, *volume.shape[2:])),
        "CZYX",
        first.channel_names,
        colour=first.colour,
        voxel={axis: step for axis, step in first.voxel.items() if axis != "Z"},
        unit=first.unit,
        geometry=first.geometry if isinstance(first.geometry, MapGrid) else None,
        orientation=first.orientation,
        files=tuple(file for image in slices for file in (image.path, *image.files) if file),
        stacked=True,
        calibrated=all(image.calibrated for image in slices),
        data_bar=max(image.data_bar for image in slices),
    )


def _describe(image: Image) -> str:
    grid = describe_grid(image) if isinstance(image.geometry, MapGrid) else describe(image.label_shape)
    return f"{grid} with {counted(image.n_channels, 'channel')} of {image.dtype}"


class _Slices(LazyArray):
    """Real values as (C, Z, Y, X), masked where a slice has no data."""

    def __init__(self, slices: Sequence[Image]) -> None:
        self._slices, first = slices, slices[0]
        self.shape, self.dtype = (
            (first.n_channels, len(slices), first.sizes["Y"], first.sizes["X"]),
            first.dtype,
        )

    def read(self, region: Region) -> Array:
        channels, depths, rows, columns = region
        block = np.ma.array(np.empty(region_shape(region), self.dtype))
        for depth, image in enumerate(self._slices[depths]):
            values, valid = image.read(tuple(rows if axis == "Y" else columns for axis in image.axes))
            block[:, depth] = rearrange(values[channels], "C" + image.axes, "CYX")
            if valid is not None:
                block[:, depth, ~rearrange(valid, image.axes, "YX")] = np.ma.masked
        return block if np.ma.is_masked(block) else block.data
