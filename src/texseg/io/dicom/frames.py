"""Where each frame of a DICOM file lies, and how its values are scaled."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.datadict import keyword_dict
from pydicom.tag import Tag

from texseg.arrays import Array
from texseg.base import limits
from texseg.base.value_units import is_physical

# What orders the frames that share a position, the surest first.
_TIME_ORDER = (
    "TemporalPositionIndex", "TemporalPositionIdentifier", "EchoNumbers", "DimensionIndexValues",
    "ImageIndex", "AcquisitionNumber", "FrameReferenceTime", "TriggerTime", "NominalCardiacTriggerDelayTime",
    "EchoTime", "EffectiveEchoTime", "FrameAcquisitionDateTime", "AcquisitionDate", "AcquisitionTime",
    "InstanceNumber",
)  # fmt: skip
_SEG_ORDER = ("InstanceNumber", "ReferencedFrameNumber")


@dataclass(frozen=True, eq=False)
class Frame:
    path: Path
    index: int  # within its file
    orientation: tuple[float, ...] | None  # the directions along a row and down a column
    position: Array | None  # of the first pixel; along Z from 0 where only the slices' order is known
    spacing: tuple[float, ...] | None  # between rows and between columns, in mm
    thickness: float
    rescale: tuple[float, float]
    value_table: tuple[int, Array] | None  # in place of ``rescale``: the first stored value, and real values
    time_order: tuple[tuple[float, ...], ...]  # orders the frames that share a position
    segment: int | None  # the one that a frame of a binary SEG shows
    frame_of_reference: str | None  # the UID of the coordinates that ``position`` is in
    image_id: tuple[str, int]  # the UID and frame index of its own image, or of a SEG frame's source
    calibrated: bool  # its real values have a physical unit


def frames_of(path: Path, header: Dataset) -> list[Frame]:
    count = int(header.get("NumberOfFrames") or 1)
    limits.check_size((count, header.Rows, header.Columns))
    limits.check_claim((count, header.Rows, header.Columns), path.stat().st_size)
    depths = _depths(header, count)
    own_groups = header.get("PerFrameFunctionalGroupsSequence") or [Dataset()] * count
    shared = [*_items(header.get("SharedFunctionalGroupsSequence")), header]
    shared += header.get("DetectorInformationSequence", [])[:1]  # where nuclear medicine keeps its position
    return [
        _frame(path, index, [*_items([own_groups[index]]), *shared], depths and depths[index])
        for index in range(count)
    ]


def _items(groups: Any) -> list[Dataset]:
    """The datasets inside an enhanced file's functional groups. A maker's private ones may disagree."""
    elements = (element for group in groups or [] for element in group)
    return [
        element[0] for element in elements if element.VR == "SQ" and element.value and not element.is_private
    ]


def _frame(path: Path, index: int, places: list[Dataset], depth: Any) -> Frame:
    def find(*keywords: str, default: Any = None) -> Any:
        tags = (keyword_dict[keyword] for keyword in keywords)  # by tag, as most are absent
        values = (place[tag].value for tag in tags for place in places if tag in place.keys())  # noqa: SIM118
        return next((value for value in values if value not in (None, "", [])), default)

    orientation, position = _numbers(find("ImageOrientationPatient")), _numbers(find("ImagePositionPatient"))
    if orientation and not np.cross(orientation[:3], orientation[3:]).any():
        orientation = None
    place = np.array(position) if orientation and position else None
    per_frame = find("PerFrameFunctionalGroupsSequence") is not None
    if place is not None and orientation and not per_frame:
        if isinstance(depth, float):
            place = place + depth * np.cross(orientation[:3], orientation[3:])
    elif place is None and isinstance(depth, float):
        place, orientation = np.array([0, 0, depth]), None
    elif place is None and find("NumberOfFrames", default=1) == 1 and find("SliceLocation") is not None:
        place, orientation = np.array([0, 0, float(find("SliceLocation"))]), None
    spacing = _numbers(find("PixelSpacing", "ImagerPixelSpacing"))
    spacing = spacing and (spacing[0], spacing[-1])  # some files give one number for square pixels
    image_id = find("SOPInstanceUID"), index
    is_segmentation = find("Modality") == "SEG"
    if is_segmentation and (sources := find("SourceImageSequence")):
        places = [*places, sources[0]]
        frame_number = int(np.ravel(find("ReferencedFrameNumber", default=1))[0])
        image_id = find("ReferencedSOPInstanceUID"), frame_number - 1
    slope, intercept = find("RescaleSlope", "DoseGridScaling", default=1), find("RescaleIntercept", default=0)
    value_table = None
    places = [*places, *find("RealWorldValueMappingSequence", default=[])[:1]]  # outside a functional group
    if (table := find("RealWorldValueLUTData")) is not None:
        value_table = (
            int(find("RealWorldValueFirstValueMapped", default=0)),
            np.ravel(table).astype(np.float32),
        )
    elif find("RealWorldValueSlope") is not None:  # it maps stored values, so replaces the rescale
        slope, intercept = find("RealWorldValueSlope"), find("RealWorldValueIntercept", default=0)
    ordering = [_sort_key(find(keyword)) for keyword in (_SEG_ORDER if is_segmentation else _TIME_ORDER)]
    return Frame(
        path,
        index,
        orientation if place is not None else None,
        place,
        spacing if spacing and min(spacing) > 0 else _ultrasound_spacing(find("SequenceOfUltrasoundRegions")),
        abs(float(find("SpacingBetweenSlices", "SliceThickness", default=1))) or 1.0,
        (float(slope), float(intercept)),
        value_table,
        (*ordering, (index,)),
        find("ReferencedSegmentNumber"),
        find("FrameOfReferenceUID"),
        image_id,
        _is_calibrated(find),
    )


def _is_calibrated(find: Callable[..., Any]) -> bool:
    if find("SamplesPerPixel") == 3:  # a screenshot, whatever it inherited
        return False
    if find("RealWorldValueSlope", "RealWorldValueLUTData") is not None:
        codes = find("MeasurementUnitsCodeSequence", default=[])
        return any(is_physical(code.get("CodeValue")) for code in codes)
    if find("Modality") == "CT" and find("RescaleType") is None:  # which only Hounsfield units may leave out
        return find("RescaleIntercept") is not None and "LOCALIZER" not in find("ImageType", default=())
    tables = find("ModalityLUTSequence", default=[])
    stated = [find("Units", "DoseUnits", "RescaleType"), *(table.get("ModalityLUTType") for table in tables)]
    return any(map(is_physical, stated))


def _sort_key(value: Any) -> tuple[float, ...]:
    """The numbers in a value, such as a date or a list of indexes. Anonymisers may leave none."""
    return tuple(map(float, re.findall(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?", "" if value is None else str(value))))


def _numbers(value: Any) -> tuple[float, ...] | None:
    return None if value is None else tuple(map(float, np.ravel(value)))


def _depths(header: Dataset, count: int) -> list[float] | None:
    """Each frame's distance along the normal, if frames are slices and not time, gates or energy windows."""
    if count == 1:
        return None
    stated = np.ravel(header.get("FrameIncrementPointer") or []).tolist()
    step = float(header.get("SpacingBetweenSlices") or header.get("SliceThickness") or 1)  # may be negative
    if Tag("SliceVector") in stated:
        return [(number - 1) * step for number in header.SliceVector]
    for keyword in ("GridFrameOffsetVector", "SliceLocationVector"):
        if Tag(keyword) in stated:
            offsets = header[keyword].value
            return [float(offset - offsets[0]) for offset in offsets]
    if not stated and header.get("SpacingBetweenSlices"):
        return [index * step for index in range(count)]
    return None


def _ultrasound_spacing(regions: Any) -> tuple[float, ...] | None:
    centimetres = 3
    sizes = {
        (abs(region.PhysicalDeltaY) * 10, abs(region.PhysicalDeltaX) * 10)
        for region in regions or []
        if region.get("PhysicalUnitsXDirection") == region.get("PhysicalUnitsYDirection") == centimetres
    }
    return sizes.pop() if len(sizes) == 1 and min(*sizes) > 0 else None
