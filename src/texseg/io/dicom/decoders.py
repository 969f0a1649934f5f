"""A pydicom plug-in for the JPEG variants that Pillow lacks, on imagecodecs: the usual one is GPL."""

from typing import Any

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder

_JPEG = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_JPEG_2000 = (uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)


def is_available(syntax: str) -> bool:
    return syntax in _JPEG + _JPEG_2000


def decode_frame(data: bytes, runner: Any) -> bytes:
    if runner.transfer_syntax in _JPEG:
        # The same space in and out: pydicom converts colours itself.
        space = "RGB" if runner.samples_per_pixel == 3 else None
        values = imagecodecs.jpeg_decode(data, colorspace=space, outcolorspace=space)
    else:
        values = imagecodecs.jpeg2k_decode(data)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    runner.set_option("planar_configuration", 0)
    return values.astype(runner.pixel_dtype).tobytes()


def register() -> None:
    for syntax in _JPEG + _JPEG_2000:
        get_decoder(syntax).add_plugin("texseg", (__name__, "decode_frame"))
