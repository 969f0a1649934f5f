"""Writing DICOM SEG, which carries the patient's identifiers."""

from pathlib import Path
from typing import Any

import highdicom
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.valuerep import format_number_as_ds

from texseg.base.version import __version__
from texseg.image.classes import ClassTable
from texseg.image.image import Image
from texseg.io.dicom.derived import MAY_BE_EMPTY, add_record, check_source, long_strings, read_record
from texseg.io.dicom.pixels import read_file
from texseg.io.dicom.stack import Stack
from texseg.io.product import Product

__all__ = ["check", "read_record", "write"]


def check(like: Image) -> None:
    check_source(like, "a DICOM SEG", each_frame_in_time=True)


def write(path: Path, product: Product) -> None:
    like = product.like
    stack: Stack = like.geometry.header
    times = range(len(stack.slices[0])) if "T" in like.axes else [like.fixed.get("T", 0)]
    frames = [frames[time] for time in times for frames in stack.slices]
    labels = product.arranged("TZYX")[...]
    labels = labels.reshape(-1, *labels.shape[2:])
    sources = [_source(file, stack) for file in dict.fromkeys(frame.path for frame in frames)]
    count, placed = int(sources[0].get("NumberOfFrames") or 1), frames[0].orientation is not None
    positions = None
    if placed and count > 1 and (len(frames) < count or len(sources) > 1):  # one gate, or part of a file
        positions = [_position(frame.position) for frame in frames]
    elif count > 1:  # highdicom wants a plane for each frame of the file, in its order
        planes = np.zeros((count, *labels.shape[1:]), np.uint8)
        planes[[frame.index for frame in frames]] = labels
        labels = planes
    segmentation = highdicom.seg.Segmentation(
        sources,
        labels,
        "BINARY",
        _segments(product.classes),
        series_instance_uid=highdicom.UID(),
        series_number=int(sources[0].get("SeriesNumber") or 0) % 10**6 + 1000,
        sop_instance_uid=highdicom.UID(),
        instance_number=1,
        manufacturer="texseg",
        manufacturer_model_name="texseg",
        software_versions=__version__,
        device_serial_number="0",
        series_description="Texture classes",
        content_label="TEXSEG",
        plane_positions=positions,
        omit_empty_frames=len(frames) < len(labels),
    )
    if placed:  # highdicom copies the source's own figure, which may be stale
        across, down, onwards = stack.affine[:3, :3].T
        step = abs(onwards @ np.cross(across, down)) / np.linalg.norm(np.cross(across, down))
        measures = segmentation.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
        measures.SpacingBetweenSlices = format_number_as_ds(round(float(step), 6))
    else:
        _remove_positions(segmentation)
    if not all(one.name.isascii() for one in product.classes):
        segmentation.decode()
        segmentation.SpecificCharacterSet = "ISO_IR 192"  # UTF-8
    add_record(segmentation, product.record_text)
    segmentation.save_as(path)


def _source(path: Path, stack: Stack) -> Dataset:
    """A source's header, with its position where highdicom looks for one."""
    header = read_file(path, pixels=False)
    for keyword in MAY_BE_EMPTY:
        header.setdefault(keyword, None)
    frames = sorted((frame for frame in stack.frames if frame.path == path), key=lambda frame: frame.index)
    header.FrameOfReferenceUID = header.get("FrameOfReferenceUID") or highdicom.UID()
    first = frames[0]
    header.SliceThickness = header.get("SliceThickness") or round(first.thickness, 6)
    orientation, spacing = first.orientation or (1, 0, 0, 0, 1, 0), first.spacing or (1, 1)
    # highdicom needs positions. Where the source has none, these stand in and are removed from the result.
    if not highdicom.spatial.is_multiframe_image(header):
        if first.orientation is None:
            header.ImageOrientationPatient = list(orientation)
            header.ImagePositionPatient = [0, 0, 0 if first.position is None else round(first.position[2], 6)]
        header.PixelSpacing = [format_number_as_ds(float(step)) for step in spacing]
    elif first.orientation is None or "PerFrameFunctionalGroupsSequence" not in header:
        shared = Dataset()
        shared.PlaneOrientationSequence = highdicom.PlaneOrientationSequence("PATIENT", orientation)
        shared.PixelMeasuresSequence = highdicom.PixelMeasuresSequence(spacing, first.thickness)
        header.SharedFunctionalGroupsSequence = [shared]
        header.PerFrameFunctionalGroupsSequence = [Dataset() for _ in frames]
        for group, frame in zip(header.PerFrameFunctionalGroupsSequence, frames, strict=True):
            group.PlanePositionSequence = _position(
                frame.position if frame.orientation else (0, 0, frame.index)
            )
    return header


def _position(corner: Any) -> Any:
    return highdicom.PlanePositionSequence("PATIENT", list(map(float, corner)))


def _remove_positions(segmentation: Dataset) -> None:
    """Leave each frame tied to its source frame alone."""
    del segmentation.FrameOfReferenceUID, segmentation.PositionReferenceIndicator
    segmentation.pop("DimensionOrganizationType", None)
    shared = segmentation.SharedFunctionalGroupsSequence[0]
    del shared.PlaneOrientationSequence, shared.PixelMeasuresSequence
    del segmentation.DimensionIndexSequence[1:]  # the segment's number is left
    for group in segmentation.PerFrameFunctionalGroupsSequence:
        del group.PlanePositionSequence
        content = group.FrameContentSequence[0]
        content.DimensionIndexValues = content.DimensionIndexValues[0]


def _segments(classes: ClassTable) -> list[Any]:
    algorithm = highdicom.AlgorithmIdentificationSequence(
        "texseg", codes.cid7162.ClusterAnalysis, __version__
    )
    return [
        highdicom.seg.SegmentDescription(
            one.number,
            name,
            codes.SCT.Tissue,
            codes.SCT.Tissue,
            "AUTOMATIC",
            algorithm,
            display_color=highdicom.color.CIELabColor.from_rgb(*one.colour),
        )
        for one, name in zip(classes, long_strings(classes), strict=True)
    ]
