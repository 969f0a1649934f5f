import gzip
import re
import struct
import zlib

import nibabel
import nrrd
import numpy as np
import PIL.Image
import pytest
import tifffile
from io_helpers import dicom, save

from texseg import io
from texseg.base.errors import TexsegError
from texseg.io.reading import as_image


def ours(path, values):
    io.write_labels(path, values, as_image(values), n_classes=255, record={})


def pillow(path, values):
    PIL.Image.fromarray(values[0]).save(path)


def tiff(**options):
    return lambda path, values: tifffile.imwrite(path, values, **options)


WRITERS = {
    "a.png": pillow,
    "a.jpg": pillow,
    "a.bmp": pillow,
    "pillow.tif": pillow,
    "plain.tif": tiff(),
    "bare.tif": tiff(metadata=None),
    "strips.tif": tiff(metadata=None, compression="zlib"),
    "tiles.tif": tiff(tile=(16, 16)),
    "imagej.tif": tiff(imagej=True, metadata={"axes": "ZYX"}),
    "a.ome.tif": tiff(metadata={"axes": "ZYX"}),
    "a.dcm": lambda path, values: save(dicom(values), path),
    **dict.fromkeys(["a.npy", "a.nii", "a.nii.gz", "a.nrrd"], ours),
}


def assert_refused(path, cause=""):
    with pytest.raises(TexsegError, match=f"^{re.escape(str(path))}: .*({cause})") as refusal:
        io.read(path)
    assert "\n" not in str(refusal.value)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_off_file_is_refused(tmp_path, rng, name):
    WRITERS[name](tmp_path / name, rng.integers(0, 256, (6, 40, 50), np.uint8))
    io.read(tmp_path / name)
    data = (tmp_path / name).read_bytes()
    for share in (0.002, 0.02, 0.17, 0.5, 0.9):
        (tmp_path / name).write_bytes(data[: int(len(data) * share)])
        assert_refused(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy", "a.nii", "a.nii.gz", "a.nrrd", "a.dcm"])
def test_missing_empty_and_other_files_are_refused(tmp_path, name):
    assert_refused(tmp_path / name, "No such file")
    (tmp_path / name).touch()
    assert_refused(tmp_path / name, "empty")
    (tmp_path / name).write_text("some text\n" * 99)
    assert_refused(tmp_path / name, "not an image")


def test_an_empty_folder_and_a_pickle_are_refused(tmp_path):
    assert_refused(tmp_path, "neither a DICOM series nor a Zarr")
    np.save(tmp_path / "a.npy", np.full((8, 8), None))
    assert_refused(tmp_path / "a.npy", "Python objects")


def claim_png(path, side):
    pillow(path, np.zeros((1, 8, 8), np.uint8))
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def claim_tiff(path, side):
    tifffile.imwrite(path, np.zeros((16, 16), np.uint8), metadata=None, compression=path.stem)
    with tifffile.TiffFile(path, mode="r+") as opened:
        for name in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            opened.pages.first.tags[name].overwrite(side)


def claim_npy(path, side):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "u1", "fortran_order": False, "shape": (side, side)}
        )


def claim_nifti(path, side):
    header = nibabel.Nifti2Header()
    header.set_data_shape((side, side))
    data = header.binaryblock + bytes(1000)
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def claim_nrrd(path, side):
    path.write_text(f"NRRD0004\ntype: uchar\ndimension: 2\nsizes: {side} {side}\nencoding: raw\n\n1234")


def claim_dicom(path, side):
    save(dicom(np.zeros((8, 8), np.uint8), Rows=1000, Columns=1000, NumberOfFrames=side**2 // 10**6), path)


CLAIMS = {"a.png": claim_png, "none.tif": claim_tiff, "zlib.tif": claim_tiff, "a.npy": claim_npy}
CLAIMS |= {"a.nii": claim_nifti, "a.nii.gz": claim_nifti, "a.nrrd": claim_nrrd, "a.dcm": claim_dicom}


@pytest.mark.parametrize("side", [10**6, 50_000])
@pytest.mark.parametrize("name", CLAIMS)
def test_a_tiny_file_that_claims_a_huge_image_is_refused(tmp_path, name, side):
    CLAIMS[name](tmp_path / name, side)
    assert_refused(tmp_path / name, "limit|claims")


def test_a_changed_byte_in_a_nii_gz_is_noticed(tmp_path, rng):
    ours(tmp_path / "a.nii", rng.integers(0, 256, (6, 40, 50), np.uint8))
    data = bytearray(gzip.compress((tmp_path / "a.nii").read_bytes(), 0))
    data[-100] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(data)
    assert_refused(tmp_path / "a.nii.gz", "damaged")


def test_a_header_without_its_data_file_names_it(tmp_path):
    nibabel.Nifti1Pair(np.zeros((8, 8, 8)), np.eye(4)).to_filename(tmp_path / "a.hdr")
    nrrd.write(str(tmp_path / "b.nhdr"), np.zeros((8, 8, 8)))
    for header, data in (("a.hdr", "a.img"), ("b.nhdr", "b.raw.gz")):
        (tmp_path / data).unlink()
        assert_refused(tmp_path / header, f"{data} is missing")
