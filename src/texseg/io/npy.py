"""NumPy's .npy files."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from texseg.arrays import Shape
from texseg.base.errors import TexsegError
from texseg.base.views import View
from texseg.image.image import ChannelAxis, Image, bare_image
from texseg.io.product import Product
from texseg.io.stores import RawFile


def open_array(path: Path) -> RawFile | View:
    """The file's array, read and written by window."""
    with path.open("rb") as file:
        major, _ = np.lib.format.read_magic(file)
        header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, fortran_order, dtype = header(file)
        offset = file.tell()
    if dtype.hasobject:
        raise TexsegError("it holds Python objects, not pixels")
    if not fortran_order:
        return RawFile(path, shape, dtype, offset)
    axes = "".join(map(chr, range(len(shape))))
    return View(RawFile(path, shape[::-1], dtype, offset), axes[::-1], axes)


def create_array(path: Path, shape: Shape, dtype: Any) -> RawFile:
    """A new file of zeros, read and written by window."""
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": tuple(map(int, shape))}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        offset = file.tell()
        file.truncate(offset + math.prod(shape) * np.dtype(dtype).itemsize)
    return RawFile(path, shape, dtype, offset)


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    return bare_image(open_array(path), channel_axis)


def write(path: Path, product: Product) -> None:
    stored = create_array(path, product.values.shape, product.values.dtype)
    for region, block in product.slabs(product.axes):
        stored[region] = block
