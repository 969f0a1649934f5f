"""Writing DICOM SEG: the one output that carries the patient's identifiers."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import highdicom
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes

from texseg.errors import TexsegError
from texseg.image import Image
from texseg.io.dicom.frames import Frame
from texseg.io.dicom.pixels import read_file
from texseg.io.dicom.stack import Stack
from texseg.io.product import Product
from texseg.palette import class_colours

# A SEG must have these, if empty, and anonymisers often remove them.
_MAY_BE_EMPTY = (
    "PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate",
    "StudyTime", "PositionReferenceIndicator",
)  # fmt: skip


def check(like: Image) -> None:
    stack = getattr(like.geometry, "header", None)
    if not isinstance(stack, Stack) or stack.is_segmentation:
        raise TexsegError("a DICOM SEG refers to DICOM source images, and this input is not one: use .nii.gz")
    if "T" in like.axes and (stack.frames[0].position is not None or len(stack.files) > 1):
        raise TexsegError("a DICOM SEG holds one time point: choose it with --time (time=), or use .nii.gz")
    header = read_file(stack.files[0], pixels=False)
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID"):
        if not header.get(keyword):
            raise TexsegError(f"a DICOM SEG cannot refer to a source with no {keyword}: use .nii.gz")


def write(path: Path, product: Product) -> None:
    like = product.like
    stack: Stack = like.geometry.header
    times = range(len(stack.slices[0])) if "T" in like.axes else [like.fixed.get("T", 0)]
    frames = [frames[time] for time in times for frames in stack.slices]
    labels = product.arranged("TZYX")[...]
    labels = labels.reshape(-1, *labels.shape[2:])
    sources = [_source(file, stack) for file in dict.fromkeys(frame.path for frame in frames)]
    if len(sources) == 1:  # highdicom wants a plane for each frame of the file, in its order
        planes = np.zeros((int(sources[0].get("NumberOfFrames") or 1), *labels.shape[1:]), np.uint8)
        planes[[frame.index for frame in frames]] = labels
        labels = planes
    release = version("texseg")
    segmentation = highdicom.seg.Segmentation(
        sources,
        labels,
        "BINARY",
        _segments(product.n_classes, release),
        series_instance_uid=highdicom.UID(),
        series_number=int(sources[0].get("SeriesNumber") or 0) % 10**6 + 1000,
        sop_instance_uid=highdicom.UID(),
        instance_number=1,
        manufacturer="texseg",
        manufacturer_model_name="texseg",
        software_versions=release,
        device_serial_number="0",
        series_description="Texture classes",
        content_label="TEXSEG",
        omit_empty_frames=len(frames) < len(labels),
    )
    segmentation.private_block(0x0009, "texseg", create=True).add_new(1, "UT", product.record_text)
    segmentation.save_as(path)


def _source(path: Path, stack: Stack) -> Dataset:
    """A source's header, with its position where highdicom looks for one."""
    header = read_file(path, pixels=False)
    for keyword in _MAY_BE_EMPTY:
        header.setdefault(keyword, None)
    frames = sorted((frame for frame in stack.frames if frame.path == path), key=lambda frame: frame.index)
    if frames[0].orientation is None:
        header.pop("FrameOfReferenceUID", None)
        return header
    header.FrameOfReferenceUID = header.get("FrameOfReferenceUID") or highdicom.UID()
    header.SliceThickness = header.get("SliceThickness") or round(frames[0].thickness, 6)
    if "NumberOfFrames" in header and "PerFrameFunctionalGroupsSequence" not in header:
        _add_functional_groups(header, frames)
    return header


def _add_functional_groups(header: Dataset, frames: list[Frame]) -> None:
    """Nuclear medicine and dose grids predate them."""
    first: Any = frames[0]
    shared = Dataset()
    shared.PlaneOrientationSequence = highdicom.PlaneOrientationSequence("PATIENT", first.orientation)
    shared.PixelMeasuresSequence = highdicom.PixelMeasuresSequence(first.spacing or (1, 1), first.thickness)
    header.SharedFunctionalGroupsSequence = [shared]
    header.PerFrameFunctionalGroupsSequence = [Dataset() for _ in frames]
    for group, frame in zip(header.PerFrameFunctionalGroupsSequence, frames, strict=True):
        group.PlanePositionSequence = highdicom.PlanePositionSequence(
            "PATIENT", np.ravel(frame.position).tolist()
        )


def _segments(n_classes: int, release: str) -> list[Any]:
    algorithm = highdicom.AlgorithmIdentificationSequence(
        "texseg", codes.cid7162.NeighborhoodAnalysis, release
    )
    return [
        highdicom.seg.SegmentDescription(
            number,
            f"Class {number}",
            codes.SCT.Tissue,
            codes.SCT.Tissue,
            "AUTOMATIC",
            algorithm,
            display_color=highdicom.color.CIELabColor.from_rgb(*colour),
        )
        for number, colour in enumerate(class_colours(n_classes)[1:].tolist(), 1)
    ]


def read_record(path: Path) -> Any:
    return json.loads(read_file(path, pixels=False).private_block(0x0009, "texseg")[1].value)
