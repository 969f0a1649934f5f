"""Reading DICOM SEG as labels, and laying it on its image."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.image.geometry import PatientGrid, affine_of, position_in_patient
from texseg.image.image import Image
from texseg.io.dicom.frames import Frame
from texseg.io.dicom.pixels import read_file, stored_frames
from texseg.io.dicom.stack import Stack
from texseg.io.segments import smallest_last, warn_of_overlap


def decode_segmentation(stack: Stack) -> Array:
    """(T, Z, Y, X, 1), with each pixel's segment number. With no position, T numbers the source images."""
    header, placed = read_file(stack.files[0], pixels=False), stack.frames[0].position is not None
    times = stack.image_numbers
    labels = np.zeros((1 if placed else len(times), len(stack.slices), header.Rows, header.Columns, 1), "u2")
    depths = {frame: depth for depth, frames in enumerate(stack.slices) for frame in frames}
    pieces: dict[int, list[tuple[Array, Array]]] = {}
    sizes: Counter[int] = Counter()
    for frame, number, inside in _segment_frames(stack):
        plane = labels[0 if placed else times[frame.image_id], depths[frame]]
        pieces.setdefault(number, []).append((plane, np.packbits(inside)))
        sizes[number] += int(inside.sum())
    for number in smallest_last(sizes):
        for plane, bits in pieces[number]:
            plane[np.unpackbits(bits, count=plane.size).view(bool).reshape(plane.shape)] = number
    warn_of_overlap(labels, sizes, stack.files[0].name)
    return labels


def _segment_frames(stack: Stack) -> Iterator[tuple[Frame, int, Array]]:
    """Each segment's pixels in each frame. One whose number another file has used gets the next free one."""
    numbers: dict[tuple[int, str], int] = {}
    for path in stack.files:
        dataset = read_file(path)
        stored, least = stored_frames(dataset), dataset.get("MaximumFractionalValue", 1) / 2
        own = {}
        for segment in dataset.get("SegmentSequence", []):
            identity = int(segment.SegmentNumber), str(segment.get("SegmentLabel"))
            free = max(numbers.values()) + 1 if identity[0] in numbers.values() else identity[0]
            own[identity[0]] = numbers.setdefault(identity, free)
        for frame in (frame for frame in stack.frames if frame.path == path):
            values = stored[frame.index]
            if frame.segment is not None:
                yield frame, own.get(frame.segment, frame.segment), values > least
            else:  # a label map
                for value in np.unique(values[values > 0]).tolist():
                    yield frame, own.get(value, value), values == value


def laid_on(seg: Image, like: Image) -> Image:
    """A SEG on the slices of its image. One with no position comes back as the image's own T, Z, Y and X."""
    stack: Stack = seg.geometry.header
    source = getattr(like.geometry, "header", None)
    refers_to_source = False
    if isinstance(source, Stack):
        ours, theirs = stack.frames[0].frame_of_reference, source.frames[0].frame_of_reference
        if ours and theirs and ours != theirs:
            raise TexsegError(
                f"this SEG belongs to another scan: its frame of reference is {ours}, not {theirs}"
            )
        refers_to_source = stack.image_numbers.keys() <= source.image_numbers.keys()
        if position_in_patient(seg) is None:
            if not refers_to_source:
                raise TexsegError("this SEG has no position, and refers to other images than the input's")
            return Image.of(_by_reference(seg, source), "TZYXS")
    if position_in_patient(seg) is None or position_in_patient(like) is None:
        return seg
    # A SEG leaves out empty slices, so its step is only what it states, and that may be stale.
    stretch = abs(np.linalg.solve(affine_of(like), affine_of(seg))[:3, 2]).max()
    filled = np.flatnonzero([bool(frames) for frames in stack.slices])
    depths = (filled * stretch).round().astype(int)
    fits = abs(filled * stretch - depths).max() < 0.1 and (stretch < 1 or refers_to_source)
    if not fits or np.array_equal(depths, filled):
        return seg
    labels = np.zeros((1, depths[-1] + 1, *seg.source.shape[2:]), seg.source.dtype)
    labels[:, depths] = seg.source[...][:, filled]
    affine = affine_of(seg) * [1, 1, filled[-1] / depths[-1], 1]
    return replace(seg, source=labels, geometry=PatientGrid(affine, cropped=True))


def _by_reference(seg: Image, source: Stack) -> Array:
    numbers, planes = seg.geometry.header.image_numbers, seg.source[...][:, 0]
    labels = np.zeros((len(source.slices[0]), len(source.slices), *planes.shape[1:]), planes.dtype)
    for depth, frames in enumerate(source.slices):
        for time, frame in enumerate(frames):
            if frame.image_id in numbers:
                labels[time, depth] = planes[numbers[frame.image_id]]
    return labels
