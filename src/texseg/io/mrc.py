"""MRC and CCP4 maps, tomograms and stacks."""

from pathlib import Path
from typing import Any

import mrcfile
import numpy as np

from texseg.arrays import Array
from texseg.base import limits
from texseg.base.views import View
from texseg.image.geometry import known_steps
from texseg.image.image import ChannelAxis, Image
from texseg.io.stores import Decoded, RawFile

_IMOD_STAMP = 1146047817


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    # Permissive, as older programs leave out the signature or the machine stamp.
    with mrcfile.open(path, header_only=True, permissive=True) as file:
        header, compressed = file.header, type(file) is not mrcfile.mrcfile.MrcFile
    depth = int(header.mz if header.ispg > 400 else header.nz)  # past 400, it is a stack of volumes
    shape = (int(header.nz) // max(depth, 1), depth, int(header.ny), int(header.nx))
    dtype = _dtype(header)
    limits.check_size(shape)
    if compressed:
        limits.check_claim(shape, path.stat().st_size)
        limits.check_decoded_size(shape, dtype.itemsize)
        voxels: Any = Decoded(_decode, path, shape, dtype)
    else:
        voxels = RawFile(path, shape, dtype, header.nbytes + int(header.nsymbt))
    order = [int(header.maps), int(header.mapr), int(header.mapc)]
    axes = "T" + ("".join(" XYZ"[axis] for axis in order) if sorted(order) == [1, 2, 3] else "ZYX")
    # Space group 0 means separate images, such as a tilt series, but IMOD long gave it to tomograms too.
    if header.ispg == 0 and path.suffix.lower() != ".rec":
        voxels, axes = View(voxels, "TZYX", "ZYX"), "TYX"
    cells = zip("XYZ", header.cella.item(), (header.mx, header.my, header.mz), strict=True)
    voxel = known_steps(
        {axis: count and float(f"{length / count:.6g}") for axis, length, count in cells if axis in axes}
    )
    calibrated = voxel.get("X", 1) != 1  # 1 is what programs write for an unknown size
    return Image.of(voxels, axes, voxel=voxel if calibrated else {}, unit="angstrom" if calibrated else None)


def _dtype(header: Any) -> np.dtype[Any]:
    """Bytes are signed by the standard, but IMOD's are not unless a flag says so."""
    dtype = mrcfile.utils.data_dtype_from_header(header)
    stamp, flags = np.frombuffer(header.tobytes(), header.mode.dtype, count=2, offset=152)
    return np.dtype(np.uint8) if dtype == np.int8 and stamp == _IMOD_STAMP and not flags & 1 else dtype


def _decode(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    with mrcfile.open(path) as file:
        return file.data.view(dtype).reshape(shape)
