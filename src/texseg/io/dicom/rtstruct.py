"""Writing a DICOM RT Structure Set, which carries the patient's identifiers."""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.charset import default_encoding
from pydicom.dataelem import RawDataElement
from pydicom.dataset import FileMetaDataset
from pydicom.tag import Tag
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage, generate_uid
from scipy import ndimage

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.base.version import __version__
from texseg.image.geometry import pixel_measure, position_in_patient
from texseg.image.image import Image
from texseg.io.dicom.contours import keyhole_contours
from texseg.io.dicom.derived import MAY_BE_EMPTY, add_record, check_source, long_strings, read_record
from texseg.io.dicom.frames import Frame
from texseg.io.dicom.pixels import read_file
from texseg.io.dicom.stack import Stack
from texseg.io.product import Product

__all__ = ["check", "read_record", "write"]

_STUDY_CLASS = "1.2.840.10008.3.1.2.3.1"  # by which structure sets refer to a study
_COPIED_IF_THERE = (
    "IssuerOfPatientID", "PatientIdentityRemoved", "DeidentificationMethod",
    "DeidentificationMethodCodeSequence", "StudyDescription",
)  # fmt: skip


def check(like: Image) -> None:
    check_source(like, "an RTSTRUCT", each_frame_in_time=False)
    first = like.geometry.header.frames[0]
    if position_in_patient(like) is None or not (first.frame_of_reference and first.spacing):
        raise TexsegError(
            "an RTSTRUCT needs a source with a position, a pixel spacing and a frame of reference: "
            "use a DICOM SEG (.dcm)"
        )


def write(path: Path, product: Product) -> None:
    """An ROI for each class, with closed contours on the source's slices."""
    stack: Stack = product.like.geometry.header
    frames = [frames[product.like.fixed.get("T", 0)] for frames in stack.slices]
    source = read_file(frames[0].path, pixels=False)
    labels = product.arranged("ZYX")
    contours: dict[int, list[Dataset]] = {one.number: [] for one in product.classes}
    n_voxels = dict.fromkeys(contours, 0)
    for depth, frame in enumerate(frames):
        section = labels[depth]
        for number, box in enumerate(ndimage.find_objects(section), 1):
            if box is not None:
                mask, corner = section[box] == number, (box[0].start, box[1].start)
                n_voxels[number] += int(mask.sum())
                for points in keyhole_contours(mask):
                    in_patient = frame.position + (points + corner) @ stack.affine[:3, 1::-1].T
                    contours[number].append(_contour(in_patient, _reference(frame, source)))

    dataset = _header(source, frames)
    dataset.StructureSetROISequence, dataset.RTROIObservationsSequence, outlines = [], [], []
    for one, name in zip(product.classes, long_strings(product.classes), strict=True):
        roi = _item(
            ROINumber=one.number,
            ReferencedFrameOfReferenceUID=frames[0].frame_of_reference,
            ROIName=name,
            ROIGenerationAlgorithm="SEMIAUTOMATIC" if product.record.get("hints") else "AUTOMATIC",
        )
        if len(frames) > 1:
            millilitres = n_voxels[one.number] * float(pixel_measure(product.like) or 0) / 1000
            roi.ROIVolume = f"{millilitres:.8g}"
        drawn = _item(ReferencedROINumber=one.number, ROIDisplayColor=list(one.colour))
        if contours[one.number]:
            drawn.ContourSequence = contours[one.number]
        numbers = {"ObservationNumber": one.number, "ReferencedROINumber": one.number}
        dataset.StructureSetROISequence.append(roi)
        outlines.append(drawn)
        dataset.RTROIObservationsSequence.append(_item(**numbers, RTROIInterpretedType="", ROIInterpreter=""))
    texts = (element.value for element in dataset.iterall() if element.VR in ("LO", "SH", "PN"))
    if not all(str(text).isascii() for text in texts):  # some planning systems know no other set than ASCII
        dataset.SpecificCharacterSet = "ISO_IR 192"  # UTF-8
    dataset.ROIContourSequence = outlines
    add_record(dataset, product.record_text)
    dataset.save_as(path, enforce_file_format=True)


def _header(source: Dataset, frames: list[Frame]) -> Dataset:
    series = _item(
        SeriesInstanceUID=source.SeriesInstanceUID,
        ContourImageSequence=[_reference(frame, source) for frame in frames],
    )
    study = _item(
        ReferencedSOPClassUID=_STUDY_CLASS,
        ReferencedSOPInstanceUID=source.StudyInstanceUID,
        RTReferencedSeriesSequence=[series],
    )
    space = frames[0].frame_of_reference
    dataset = _item(
        SOPClassUID=RTStructureSetStorage,
        SOPInstanceUID=generate_uid(),
        StudyInstanceUID=source.StudyInstanceUID,
        SeriesInstanceUID=generate_uid(),
        SeriesNumber=int(source.get("SeriesNumber") or 0) % 10**6 + 2000,
        SeriesDescription="Texture classes",
        InstanceNumber=1,
        Modality="RTSTRUCT",
        OperatorsName="",
        Manufacturer="texseg",
        ManufacturerModelName="texseg",
        SoftwareVersions=__version__,
        StructureSetLabel="texseg",
        StructureSetDate="",
        StructureSetTime="",
        ApprovalStatus="UNAPPROVED",
        FrameOfReferenceUID=space,
        ReferencedFrameOfReferenceSequence=[
            _item(FrameOfReferenceUID=space, RTReferencedStudySequence=[study])
        ],
    )
    source.decode()
    for keyword in (*MAY_BE_EMPTY, "ReferringPhysicianName"):
        source.setdefault(keyword, None)
        dataset.add(source[keyword])
    for keyword in filter(source.__contains__, _COPIED_IF_THERE):
        dataset.add(source[keyword])
    dataset.file_meta = FileMetaDataset()
    # With explicit VR, a contour could hold only 64 kB.
    dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    return dataset


def _reference(frame: Frame, source: Dataset) -> Dataset:
    reference = _item(ReferencedSOPClassUID=source.SOPClassUID, ReferencedSOPInstanceUID=frame.image_id[0])
    if int(source.get("NumberOfFrames") or 1) > 1:
        reference.ReferencedFrameNumber = frame.index + 1
    return reference


def _contour(points: Array, image: Dataset) -> Dataset:
    contour = _item(
        ContourImageSequence=[image], ContourGeometricType="CLOSED_PLANAR", NumberOfContourPoints=len(points)
    )
    # Encoded here, since pydicom would make an object of each number.
    text = "\\".join(f"{value:.10g}" for value in np.round(points, 6).ravel().tolist()).encode()
    text += b" " * (len(text) % 2)
    tag = Tag("ContourData")
    contour[tag] = RawDataElement(tag, "DS", len(text), text, 0, True, True)
    contour.set_original_encoding(True, True, default_encoding)
    return contour


def _item(**attributes: object) -> Dataset:
    item = Dataset()
    for keyword, value in attributes.items():
        setattr(item, keyword, value)
    return item
