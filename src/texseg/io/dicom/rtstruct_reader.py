"""Reading the contours of a DICOM RT Structure Set onto a scan's slices."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.image.geometry import affine_of, position_in_patient
from texseg.image.image import Image
from texseg.io.annotations.drawing import EVERY_PLANE, Feature, Layer, repeated
from texseg.io.dicom.derived import record_in
from texseg.io.dicom.pixels import read_file
from texseg.io.dicom.stack import Stack

_FLAT = 0.5  # how far, in slices, a contour may rise across the image's slices
_SAME_HEIGHT = 0.02  # slices
_ON_CENTRE = 0.01  # voxels
_LONGEST_EDGE = 2**16  # voxels, as no DICOM image is wider
Contours = list[tuple[bool, Array]]  # whether each is closed, and its points as indexes along X, Y and Z


def read(path: Path, like: Image) -> Layer:
    """Each ROI is a class. Contours on another scan of the same session go to the nearest slices."""
    dataset = read_file(path)
    if not {"StructureSetROISequence", "ROIContourSequence", "RTROIObservationsSequence"} <= set(
        dataset.dir()
    ):
        raise TexsegError("cut off, or a structure set that lacks its contours")
    if position_in_patient(like) is None:
        raise TexsegError(f"its contours lie in a patient, but {like.path or 'the image'} has no position")
    stack = like.geometry.header if isinstance(like.geometry.header, Stack) else None
    rois = {int(roi.ROINumber): roi for roi in dataset.StructureSetROISequence}
    spaces = {str(roi.get("ReferencedFrameOfReferenceUID") or "") for roi in rois.values()} - {""}
    if stack and spaces and (ours := stack.frames[0].frame_of_reference) and ours not in spaces:
        raise TexsegError(
            f"this RTSTRUCT belongs to another scan: its frame of reference is {min(spaces)}, not {ours}"
        )
    to_voxels = np.linalg.inv(affine_of(like))
    contours = {int(one.ReferencedROINumber): _contours(one, to_voxels) for one in dataset.ROIContourSequence}
    across = _axis_across([points for each in contours.values() for closed, points in each if closed])
    within = [axis for axis in range(3) if axis != across]
    by_height = {number: _by_height(each, across) for number, each in contours.items()}
    is_own_scan = stack is not None and _drawn_on(dataset, stack)
    step = 1.0 if is_own_scan else _step([np.array(sorted(each)) for each in by_height.values()])

    features = []
    for number, each in contours.items():
        fields = _fields(dataset, rois[number])
        for depth, height in _slices_reached(np.array(sorted(by_height[number])), step).items():
            area = _area([points[:, within] for points in by_height[number][height]])
            features.append(Feature(area, fields, (EVERY_PLANE, depth)))
        for line in (points for closed, points in each if not closed):
            for depth in np.unique(depths := line[:, across].round().astype(int)).tolist():
                part = {"type": "LineString", "coordinates": line[depths == depth][:, within] + 0.5}
                features += [Feature(part, fields, (EVERY_PLANE, depth))] if depth >= 0 else []
    return Layer(features, axes="".join("XYZ"[axis] for axis in (across, *within[::-1])), in_voxels=True)


def _contours(roi: Dataset, to_voxels: Array) -> Contours:
    found = []
    for contour in roi.get("ContourSequence") or []:
        # As bytes, since pydicom would make an object of each number.
        stored = contour.get_item("ContourData")
        if stored is not None and stored.value:
            points = np.array(stored.value.strip(b" \0").split(b"\\"), float).reshape(-1, 3)
            closed = str(contour.get("ContourGeometricType", "CLOSED")).startswith("CLOSED")
            found.append((closed, points @ to_voxels[:3, :3].T + to_voxels[:3, 3]))
    return found


def _area(rings: list[Array]) -> dict[str, Any]:
    """One plane's contours as a geometry. Some programs join voxels' centres, and those count as inside."""
    on_paths = [np.zeros((0, 2))]
    for ring in rings:
        if abs(ring - ring.round()).max() < _ON_CENTRE:
            corners = ring.round().astype(int)
            steps = np.roll(corners, -1, axis=0) - corners
            counts = np.gcd(*steps.T).clip(1, _LONGEST_EDGE)
            edge, step = repeated(counts)
            on_paths.append(corners[edge] + steps[edge] * (step / counts[edge])[:, None])
    polygon = {"type": "Polygon", "coordinates": [ring + 0.5 for ring in rings]}
    centres = {"type": "MultiPoint", "coordinates": np.concatenate(on_paths) + 0.5}
    return {"type": "GeometryCollection", "geometries": [polygon, centres]}


def _axis_across(rings: list[Array]) -> int:
    """The image's axis that the contours are stacked along, which in NIfTI need not be Z."""
    rises = np.max([np.zeros(3), *(np.ptp(ring, axis=0) for ring in rings)], axis=0)
    if rises.min() > _FLAT:
        raise TexsegError("its contours are tilted against the image's slices: convert them to a label image")
    return 2 if rises[2] <= _FLAT else int(rises.argmin())


def _by_height(contours: Contours, across: int) -> dict[float, list[Array]]:
    """The closed contours in each plane. One inside another is a hole."""
    rings = sorted((points for closed, points in contours if closed), key=lambda ring: ring[:, across].mean())
    planes, height = defaultdict(list), -np.inf
    for ring in rings:
        if ring[:, across].mean() > height + _SAME_HEIGHT:
            height = float(ring[:, across].mean())
        planes[height].append(ring)
    return planes


def _drawn_on(dataset: Dataset, stack: Stack) -> bool:
    own = {uid for uid, _ in stack.image_numbers}
    return any(
        image.get("ReferencedSOPInstanceUID") in own
        for roi in dataset.ROIContourSequence
        for contour in roi.get("ContourSequence") or []
        for image in contour.get("ContourImageSequence") or []
    )


def _step(heights: list[Array]) -> float:
    """How far apart the contoured scan's slices are, in the image's. One gap alone may be a gap in an ROI."""
    gaps = np.concatenate([[], *map(np.diff, heights)])
    if not len(gaps):
        return 1.0
    least = float(gaps.min())
    return least if least < 1 or (gaps < least + _SAME_HEIGHT).sum() > 1 else 1.0


def _slices_reached(heights: Array, step: float) -> dict[int, float]:
    """Each slice whose centre lies in the slab of one of an ROI's planes, and that plane's height."""
    reach = (step if len(heights) > 1 else max(step, 1)) / 2 + _SAME_HEIGHT
    depths = {n for height in heights for n in range(int(np.ceil(height - reach)), int(height + reach) + 1)}
    nearest = {depth: float(heights[abs(heights - depth).argmin()]) for depth in sorted(depths) if depth >= 0}
    return {depth: height for depth, height in nearest.items() if abs(height - depth) <= reach}


def _fields(dataset: Dataset, roi: Dataset) -> dict[str, Any]:
    """Other programs' ROI numbers mean nothing, where ours are the classes'."""
    number, name = int(roi.ROINumber), str(roi.get("ROIName") or f"ROI {roi.ROINumber}")
    with suppress(KeyError):
        whole_names = dict(enumerate(record_in(dataset)["texseg"].get("names", ()), 1))
        return {"class": number, "name": whole_names.get(number, name)}
    return {"name": name}
