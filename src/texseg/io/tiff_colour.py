"""A TIFF's YCbCr, CMYK or CIELab samples as RGB."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from tifffile import PHOTOMETRIC

from texseg.arrays import Array, Region
from texseg.base.views import LazyArray

JPEG_COMPRESSIONS = (6, 7, 33007, 34892)  # their decoder turns YCbCr to RGB itself


def as_rgb(store: LazyArray, page: Any) -> LazyArray:
    """A series' store with red, green and blue in place of other colour samples; or else the store itself."""
    n_colours = page.samplesperpixel - len(page.extrasamples)
    if page.dtype.kind != "u" or n_colours != (4 if page.photometric == PHOTOMETRIC.SEPARATED else 3):
        return store
    convert: Callable[[Array, int], Array]
    if page.photometric == PHOTOMETRIC.SEPARATED:
        convert = _from_cmyk
    elif page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
        convert = partial(_from_lab, signed=page.photometric == PHOTOMETRIC.CIELAB)
    elif page.photometric == PHOTOMETRIC.YCBCR and page.compression not in JPEG_COMPRESSIONS:
        luma, ranges = _fractions(page, "YCbCrCoefficients"), _fractions(page, "ReferenceBlackWhite")
        convert = partial(_from_ycbcr, luma=luma or (0.299, 0.587, 0.114), ranges=ranges)
    else:
        return store
    return _Converted(store, convert, n_colours, 2**page.bitspersample - 1)


class _Converted(LazyArray):
    """Samples after the colours, such as alpha, stay as they are."""

    def __init__(self, store: LazyArray, convert: Any, n_colours: int, white: int) -> None:
        self._store, self._convert, self._n_colours, self._white = store, convert, n_colours, white
        self._axis = -1 if store.shape[-1] > 1 else -5  # interleaved or planar
        shape = list(store.shape)
        shape[self._axis] += 3 - n_colours
        self.shape, self.dtype, self.chunks = tuple(shape), store.dtype.newbyteorder("="), store.chunks

    def read(self, region: Region) -> Array:
        every = list(region)
        every[self._axis] = slice(0, self._store.shape[self._axis])
        samples = np.moveaxis(self._store.read(tuple(every)), self._axis, 0)
        colours, extras = samples[: self._n_colours].astype(np.float32), samples[self._n_colours :]
        rgb = self._convert(colours, self._white).round().clip(0, self._white).astype(self.dtype)
        return np.moveaxis(np.concatenate([rgb, extras])[region[self._axis]], 0, self._axis)


def _from_cmyk(inks: Array, white: int) -> Array:
    return (white - inks[:3]) * (white - inks[3]) / white


def _from_lab(samples: Array, white: int, signed: bool) -> Array:
    from skimage.color import lab2rgb

    half = (white + 1) // 2
    chroma = (samples[1:] + half * signed) % (2 * half) - half  # two's complement, or offset by half
    return white * lab2rgb(np.concatenate([samples[:1] * 100 / white, chroma * 128 / half]), channel_axis=0)


def _from_ycbcr(samples: Array, white: int, luma: tuple[float, ...], ranges: tuple[float, ...]) -> Array:
    """As in section 21 of the TIFF 6.0 specification."""
    half = (white + 1) // 2
    zeros, peaks = np.reshape(ranges or (0, white, half, white, half, white), (3, 2)).T
    spans = np.array([white, half - 1, half - 1]) / (peaks - zeros)
    y, cb, cr = ((band - zero) * span for band, zero, span in zip(samples, zeros, spans, strict=True))
    red, blue = y + cr * (2 - 2 * luma[0]), y + cb * (2 - 2 * luma[2])
    return np.stack([red, (y - luma[0] * red - luma[2] * blue) / luma[1], blue])


def _fractions(page: Any, tag: str) -> tuple[float, ...]:
    terms = page.tags.valueof(tag, ())
    return tuple(top / bottom for top, bottom in zip(terms[::2], terms[1::2], strict=True))
