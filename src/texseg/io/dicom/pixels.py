"""Decoding DICOM frames to real values."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.pixels import apply_color_lut, apply_modality_lut

from texseg.arrays import Array
from texseg.base.errors import reading
from texseg.io.dicom import decoders
from texseg.io.dicom.frames import Frame
from texseg.io.dicom.stack import Stack

decoders.register()


def read_file(path: Path, pixels: bool = True) -> Dataset:
    dataset = pydicom.dcmread(path, stop_before_pixels=not pixels, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:  # old files have no preamble
        implicit, _ = dataset.original_encoding
        syntax = pydicom.uid.ImplicitVRLittleEndian if implicit else pydicom.uid.ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def decode_stack(stack: Stack) -> Array:
    """(T, Z, Y, X, samples), masked where the files say that pixels are padding."""
    by_file = defaultdict(list)
    for depth, frames in enumerate(stack.slices):
        for time, frame in enumerate(frames):
            by_file[frame.path].append((time, depth, frame))
    scaled = any(frame.rescale != (1, 0) for frame in stack.frames)
    volume = padding = None
    for path, places in by_file.items():
        with reading(path if len(by_file) > 1 else None):
            dataset = read_file(path)
            stored = stored_frames(dataset)
        for time, depth, frame in places:
            values = _real(stored[frame.index], dataset, frame, scaled)
            if volume is None:
                volume = np.zeros((len(stack.slices[0]), len(stack.slices), *values.shape), values.dtype)
            volume = volume.astype(np.promote_types(volume.dtype, values.dtype), copy=False)
            volume[time, depth] = values
            if (outside := _padding(stored[frame.index], dataset)) is not None:
                padding = np.zeros(volume.shape, bool) if padding is None else padding
                padding[time, depth] = outside
    return np.asarray(volume) if padding is None else np.ma.array(volume, mask=padding)


def stored_frames(dataset: Dataset) -> Array:
    """(frames, Y, X, samples), with YBR turned to RGB."""
    return dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns, dataset.get("SamplesPerPixel", 1))


def _real(stored: Array, dataset: Dataset, frame: Frame, scaled: bool) -> Array:
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(stored[..., 0], dataset)[..., :3]
    if frame.value_table is not None:
        first, table = frame.value_table
        return table.take(stored.astype(np.int64) - first, mode="clip")
    if dataset.get("ModalityLUTSequence") and frame.rescale == (1, 0):
        return apply_modality_lut(stored.astype(np.int32), dataset)
    if not scaled:
        return stored
    slope, intercept = frame.rescale
    return (stored * slope + intercept).astype(np.promote_types(stored.dtype, np.float32))


def _padding(stored: Array, dataset: Dataset) -> Array | None:
    if dataset.get("PixelPaddingValue") is None:
        return None
    ends = [dataset.PixelPaddingValue, dataset.get("PixelPaddingRangeLimit", dataset.PixelPaddingValue)]
    low, high = np.sort(np.array(ends).astype(stored.dtype))  # some files store -2000 as unsigned
    outside = (stored >= low) & (stored <= high)
    return outside if outside.any() else None
