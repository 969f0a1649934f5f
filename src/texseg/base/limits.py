"""The largest and smallest inputs that texseg takes."""

import math

from texseg.arrays import Shape
from texseg.base.errors import TexsegError

MIN_SIDE = 4  # pixels, on the two longest axes
MAX_SIDE = 2_000_000
MAX_PIXELS = 2 * 10**11  # over all slices and time points
MAX_CHANNELS = 1024
MAX_CLASSES = 255  # labels are bytes, and 0 is masked
MAX_DECODED_BYTES = 8 * 2**30  # of a file or chunk that can only be decoded whole


def describe(shape: Shape) -> str:
    return "×".join(map(str, shape))


def check_size(shape: Shape, n_channels: int = 1) -> None:
    """Refuse an image that is too large, from its shape alone."""
    if max(shape) > MAX_SIDE or math.prod(shape) > MAX_PIXELS:
        raise TexsegError(
            f"{describe(shape)} pixels is past the limit of {MAX_SIDE:,} a side and {MAX_PIXELS:,} in all"
        )
    if n_channels > MAX_CHANNELS:
        raise TexsegError(f"{n_channels:,} channels is past the limit of {MAX_CHANNELS:,}")


def check_least_size(shape: Shape) -> None:
    if min(shape) < 1 or sorted(shape)[-2] < MIN_SIDE:
        raise TexsegError(
            f"{describe(shape)} pixels is too small to have a texture: "
            f"the least size is {describe((MIN_SIDE, MIN_SIDE))}"
        )


def check_decoded_size(shape: Shape, itemsize: int) -> None:
    """Refuse to decode in one piece what would not fit in memory."""
    if math.prod(shape) * itemsize > MAX_DECODED_BYTES:
        raise TexsegError(
            f"{describe(shape)} values is past the limit of {MAX_DECODED_BYTES // 2**30} GiB in one piece; "
            "tiled TIFF, Zarr and .npy can be larger"
        )


def check_claim(shape: Shape, file_bytes: int) -> None:
    """Refuse a header that claims more than any compression could fit in its file."""
    if math.prod(shape) > 10**7 + 40_000 * file_bytes:
        raise TexsegError(
            f"cut off or damaged: its header claims {describe(shape)} values in {file_bytes:,} bytes"
        )
