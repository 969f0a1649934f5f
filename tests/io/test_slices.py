"""Numbered files as one volume, and a spacing with a unit."""

import pickle

import nibabel
import numpy as np
import PIL.Image
import pytest
import tifffile
from io_helpers import dicom_series, masked, pixels

import texseg
from texseg import io
from texseg.base.errors import TexsegError
from texseg.io import stores


def slices(folder, volume, pattern="s{}.png"):
    folder.mkdir(exist_ok=True)
    paths = [folder / pattern.format(number) for number in range(1, len(volume) + 1)]
    for path, plane in zip(paths, volume, strict=True):
        PIL.Image.fromarray(plane).save(path)
    return paths


@pytest.fixture
def volume(rng):
    return rng.integers(0, 255, (12, 8, 9), np.uint8)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("pattern", ["s{}.png", "run2_{:04}.tif", "{}_ch00.bmp"])
def test_slices_are_in_natural_order_and_read_by_window(tmp_path, volume, pattern, large, monkeypatch):
    monkeypatch.setattr(stores, "WHOLE_BYTES", 0 if large else 2**20)
    paths = slices(tmp_path, volume, pattern)
    PIL.Image.fromarray(volume[0, :5]).save(tmp_path / "preview.png")
    for given in (tmp_path, sorted(paths)):
        image = pickle.loads(pickle.dumps(io.read(given, stack=True)))
        np.testing.assert_array_equal(pixels(image)[0], volume)
        region = (slice(8, 11), slice(2, 5), slice(1, 7))
        np.testing.assert_array_equal(image.read(region)[0][0], volume[region])
    with pytest.raises(TexsegError, match="an input is never replaced"):
        io.check_output(paths[3], image.files, overwrite=True)


def test_a_stack_keeps_pixel_size_and_missing_data_and_takes_a_folder_of_masks(tmp_path, volume):
    values = np.ma.masked_less(volume.astype("i2"), 9)
    (tmp_path / "scan").mkdir()
    for at, plane in enumerate(values.filled(-1)):
        options = {"resolution": (2, 2), "resolutionunit": 5, "extratags": [(42113, "s", 0, "-1")]}
        tifffile.imwrite(tmp_path / "scan" / f"{at}.tif", plane, **options)
    image = io.read(tmp_path / "scan", stack=True)
    assert (image.voxel, image.unit) == ({"X": 0.5, "Y": 0.5}, "um")
    np.testing.assert_array_equal(masked(image), values.mask)
    assert io.read(tmp_path / "scan", **image.selection).shape == volume.shape
    slices(tmp_path / "masks", volume // 128)
    np.testing.assert_array_equal(io.read_mask(tmp_path / "masks", image), volume // 128)


def test_a_faulty_set_is_refused_by_name(tmp_path, volume):
    paths = slices(tmp_path, volume)
    PIL.Image.fromarray(volume[0, :5]).save(paths[4])
    with pytest.raises(TexsegError, match=r"s5\.png: this slice is 5×9 .* is 8×9"):
        io.read(tmp_path, stack=True)
    paths[4].unlink()
    with pytest.raises(TexsegError, match=r"missing between s4\.png and s6\.png"):
        io.read(tmp_path, stack=True)
    slices(tmp_path, volume, "projection{}.png")
    with pytest.raises(TexsegError, match="several sets of slices"):
        io.read(tmp_path, stack=True)
    for channel in "12":
        slices(tmp_path / "two", volume, f"z{{}}_c{channel}.png")
    with pytest.raises(TexsegError, match=r"z1_c1\.png and z1_c2\.png have the same slice number"):
        io.read(tmp_path / "two", stack=True)


def test_dicom_slices_keep_their_own_order(tmp_path, volume):
    paths = dicom_series(tmp_path, volume)
    for given in (tmp_path, paths):
        image = io.read(given, stack=True)
        np.testing.assert_array_equal(pixels(image)[0], volume)
        assert image.spacing == (3, 2, 1.5)


@pytest.mark.parametrize(
    ("spacing", "steps", "unit"),
    [
        ("0.5um", (0.5, 0.5, 0.5), "um"),
        ("2, 0.5,5e-1 µm", (2, 0.5, 0.5), "um"),
        (["2um", "500nm", "500nm"], (2000, 500, 500), "nm"),
        ("3,2,1", (3, 2, 1), None),
    ],
)
def test_a_spacing_may_name_its_unit(volume, spacing, steps, unit):
    image = texseg.as_image(volume, spacing=spacing)
    for one in (image, texseg.as_image(volume, **image.selection)):
        assert (one.spacing, one.unit) == (pytest.approx(steps), unit)


def test_a_scan_keeps_the_unit_of_its_position(tmp_path, volume):
    nibabel.Nifti1Image(volume, np.eye(4)).to_filename(tmp_path / "a.nii")
    image = io.read(tmp_path / "a.nii", spacing="500um")
    assert (image.spacing, image.unit) == ((0.5, 0.5, 0.5), "mm")


@pytest.mark.parametrize("spacing", ["0.5 furlongs", "um", "-1um", "1,2um", "1,,2"])
def test_a_bad_spacing_is_refused(volume, spacing):
    with pytest.raises(TexsegError, match="spacing must be"):
        texseg.as_image(volume, spacing=spacing)
