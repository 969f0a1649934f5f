"""The less usual fields of DICOM, NRRD, NIfTI and Analyze headers."""

import nibabel
import numpy as np
import pytest
import SimpleITK
from io_helpers import dicom, pixels, save, write_random_labels
from pydicom import Dataset

from texseg import io
from texseg.base.errors import TexsegError

AXIAL = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}


@pytest.fixture
def volume(rng):
    return rng.integers(0, 200, (8, 9, 10), np.uint8)


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return [dataset]


def dynamic_series(folder, rng, numbering):
    """Three time points of four slices, in shuffled files. Each pixel holds its time."""
    for name, (time, depth) in zip(rng.permutation(12), np.ndindex(3, 4), strict=True):
        place = AXIAL | {"ImagePositionPatient": [0, 0, 3 * depth], "InstanceNumber": depth + 1}
        save(dicom(np.full((8, 8), time, "u2"), **place | numbering(time, depth)), folder / f"{name}.dcm")
    return folder


@pytest.mark.parametrize(
    "numbering",
    [
        lambda time, depth: {"ImageIndex": 4 * time + depth + 1, "InstanceNumber": None},
        lambda time, depth: {"AcquisitionNumber": 9 + time},
        lambda time, depth: {"TriggerTime": 80.5 * time},
        lambda time, depth: {"AcquisitionDate": f"2020010{1 + time}", "AcquisitionTime": f"{23 - time}0000"},
    ],
)
def test_time_points_do_not_mix(tmp_path, rng, numbering):
    times = pixels(io.read(dynamic_series(tmp_path, rng, numbering)))[0, :, :, 0, 0]
    assert times.tolist() == [[0] * 4, [1] * 4, [2] * 4]


def test_time_points_that_nothing_orders_are_refused(tmp_path, rng):
    with pytest.raises(TexsegError, match="which volume each belongs to"):
        io.read(dynamic_series(tmp_path, rng, lambda time, depth: {}))


def test_frames_follow_their_dimension_indexes(tmp_path):
    order = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 2), (1, 2)]
    groups = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=[0, 0, 3 * depth]),
            FrameContentSequence=item(DimensionIndexValues=[3 - depth, 9 + echo]),
        )[0]
        for echo, depth in order
    ]
    shared = item(PlaneOrientationSequence=item(**AXIAL))
    values = np.stack([np.full((8, 8), 10 * echo + depth, "u2") for echo, depth in order])
    dataset = dicom(values, SharedFunctionalGroupsSequence=shared, PerFrameFunctionalGroupsSequence=groups)
    found = pixels(io.read(save(dataset, tmp_path / "a.dcm")))[0, :, :, 0, 0]
    assert found.tolist() == [[0, 1, 2], [10, 11, 12]]  # and the slices run as they are stored


@pytest.mark.parametrize("in_group", [False, True])
@pytest.mark.parametrize("as_table", [False, True])
def test_a_real_world_value_map_replaces_the_rescale(tmp_path, volume, in_group, as_table):
    mapping = {"RealWorldValueSlope": 0.25, "RealWorldValueIntercept": -1.0}
    if as_table:
        mapping = {"RealWorldValueLUTData": (np.arange(5, 205) * 0.25 - 1).tolist()}
    mapping = {"RealWorldValueMappingSequence": item(**mapping)}
    mapping["RealWorldValueMappingSequence"][0].add_new("RealWorldValueFirstValueMapped", "US", 5)
    if in_group:
        mapping = {"SharedFunctionalGroupsSequence": item(**mapping)}
    stored = volume[0].astype("u2") + 5
    dataset = dicom(stored, RescaleSlope=7, RescaleIntercept=3, **mapping)
    np.testing.assert_array_equal(pixels(io.read(save(dataset, tmp_path / "a.dcm")))[0], stored * 0.25 - 1)


def raw_nrrd(path, volume, fields, encoding="utf-8"):
    header = f"NRRD0005\ntype: uint8\nencoding: raw\ndimension: 3\nsizes: 8 9 10\n{fields}\n\n"
    path.write_bytes(header.encode(encoding) + volume.tobytes("F"))
    return path


@pytest.mark.parametrize(("sign", "encoding"), [("µ", "utf-8"), ("μ", "utf-8"), ("µ", "latin-1")])
def test_a_micro_sign_in_nrrd(tmp_path, volume, sign, encoding):
    stated = f'"{sign}m" ' * 3
    plain = io.read(raw_nrrd(tmp_path / "a.nrrd", volume, f"spacings: 1 1 2\nunits: {stated}", encoding))
    assert (plain.spacing, plain.unit) == ((1, 1, 2), "um")
    fields = f"space: LPS\nspace directions: (1,0,0) (0,1,0) (0,0,2)\nspace units: {stated}"
    placed = io.read(raw_nrrd(tmp_path / "b.nrrd", volume, fields, encoding))
    assert (placed.spacing, placed.unit) == ((0.001, 0.001, 0.002), "mm")


@pytest.mark.parametrize("centres", ["", "\ncenters: node node node", "\ncenterings: cell cell cell"])
def test_axis_mins_place_a_nrrd_as_in_itk(tmp_path, volume, centres):
    source = raw_nrrd(tmp_path / "a.nrrd", volume, f"spacings: 0.5 0.5 2\naxis mins: 10 20 30{centres}")
    write_random_labels(tmp_path / "labels.nrrd", io.read(source))
    theirs, ours = (SimpleITK.ReadImage(path) for path in (source, tmp_path / "labels.nrrd"))
    assert (ours.GetOrigin(), ours.GetSpacing()) == (theirs.GetOrigin(), (0.5, 0.5, 2))


def test_nifti_colours_are_never_scaled(tmp_path):
    rgb = np.full((8, 9, 10, 3), 100, "u1").view([("R", "u1"), ("G", "u1"), ("B", "u1")])[..., 0]
    nibabel.Nifti1Image(rgb, np.eye(4)).to_filename(tmp_path / "a.nii")
    with (tmp_path / "a.nii").open("r+b") as file:
        file.seek(112)  # the slope and the intercept
        file.write(np.array([2, 5], "f4").tobytes())
    assert (pixels(io.read(tmp_path / "a.nii")) == 100).all()


@pytest.mark.parametrize("ending", ["", ".gz"])
@pytest.mark.parametrize("kind", ["Nifti1Pair", "AnalyzeImage", "Spm2AnalyzeImage"])
def test_pairs_of_header_and_voxels_agree_with_nibabel(tmp_path, volume, kind, ending):
    affine = np.array([[-2, 0, 0, 11], [0, 3, 0, -7], [0, 0, 4, 5], [0, 0, 0, 1]])
    values = volume if kind == "AnalyzeImage" else volume / 7
    written = getattr(nibabel, kind)(values, affine)
    written.set_data_dtype(">i2")
    written.to_filename(tmp_path / f"a.img{ending}")
    expected = nibabel.load(tmp_path / f"a.img{ending}")
    for name in ("a.hdr", "a.img"):
        image = io.read(tmp_path / f"{name}{ending}")
        np.testing.assert_allclose(pixels(image)[0], expected.get_fdata(), atol=1e-4)
        write_random_labels(tmp_path / "labels.nii", image, overwrite=True)
        np.testing.assert_allclose(nibabel.load(tmp_path / "labels.nii").affine, expected.affine)
