"""Arithmetic on boxes of pixels."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from texseg.arrays import Array, Region, Shape

Key = tuple[tuple[int, int], ...]


def region_shape(region: Region) -> Shape:
    return tuple(part.stop - part.start for part in region)


def blocks(shape: Shape, size: Shape) -> Iterator[Region]:
    """Boxes of ``size`` that cover ``shape``, in C order."""
    return itertools.product(
        *(
            [slice(start, min(start + step, length)) for start in range(0, length, step)]
            for length, step in zip(shape, size, strict=True)
        )
    )


def streaming_size(shape: Shape, pixels: int = 2**22, chunks: Shape | None = None) -> Shape:
    """A box of about ``pixels`` that is as contiguous as can be, and made of whole ``chunks``."""
    size = list(chunks or [1] * len(shape))
    for axis in reversed(range(len(shape))):
        size[axis] = min(shape[axis], size[axis] * max(1, pixels // math.prod(size)))
    return tuple(size)


def whole(shape: Shape) -> Region:
    return tuple(slice(0, n) for n in shape)


def size_of(region: Region) -> int:
    return math.prod(region_shape(region))


def key_of(region: Region) -> Key:
    """A hashable form of the region."""
    return tuple((s.start, s.stop) for s in region)


def grow(region: Region, margin: Sequence[int]) -> Region:
    return tuple(slice(s.start - m, s.stop + m) for s, m in zip(region, margin, strict=True))


def shifted(region: Region, offsets: Sequence[int]) -> Region:
    return tuple(slice(s.start + by, s.stop + by) for s, by in zip(region, offsets, strict=True))


def overlap(a: Region, b: Region) -> Region:
    starts = [max(s.start, t.start) for s, t in zip(a, b, strict=True)]
    return tuple(slice(lo, max(lo, min(s.stop, t.stop))) for lo, s, t in zip(starts, a, b, strict=True))


def enclosing(regions: Iterable[Region]) -> Region:
    return tuple(
        slice(min(s.start for s in axis), max(s.stop for s in axis)) for axis in zip(*regions, strict=True)
    )


def within(region: Region, outer: Region) -> Region:
    """``region`` as an index into an array that covers ``outer``."""
    return tuple(slice(s.start - o.start, s.stop - o.start) for s, o in zip(region, outer, strict=True))


def aligned(region: Region, alignment: Shape) -> Region:
    """The region with each start moved back to a multiple of ``alignment``."""
    return tuple(slice(s.start // a * a, s.stop) for s, a in zip(region, alignment, strict=True))


def common_alignment(*alignments: Shape) -> Shape:
    return tuple(math.lcm(*axis) for axis in zip(*alignments, strict=True))


def bounding_box(flags: Array | None, region: Region) -> Region | None:
    """The least box round the true pixels of ``flags``, which covers ``region``. No flags means all true."""
    if flags is None:
        return region
    box = []
    for axis, span in enumerate(region):
        present = np.flatnonzero(flags.any(axis=tuple(a for a in range(flags.ndim) if a != axis)))
        if not len(present):
            return None
        box.append(slice(span.start + int(present[0]), span.start + int(present[-1]) + 1))
    return tuple(box)


def round_up(length: float, multiple: int) -> int:
    return math.ceil(length / multiple) * multiple


def crop_to(box: Region, alignment: Shape) -> Region:
    """The window for a box of valid pixels. Its start is coarse, so most alignments share one window."""
    return aligned(box, common_alignment(alignment, (32, 32) if len(box) == 2 else (8, 8, 8)))
