"""Masks and segmentations as other tools save them."""

import highdicom
import nibabel
import nrrd
import numpy as np
import pydicom
import pytest
from io_helpers import dicom_series
from pydicom.sr.codedict import codes

import texseg
from texseg import io
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.image.classes import LabelClass


@pytest.mark.parametrize("kind", ["fractions", "stripped", "stripped and scaled", "array"])
def test_all_that_is_not_0_is_inside_a_mask(tmp_path, two_textures, kind):
    scan = two_textures((12, 24, 24)) - 60.3
    inside = (np.arange(24) > 5) & (abs(scan) > 0.1)
    nibabel.Nifti1Image(scan, np.eye(4)).to_filename(tmp_path / "scan.nii")
    mask = inside * (1 / 255 if kind == "fractions" else scan)
    if kind != "array":
        stored = "i2" if "scaled" in kind else "f4"
        nibabel.Nifti1Image(mask, np.eye(4), dtype=stored).to_filename(mask := tmp_path / "mask.nii")
    np.testing.assert_array_equal(texseg.segment(tmp_path / "scan.nii", 2, mask=mask).labels > 0, inside)


@pytest.mark.parametrize("values", [(1, 1), (7, 3)])
def test_slicer_s_cropped_layers(tmp_path, values):
    steps = np.diag([0.5, 0.5, 2])
    grid = {"space": "left-posterior-superior", "space directions": steps, "space origin": [10, 20, 30]}
    nrrd.write(str(tmp_path / "a.nrrd"), np.zeros((8, 9, 10)), grid)
    layers = np.zeros((2, 5, 5, 5), "u1")
    layers[0, 1:3, 1:3, 1:3], layers[1] = values
    header = grid | {"space origin": [11, 21.5, 32], "Segment0_Layer": 0, "Segment1_Layer": 1}
    header |= {"Segment0_LabelValue": values[0], "Segment1_LabelValue": values[1]}
    nrrd.write(str(tmp_path / "flat.seg.nrrd"), layers[0], header)
    header |= {"kinds": ["list", *["domain"] * 3], "space directions": np.vstack([[np.nan] * 3, steps])}
    nrrd.write(str(tmp_path / "layers.seg.nrrd"), layers, header)
    image, expected = io.read(tmp_path / "a.nrrd"), np.zeros((8, 9, 10))
    expected[3:5, 4:6, 2:4] = values[0]
    np.testing.assert_array_equal(io.read_labels(tmp_path / "flat.seg.nrrd", image), expected)
    expected[2:7, 3:8, 1:6] += (expected[2:7, 3:8, 1:6] == 0) * (2 if values == (1, 1) else 3)
    with pytest.warns(TexsegWarning, match="overlap in 8 voxels"):
        np.testing.assert_array_equal(io.read_labels(tmp_path / "layers.seg.nrrd", image), expected)


@pytest.fixture
def scan(tmp_path):
    blank = dict.fromkeys(
        ["PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"]
    )
    paths = dicom_series(tmp_path / "scan", np.zeros((6, 8, 8), "u2"), SliceThickness=3, **blank)
    return io.read(tmp_path / "scan"), list(map(pydicom.dcmread, paths))


def seg(sources, masks, names):
    tissue = codes.SCT.Tissue
    segments = [
        highdicom.seg.SegmentDescription(number, name, tissue, tissue, "MANUAL")
        for number, name in enumerate(names, 1)
    ]
    return highdicom.seg.Segmentation(
        sources, masks, "BINARY", segments, "1.2.9", 2, highdicom.UID(), 1, "m", "m", "1", "1"
    )


@pytest.mark.parametrize(("names", "second"), [(["liver", "liver"], 1), (["liver", "spleen"], 2)])
def test_a_seg_in_several_files(tmp_path, scan, names, second):
    image, sources = scan
    masks = np.zeros((2, 6, 8, 8), "u1")
    masks[0, :3, :2, :2] = masks[1, 3:, 4:, 4:] = 1
    (tmp_path / "segs").mkdir()
    for at, name in enumerate(names):
        seg(sources, masks[at], [name]).save_as(tmp_path / "segs" / f"{at}.dcm")
    np.testing.assert_array_equal(io.read_labels(tmp_path / "segs", image), masks[0] + second * masks[1])


@pytest.mark.parametrize("lesion", [1, 2])
def test_an_organ_hides_no_lesion(tmp_path, scan, lesion):
    image, sources = scan
    masks = np.zeros((6, 8, 8, 2), "u1")
    masks[2, 3:5, 3:5, lesion - 1] = masks[1:4, 1:7, 1:7, 2 - lesion] = 1
    seg(sources, masks, "ab").save_as(tmp_path / "a.dcm")
    with pytest.warns(TexsegWarning, match="overlap in 4 voxels"):
        counts = np.bincount(np.ravel(io.read_labels(tmp_path / "a.dcm", image)))
    assert (counts[lesion], counts[3 - lesion]) == (4, 104)


def test_a_seg_of_another_scan_is_refused(tmp_path, scan):
    image, sources = scan
    other = seg(sources, np.ones((6, 8, 8), "u1"), ["a"])
    other.FrameOfReferenceUID = "1.9.9"
    other.save_as(tmp_path / "a.dcm")
    with pytest.raises(TexsegError, match=r"another scan.*1\.9\.9"):
        io.read_labels(tmp_path / "a.dcm", image)


@pytest.mark.parametrize("stale", [1.5, 6, 5])
def test_a_seg_that_states_a_stale_step_lies_on_its_slices(tmp_path, scan, stale):
    image, sources = scan
    mask = np.zeros((6, 8, 8), "u1")
    mask[1::2, 2:5] = 1
    written = seg(sources, mask, ["a"])
    written.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].SpacingBetweenSlices = stale
    written.save_as(tmp_path / "a.dcm")
    np.testing.assert_array_equal(io.read_labels(tmp_path / "a.dcm", image), mask)


@pytest.mark.parametrize("stale", [1.5, -3, 5])
def test_our_seg_states_the_true_step_and_the_classes_names(tmp_path, rng, stale):
    options = {"SpacingBetweenSlices": stale, "SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^A"}
    dicom_series(tmp_path / "scan", np.zeros((6, 8, 8), "u2"), **options)
    image, labels = io.read(tmp_path / "scan"), rng.integers(0, 2, (6, 8, 8), "u1")
    io.write_labels(tmp_path / "a.dcm", labels, image, classes=(LabelClass(1, "γ′", (1, 2, 3)),), record={})
    written = highdicom.seg.segread(tmp_path / "a.dcm")
    assert written.get_volume(combine_segments=True).spacing == (3, 2, 1.5)
    assert (written.SegmentSequence[0].SegmentLabel, written.PatientName) == ("γ′", "Müller^A")
    np.testing.assert_array_equal(io.read_labels(tmp_path / "a.dcm", image), labels)
