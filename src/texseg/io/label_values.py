"""What the pixels of a label image mean: class numbers, or a mask's inside."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from texseg.arrays import Array, Region
from texseg.base import limits
from texseg.base.boxes import region_shape
from texseg.base.errors import TexsegError
from texseg.base.views import LazyArray
from texseg.image.image import Image
from texseg.io.stores import compressed

ROUNDING = 0.01  # how far a label may lie from its number: scaled integers, as in NIfTI, are a little off
_FIRST = operator.itemgetter(0)
_JPEG_NOISE = 48  # grey levels
_JPEG_EDGES = 0.02  # the share of pixels that may be further than that from black and white


class _OneChannel(LazyArray):
    """An image's channels, combined into one, and 0 where data is missing."""

    def __init__(self, image: Image, combine: Callable[[Array], Array] = _FIRST) -> None:
        self._image, self._combine, self.shape = image, combine, image.label_shape
        self.dtype = combine(np.zeros((image.n_channels, 0), image.dtype)).dtype

    def read(self, region: Region) -> Array:
        block = np.empty(region_shape(region), self.dtype)
        across, within = region[: -self._image.ndim], region[-self._image.ndim :]
        for at in np.ndindex(region_shape(across)):
            plane = tuple(part.start + index for part, index in zip(across, at, strict=True))
            values, valid = self._image.read(within, plane)
            values = self._combine(values)
            block[at] = values if valid is None else np.where(valid, values, 0)
        return block


def inside_of(image: Image) -> Any:
    if image.coding.palette is not None or not (image.n_channels == 1 or image.colour):
        return numbers_in(image)
    return _OneChannel(image, partial(_any_beyond, _error_of_zero(image)))


def _error_of_zero(image: Image) -> float:
    """Integers with a slope and an intercept may have no value that is exactly 0."""
    scaling = image.coding.scaling if image.stored.dtype.kind in "iu" else None
    return 0 if scaling is None else abs(scaling[:, 0]).min() / 2


def _any_beyond(least: float, values: Array) -> Array:
    return reduce(np.logical_or, ((channel > least) | (channel < -least) for channel in values))


def _first_beyond(least: float, values: Array) -> Array:
    return np.where(abs(values[0]) > least, values[0], 0)


def numbers_in(image: Image) -> Any:
    """A label image's numbers: its values, its indexes into a palette, or a number for each colour."""
    palette = image.coding.palette
    if palette is not None and np.ptp(palette[:, :3], axis=1).any():
        indexes = palette.astype(np.uint16)
        indexes[:, 0] = np.arange(len(palette))
        image = replace(image, coding=replace(image.coding, palette=indexes), channels=(0,))
    if image.n_channels == 1:
        least = min(_error_of_zero(image), ROUNDING)
        return _OneChannel(image, partial(_first_beyond, least) if least else _FIRST)
    if not image.colour:
        raise TexsegError(f"labels must have one channel, but this has {image.n_channels}")
    red, green, blue = (np.asarray(_OneChannel(image.select([channel]))) for channel in range(3))
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return compressed(red)
    if red.dtype.kind == "f":  # fractions, which packing would cut to 0, give way to their ranks
        red, green, blue = (np.searchsorted(np.union1d(one, [0]), one) for one in (red, green, blue))
    packed = red.astype(np.int64) << 32 | green.astype(np.int64) << 16 | blue.astype(np.int64)
    colours = np.union1d(packed, [0])
    if len(colours) > limits.MAX_CLASSES + 1:
        raise TexsegError(f"it has {len(colours):,} colours, so is a picture and not labels in flat colours")
    return compressed(np.searchsorted(colours, packed).astype(np.uint8))


def black_and_white(picture: Image) -> LazyArray:
    """JPEG scatters faint values round every edge, which must not count as inside a mask."""
    values = picture.read()[0]
    white = values.min(axis=0) >= 128
    blurred = np.where(white, values.min(axis=0) < 255 - _JPEG_NOISE, values.max(axis=0) > _JPEG_NOISE)
    if blurred.mean() > _JPEG_EDGES or not white.any():
        raise TexsegError("JPEG blurs labels, so only a black and white mask can be one: save it as PNG")
    return compressed(white)
