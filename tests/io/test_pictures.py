import subprocess
import sys

import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from io_helpers import pixels, write_random_labels

from texseg import io
from texseg.base.errors import TexsegError
from texseg.io import pictures


@pytest.fixture
def picture(rng):
    return PIL.Image.fromarray(rng.integers(0, 256, (24, 40, 3), np.uint8))


def shown(path):
    with PIL.Image.open(path) as opened:
        return np.moveaxis(np.asarray(PIL.ImageOps.exif_transpose(opened).convert("RGB")), -1, 0)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_labels_lie_on_a_rotated_jpeg_as_it_is_shown(tmp_path, picture, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    picture.save(tmp_path / "a.jpg", exif=exif)
    image = io.read(tmp_path / "a.jpg")
    np.testing.assert_array_equal(pixels(image), shown(tmp_path / "a.jpg"))
    labels = write_random_labels(tmp_path / "labels.png", image)
    np.testing.assert_array_equal(shown(tmp_path / "labels.png")[0], labels)


@pytest.mark.parametrize(
    ("mode", "name"), [("CMYK", "a.jpg"), ("P", "a.png"), ("P", "a.bmp"), ("RGB", "a.bmp"), ("P", "a.tif")]
)
def test_other_modes_are_read_as_their_colours(tmp_path, picture, mode, name):
    picture.convert(mode).save(tmp_path / name)
    image = io.read(tmp_path / name)
    assert image.colour
    np.testing.assert_array_equal(pixels(image), shown(tmp_path / name))


def test_all_16_bits_of_a_colour_png_count(tmp_path, rng):
    values = rng.integers(0, 2**16, (10, 12, 3), np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(values))
    np.testing.assert_array_equal(pixels(io.read(tmp_path / "a.png")), np.moveaxis(values, -1, 0))


@pytest.mark.parametrize(("mode", "name"), [("RGBA", "a.png"), ("LA", "a.png"), ("RGBA", "a.tif")])
def test_only_alpha_0_is_masked(tmp_path, picture, rng, mode, name):
    alpha = rng.integers(0, 3, (24, 40), np.uint8)
    picture.putalpha(PIL.Image.fromarray(alpha))
    picture.convert(mode).save(tmp_path / name)
    values, valid = io.read(tmp_path / name).read()
    assert len(values) == len(mode) - 1
    np.testing.assert_array_equal(valid, alpha > 0)


@pytest.mark.parametrize("mode", ["L", "P"])
def test_a_transparent_value_is_masked(tmp_path, picture, mode):
    stored = np.asarray(picture.convert(mode))
    picture.convert(mode).save(tmp_path / "a.png", transparency=int(stored[0, 0]))
    np.testing.assert_array_equal(io.read(tmp_path / "a.png").read()[1], stored != stored[0, 0])


def test_painted_labels_become_numbers(tmp_path, rng):
    truth = rng.integers(0, 3, (8, 9), np.uint8)
    colours = np.array([[0, 0, 0], [0, 0, 255], [200, 0, 0]], np.uint8)
    indexed = PIL.Image.fromarray(truth)
    indexed.putpalette(colours[::-1].tobytes())
    for painted in (PIL.Image.fromarray(colours[truth]), PIL.Image.fromarray(truth).convert("RGB"), indexed):
        painted.save(tmp_path / "a.png")
        np.testing.assert_array_equal(io.read_labels(tmp_path / "a.png"), truth)


def test_a_photograph_is_not_taken_for_labels(tmp_path, picture):
    picture.save(tmp_path / "a.png")
    with pytest.raises(TexsegError, match="colours, so is a picture"):
        io.read_labels(tmp_path / "a.png")


def test_a_png_needs_no_other_format_s_library(tmp_path, picture):
    picture.save(tmp_path / "a.png")
    script = """
import sys
from texseg import io
from texseg.io import pictures
image = io.read("a.png")
io.write_labels("b.png", image.read()[0][0], image, n_classes=255, record={})
print({"tifffile", "scipy", "numba", "rasterio", "pydicom", "zarr"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "set()\n"


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.tif"])
def test_one_bit_pictures_are_images_and_masks(tmp_path, rng, name):
    white = rng.random((9, 13)) > 0.5
    PIL.Image.fromarray(white).save(tmp_path / name)
    np.testing.assert_array_equal(pixels(io.read(tmp_path / name))[0] > 0, white)
    np.testing.assert_array_equal(io.read_labels(tmp_path / name)[...] > 0, white)


def test_a_picture_is_known_by_its_content(tmp_path, picture):
    picture.save(tmp_path / "a.png", "JPEG", progressive=True)
    np.testing.assert_array_equal(pixels(io.read(tmp_path / "a.png")), shown(tmp_path / "a.png"))


def test_webp_with_alpha_and_rotation(tmp_path, rng):
    values = rng.integers(1, 255, (9, 13, 4), np.uint8)
    values[0, 0, 3] = 0
    exif = PIL.Image.Exif()
    exif[0x0112] = 3
    PIL.Image.fromarray(values).save(tmp_path / "a.webp", lossless=True, exact=True, exif=exif)
    found, valid = io.read(tmp_path / "a.webp").read()
    np.testing.assert_array_equal(found, values[::-1, ::-1, :3].transpose(2, 0, 1))
    assert np.argwhere(~valid).tolist() == [[8, 12]]


def test_an_orientation_in_xmp_turns_nothing(tmp_path):
    PIL.Image.new("L", (13, 9)).save(tmp_path / "a.jpg", xmp=b'<x tiff:Orientation="6"/>')
    assert io.read(tmp_path / "a.jpg").shape == (9, 13)


def test_one_mask_for_many_images_is_decoded_once_until_it_changes(tmp_path, monkeypatch):
    decoded, decode = [], pictures._decode
    monkeypatch.setattr(pictures, "_decode", lambda path: decoded.append(path) or decode(path))
    path, inside = tmp_path / "mask.bmp", np.tri(8, dtype=np.uint8)
    PIL.Image.fromarray(np.dstack([0 * inside, 0 * inside, inside])).save(path)
    masks = [io.read_mask(path) for _ in range(10)]
    np.testing.assert_array_equal([mask[...] for mask in masks], [inside] * 10)
    assert len(decoded) == 1

    PIL.Image.fromarray(np.dstack([inside.T] * 3)).save(path)
    np.testing.assert_array_equal(io.read_mask(path), inside.T)
