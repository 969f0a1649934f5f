"""A picture whose header claims more pixels than its data holds is refused, and a sound one never is."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image as Pillow

import texseg

kinds_of_jpeg = pytest.mark.parametrize(
    "options",
    [{}, {"progressive": True}, {"optimize": True, "subsampling": 0}, {"restart_marker_blocks": 3}],
    ids=lambda options: "-".join(options) or "baseline",
)
modes = pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])


def encoded(pixels, mode, kind="JPEG", **options):
    Pillow.fromarray(pixels).convert(mode).save(file := io.BytesIO(), kind, **options)
    return bytearray(file.getvalue())


@kinds_of_jpeg
@modes
@pytest.mark.parametrize("claim", [(96, 96), (64, 128), (4000, 4000), (20_000, 20_000)])
def test_a_jpeg_that_claims_more_than_it_holds(tmp_path, rng, mode, options, claim):
    data = encoded(rng.integers(0, 256, (64, 96, 3), np.uint8), mode, **options)
    frame = data.index(b"\xff\xc2" if "progressive" in options else b"\xff\xc0")
    data[frame + 5 : frame + 9] = struct.pack(">HH", *claim)
    (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(texseg.TexsegError, match="cut off or damaged"):
        texseg.read(tmp_path / "a.jpg")


def test_a_jpeg_that_was_cut_off_and_closed_again(tmp_path, rng):
    data = encoded(rng.integers(0, 256, (64, 96, 3), np.uint8), "RGB")
    (tmp_path / "a.jpg").write_bytes(data[: len(data) * 3 // 4] + b"\xff\xd9")
    with pytest.raises(texseg.TexsegError, match="cut off or damaged"):
        texseg.read(tmp_path / "a.jpg")


@kinds_of_jpeg
@modes
@pytest.mark.parametrize("textured_rows", [0, 30])
def test_a_sound_jpeg_that_ends_in_mid_grey(tmp_path, rng, mode, options, textured_rows):
    pixels = np.full((203, 301, 3), 128, np.uint8)
    pixels[:textured_rows] = rng.integers(0, 256, (textured_rows, 301, 3))
    (tmp_path / "a.jpg").write_bytes(encoded(pixels, mode, **options) + b"a camera's own trailer")
    assert texseg.read(tmp_path / "a.jpg").shape == (203, 301)


@pytest.mark.parametrize("mode", ["L", "P"])
def test_a_png_that_claims_more_than_it_holds(tmp_path, rng, mode):
    data = encoded(rng.integers(0, 256, (64, 96), np.uint8), mode, "PNG")
    data[20:24] = struct.pack(">I", 128)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(texseg.TexsegError, match="cut off"):
        texseg.read(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "webp"])
def test_pillow_s_own_size_limit_does_not_apply_and_is_left_as_it_was(tmp_path, rng, monkeypatch, suffix):
    Pillow.fromarray(rng.integers(0, 256, (64, 96, 3), np.uint8)).save(path := tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Pillow, "MAX_IMAGE_PIXELS", 100)
    assert texseg.read(path).label_shape == (64, 96)
    assert Pillow.MAX_IMAGE_PIXELS == 100
