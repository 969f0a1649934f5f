"""Finding a JPEG whose data ends before its picture does, which libjpeg would pad with grey."""

import io
import math
import re
from pathlib import Path

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from texseg.arrays import Array
from texseg.base import limits
from texseg.base.errors import TexsegError
from texseg.io.pillow import opened

_END_OF_SCAN = re.compile(rb"\xff+[^\x00\xd0-\xd7\xff]")  # any marker but a restart
_END_OF_IMAGE = b"\xff\xd9"
# Bytes that a decoder takes for more blocks if it still lacks some, and otherwise skips.
_PROBE = b"".join(bytes(range(0x90, 0xF0)) + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8))
_MID_GREY = 128


def check_complete(path: Path) -> None:
    """Refuse a file whose header claims more pixels than its first scan holds."""
    data = path.read_bytes()
    with opened(JpegImageFile, file := io.BytesIO(data)) as picture:
        shape, scan_start, progressive = picture.size[::-1], file.tell(), "progressive" in picture.info
    n_blocks = math.prod(math.ceil(side / 8) for side in shape)
    too_few_bits = 8 * (len(data) - scan_start) < n_blocks  # a Huffman code has one bit at least
    end = _END_OF_SCAN.search(data, scan_start)  # with none, the decoder itself says that it is cut off
    if too_few_bits or (end and _wants_more(data[: end.start()], progressive)):
        raise TexsegError(f"cut off or damaged: its data ends before its {limits.describe(shape)} pixels do")


def _wants_more(first_scan: bytes, progressive: bool) -> bool:
    blocks = _block_means(first_scan)
    ends_in_grey = np.all(abs(blocks[-1, -1].astype(int) - _MID_GREY) <= 1)
    if not (ends_in_grey or progressive):  # a progressive scan is smoothed, which tints its padding
        return False
    return not np.array_equal(blocks, _block_means(first_scan + _PROBE))


def _block_means(first_scan: bytes) -> Array:
    with opened(JpegImageFile, io.BytesIO(first_scan + _END_OF_IMAGE)) as picture:
        picture.draft(None, (1, 1))  # at an eighth of the size, which is quick
        return np.asarray(picture)
