"""From a file to labels that lie on it."""

import re
import shutil

import nibabel
import numpy as np
import PIL.Image
import pytest
import rasterio
import SimpleITK
import tifffile
from io_helpers import dicom, dicom_series, save

import texseg
from texseg import io
from texseg.base.errors import TexsegError


def test_one_scan_gets_the_same_labels_from_dicom_and_from_a_reoriented_nifti(tmp_path, two_textures):
    dicom_series(tmp_path / "series", two_textures((12, 24, 32)).astype(np.int16))
    scan = SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(tmp_path / "series"))
    SimpleITK.WriteImage(SimpleITK.DICOMOrient(scan, "SRA"), tmp_path / "scan.nii.gz")
    texseg.segment(tmp_path / "series", 3, out=tmp_path / "a.nii.gz")
    result = texseg.segment(tmp_path / "scan.nii.gz", 3, out=tmp_path / "b.nii.gz")
    np.testing.assert_array_equal(result.labels, nibabel.load(tmp_path / "b.nii.gz").dataobj)
    first, second = (SimpleITK.ReadImage(tmp_path / name) for name in ("a.nii.gz", "b.nii.gz"))
    moved = SimpleITK.Resample(first, second, interpolator=SimpleITK.sitkNearestNeighbor)
    assert len(np.unique(result.labels)) > 1
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(moved), SimpleITK.GetArrayFromImage(second))


@pytest.mark.parametrize("slices", [False, True])
def test_a_mask_and_the_results_are_in_nibabel_s_order(tmp_path, two_textures, slices):
    nibabel.Nifti1Image(two_textures((20, 24, 6)), np.eye(4)).to_filename(tmp_path / "a.nii")
    mask = np.ones((20, 24, 6), bool)
    mask[:5, :9, :2] = False
    result = texseg.segment(tmp_path / "a.nii", 2, mask=mask, slices=slices)
    np.testing.assert_array_equal(result.labels > 0, mask)
    assert not result.confidence[~mask].any()
    assert result.record["slices"] == slices


def test_nodata_is_0_and_its_value_changes_nothing(tmp_path, two_textures):
    values, results = two_textures((1, 64, 96)).astype(np.float32), []
    for nodata in (-9999, np.nan, -3.4e38):
        values[:, 20:40, 10:30] = nodata
        profile = {"crs": "EPSG:32633", "transform": rasterio.Affine.scale(30, -30), "nodata": nodata}
        with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 96, 64, 1, dtype="float32", **profile) as raster:
            raster.write(values)
        results.append(texseg.segment(tmp_path / "a.tif", 2).labels)
    np.testing.assert_array_equal(results[0] > 0, values[0] >= 0)
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)


def test_a_wholly_transparent_picture_is_an_error_that_names_it(tmp_path):
    PIL.Image.new("RGBA", (32, 32)).save(tmp_path / "clear.png")
    with pytest.raises(TexsegError, match=r"clear\.png"):
        texseg.segment(tmp_path / "clear.png")


def test_time_points_share_one_model(tmp_path, two_textures):
    first = two_textures((64, 128)).astype(np.uint8)
    frames = np.stack([first, np.tile(first[:, 64:], 2)])
    tifffile.imwrite(tmp_path / "SCAN [é].TIF", frames, imagej=True, metadata={"axes": "TYX"})
    result = texseg.segment(tmp_path / "SCAN [é].TIF", 2, out=tmp_path / "labels.tif")
    labels = tifffile.imread(tmp_path / "labels.tif")
    assert labels[0, 32, 10] != labels[0, 32, 110]
    assert (labels[1] == labels[0, 32, 110]).mean() > 0.95
    assert [(row["time"], row["class"]) for row in result.statistics()] == [(0, 1), (0, 2), (1, 1), (1, 2)]
    assert io.read_record(tmp_path / "labels.tif")["seed"] == 0


@pytest.mark.filterwarnings("ignore:.*no room for the image's position")
def test_only_a_seg_holds_the_patient_s_identifiers(tmp_path, two_textures):
    dicom_series(tmp_path / "s", two_textures((6, 24, 32)).astype(np.int16), SeriesDescription="secret")
    result = texseg.segment(tmp_path / "s", 2, series="secret", features="intensity", method="kmeans")
    for suffix in (".nii", ".nrrd", ".tif", ".ome.tif", ".zarr", ".npy", ".dcm"):
        result.save(tmp_path / "out" / f"a{suffix}")
    io.write_statistics(tmp_path / "out" / "a.csv", result.statistics())
    result.model.save(tmp_path / "a.texseg")
    shutil.unpack_archive(tmp_path / "a.texseg", tmp_path / "out" / "model", "zip")
    files = [file for file in (tmp_path / "out").rglob("*") if file.is_file()]
    assert [file.name for file in files if re.search(rb"(?i)secret|1\.2\.3\.", file.read_bytes())] == [
        "a.dcm"
    ]


def test_one_picture_gets_the_same_labels_from_every_format(tmp_path, two_textures):
    values = two_textures((64, 96)).astype(np.uint8)
    for name in ("a.png", "a.bmp", "a.tif"):
        PIL.Image.fromarray(values).save(tmp_path / name)
    PIL.Image.fromarray(values).convert("LA").save(tmp_path / "alpha.png")
    np.save(tmp_path / "a.npy", np.asfortranarray(values, ">i2"))
    save(dicom(values), tmp_path / "a.dcm")
    expected = texseg.segment(values, 2).labels
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(texseg.segment(path, 2).labels, expected, path.name)
