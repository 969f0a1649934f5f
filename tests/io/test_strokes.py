import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest

import texseg
from texseg import io
from texseg.base.errors import TexsegError, TexsegWarning

SIZE = (96, 64)
INKS = ("blue", "lime", "red")  # in the order that they are numbered
CENTRES = (16, 48, 80)
IMAGE = texseg.datasets.mosaic(SIZE[::-1], 3, layout="stripes")[0]
BYTES = (255 * (IMAGE - IMAGE.min().astype(float)) / np.ptp(IMAGE)).astype(np.uint8)
QUICK = {"features": "intensity", "method": "kmeans"}


def painted(mode, canvas, inks=INKS, soft=False, width=5):
    factor = 4 if soft else 1
    picture = PIL.Image.new(mode, (SIZE[0] * factor, SIZE[1] * factor), canvas)
    for x, ink in zip(CENTRES, inks, strict=True):
        if ink is not None:
            line = [factor * at for at in (x - 3, 12, x + 3, 52)]
            PIL.ImageDraw.Draw(picture).line(line, ink, width * factor)
    return picture.resize(SIZE, PIL.Image.Resampling.BOX)


def over(image):
    return PIL.Image.alpha_composite(PIL.Image.fromarray(image).convert("RGBA"), painted("RGBA", 0))


def indexed(numbers):
    picture = painted("L", 0, numbers)
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    return picture


PAINTINGS = {
    "numbers": lambda: painted("L", 0, (1, 2, 3)),
    "black canvas": lambda: painted("RGB", "black"),
    "white canvas": lambda: painted("RGB", "white"),
    "coloured canvas": lambda: painted("RGB", "ivory"),
    "thin": lambda: painted("RGB", "white", width=1),
    "soft brush": lambda: painted("RGB", "white", soft=True),
    "layer": lambda: painted("RGBA", 0, soft=True),
    "black ink": lambda: painted("RGBA", 0, ("black", "red", "white")),
    "greys": lambda: painted("L", 0, (80, 160, 255), soft=True),
    "fitted palette": lambda: painted("RGB", "black").quantize(8),
    "web palette": lambda: painted("RGB", "black").convert("P", dither=PIL.Image.Dither.NONE),
    "class palette": lambda: indexed((1, 2, 3)),
    "over the image": lambda: over(BYTES),
    "over a brightened image": lambda: over(128 + BYTES // 2),
}


@pytest.mark.parametrize("ending", [".png", ".tif"])
@pytest.mark.parametrize("kind", PAINTINGS)
def test_strokes_become_class_numbers(tmp_path, kind, ending):
    PAINTINGS[kind]().save(path := tmp_path / f"a{ending}")
    hints = io.read_hints(path, texseg.as_image(BYTES))[...]
    assert np.unique(hints).tolist() == [0, 1, 2, 3]
    rows, columns = np.nonzero(hints)
    assert abs(columns - np.take(CENTRES, hints[rows, columns] - 1)).max() <= 7


def test_a_palette_keeps_its_numbers(tmp_path):
    indexed((3, None, 1)).save(tmp_path / "a.png")
    assert io.read_hints(tmp_path / "a.png", texseg.as_image(BYTES))[32, :][list(CENTRES)].tolist() == [
        3,
        0,
        1,
    ]


def test_a_colour_is_one_class_in_every_picture_and_in_the_model(tmp_path):
    for name, inks in {
        "a": ("blue", None, "red"),
        "b": (None, "lime", None),
        "c": ("red", None, None),
    }.items():
        painted("RGB", "white", inks).save(tmp_path / f"{name}.png")
    texseg.fit([BYTES, BYTES], 3, hints=[tmp_path / "a.png", tmp_path / "b.png"], **QUICK).save(
        tmp_path / "m"
    )
    model = texseg.load_model(tmp_path / "m")
    assert model.inks == (0x0000FF, 0x00FF00, 0xFF0000)
    assert model.apply(BYTES, hints=tmp_path / "c.png").labels[32, CENTRES[0]] == 3
    painted("RGB", "white", ("yellow", None, None)).save(tmp_path / "d.png")
    with pytest.raises(TexsegError, match="a stroke in #ffff00"):
        model.apply(BYTES, hints=tmp_path / "d.png")
    with pytest.raises(TexsegError, match="does not tell which"):
        texseg.fit(BYTES, 3, **QUICK).apply(BYTES, hints=tmp_path / "c.png")


def test_what_cannot_be_strokes_is_refused(tmp_path, rng):
    painted("RGB", "black").save(tmp_path / "a.jpg")
    PIL.Image.fromarray(rng.integers(0, 256, (*SIZE[::-1], 3), np.uint8)).save(tmp_path / "b.png")
    greys = np.asarray(painted("L", 0, (80, 160, 255)))
    for hints, cause in [
        (tmp_path / "a.jpg", "JPEG"),
        (tmp_path / "b.png", "flat colours"),
        (greys, "1, 2, 3"),
    ]:
        with pytest.raises(TexsegError, match=cause):
            texseg.segment(BYTES, hints=hints, **QUICK)


def test_a_picture_that_is_already_open_is_read_alike(tmp_path):
    painted("RGB", "white").save(path := tmp_path / "a.png")
    image = texseg.as_image(BYTES)
    np.testing.assert_array_equal(io.read_hints(io.read(path), image), io.read_hints(path, image))


def test_hints_with_no_stroke_give_a_warning(tmp_path):
    PIL.Image.fromarray(BYTES).save(tmp_path / "a.png")
    with pytest.warns(TexsegWarning, match="no stroke"):
        texseg.segment(BYTES, 2, hints=tmp_path / "a.png", **QUICK)


def test_a_jpeg_mask_loses_its_noise(tmp_path):
    mask = painted("L", 0, (255, 255, 255), width=11)
    mask.save(tmp_path / "a.jpg")
    np.testing.assert_array_equal(io.read_labels(tmp_path / "a.jpg"), np.asarray(mask) > 0)
    painted("L", 0, (1, 2, 3)).save(tmp_path / "b.jpg")
    with pytest.raises(TexsegError, match="JPEG blurs"):
        io.read_labels(tmp_path / "b.jpg")
