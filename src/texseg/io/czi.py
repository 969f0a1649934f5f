"""Zeiss CZI. Each scene is a series, with its tiles put together. Label and preview pictures are not read."""

from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import czifile
import imagecodecs
import numpy as np

from texseg.arrays import Array, Region
from texseg.base import limits
from texseg.base.boxes import overlap, region_shape, within
from texseg.base.errors import TexsegError
from texseg.base.views import LazyArray, rearrange
from texseg.image.coding import Coding
from texseg.image.geometry import known_steps
from texseg.image.image import ChannelAxis, Image
from texseg.io import stores
from texseg.io.series import choose_series

_AXES = "TCZYX0"  # as czifile names them: 0 is the samples of a colour pixel
_ZSTD, _ZSTD_WITH_HEADER = 5, 6


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    with czifile.CziFile(path, multifile=False) as file:
        scenes = defaultdict(list)  # and views, phases and the like
        for entry in sorted(file.subblock_directory, key=lambda entry: entry.mosaic_index or 0):
            if entry.file_part:
                raise TexsegError("it is split over several files, which is not read: save it as one")
            if np.prod(entry.stored_shape) >= np.prod(entry.shape):  # not of a pyramid's coarse levels
                place = sorted(zip(entry.axes, entry.start, strict=True))
                scenes[tuple((axis, at) for axis, at in place if axis not in _AXES)].append(entry)
        if not scenes:
            raise TexsegError("it holds no image")
        metadata = ElementTree.fromstring(file.metadata() or "<none/>")
    places = sorted(scenes)
    number = choose_series([_names(place, metadata) for place in places], series)
    tiles = _Tiles(path, scenes[places[number]])
    distances = metadata.findall("Metadata/Scaling/Items/Distance")
    metres = known_steps({one.attrib["Id"]: float(one.findtext("Value") or 0) for one in distances})
    voxel = {axis: float(f"{step * 1e6:.9g}") for axis, step in metres.items() if axis in "ZYX"}
    return Image.of(
        stores.buffered(tiles, tiles.piece if tiles.piece[-2] > stores.WIDEST_TILE else None),
        "TCZYXS",
        [one.get("Name", "") for one in metadata.findall("Metadata/Information/Image/Dimensions/Channels/*")],
        colour=tiles.shape[-1] > 1,
        coding=Coding(alpha=3 if tiles.shape[-1] == 4 else None),
        voxel=voxel,
        unit="um" if voxel else None,
        series=number,
    )


def _names(place: tuple[tuple[str, int], ...], metadata: Any) -> tuple[str, str]:
    scene = metadata.find(f".//Dimensions/S/Scenes/Scene[@Index='{dict(place).get('S', 0)}']")
    return "" if scene is None else scene.get("Name", ""), " ".join(f"{axis}={at}" for axis, at in place)


class _Tiles(LazyArray):
    """A scene's subblocks as (T, C, Z, Y, X, samples), masked where none was recorded."""

    def __init__(self, path: Path, entries: list[Any]) -> None:
        starts = np.array([_along_axes(entry, entry.start, 0) for entry in entries])
        sizes = np.array([_along_axes(entry, entry.shape, 1) for entry in entries])
        self._path, self._offsets = path, [entry.file_position for entry in entries]
        self._starts = starts - starts.min(axis=0)
        self._stops = self._starts + sizes
        self.shape, self.piece = tuple(self._stops.max(axis=0).tolist()), tuple(sizes.max(axis=0).tolist())
        self.dtype = np.result_type(*{np.dtype(entry.dtype).base for entry in entries})
        limits.check_size(self.shape)
        limits.check_claim(self.piece, path.stat().st_size)

    def read(self, region: Region) -> Array:
        values, missing = np.zeros(region_shape(region), self.dtype), np.ones(region_shape(region), bool)
        lows, highs = [part.start for part in region], [part.stop for part in region]
        with czifile.czifile.FileHandle(self._path) as file:
            for index in np.flatnonzero(((self._starts < highs) & (self._stops > lows)).all(axis=1)):
                box = tuple(map(slice, self._starts[index].tolist(), self._stops[index].tolist()))
                subblock = czifile.Segment(file, self._offsets[index]).data()
                tile, shared = rearrange(_decode(subblock), subblock.axes, _AXES), overlap(box, region)
                values[within(shared, region)] = tile[within(shared, box)]
                missing[within(shared, region)] = False
        return np.ma.array(values, mask=missing) if missing.any() else values


def _along_axes(entry: Any, values: tuple[int, ...], default: int) -> list[int]:
    known = dict(zip(entry.axes, values, strict=True))
    return [known.get(axis, default) for axis in _AXES]


def _decode(subblock: Any) -> Array:
    """czifile lacks Zstandard, in which ZEN now saves."""
    if subblock.compression not in (_ZSTD, _ZSTD_WITH_HEADER):
        return subblock.data()
    packed = subblock.data(raw=True)
    header = packed[: packed[0]] if subblock.compression == _ZSTD_WITH_HEADER else b""
    data = np.frombuffer(imagecodecs.zstd_decode(packed[len(header) :]), np.uint8)
    dtype = np.dtype(subblock.dtype).base
    if header[1:3] == b"\x01\x01" and dtype.itemsize == 2:  # all the low bytes, then all the high ones
        data = data.reshape(2, -1).T.ravel()
    samples = data.view(dtype).reshape(subblock.stored_shape)
    return samples[..., [2, 1, 0, 3][: samples.shape[-1]]] if samples.shape[-1] > 1 else samples  # from BGR
