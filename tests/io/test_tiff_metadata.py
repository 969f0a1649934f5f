"""Colour spaces, orientation, makers' pixel sizes and sets of OME-TIFF files."""

import numpy as np
import PIL.Image
import pytest
import tifffile
from io_helpers import masked, pixels

from texseg import io
from texseg.base import units
from texseg.base.errors import TexsegError


@pytest.fixture
def grey(rng):
    return rng.integers(1, 255, (24, 32), np.uint8)


@pytest.fixture
def rgb():
    rows, columns = np.indices((24, 32))
    return np.dstack([100 + 2 * rows, 110 + columns, np.full_like(rows, 120)]).astype(np.uint8)


@pytest.mark.parametrize(("mode", "tolerance"), [("YCbCr", 3), ("CMYK", 0), ("LAB", 5)])
def test_other_colour_spaces_become_rgb(tmp_path, rgb, mode, tolerance):
    PIL.Image.fromarray(rgb).convert(mode).save(tmp_path / "a.tif")
    image = io.read(tmp_path / "a.tif")
    assert image.channel_names == ("red", "green", "blue")
    np.testing.assert_allclose(pixels(image).astype(int), rgb.transpose(2, 0, 1), atol=tolerance)


def test_planar_16_bit_cmyk_with_alpha(tmp_path):
    samples = np.full((8, 9, 5), [0, 65535, 13107, 13107, 1], np.uint16).transpose(2, 0, 1)
    samples[4, 2, 3] = 0
    options = {"photometric": "separated", "planarconfig": "separate", "extrasamples": [2], "metadata": None}
    tifffile.imwrite(tmp_path / "a.tif", samples, **options)
    image = io.read(tmp_path / "a.tif")
    assert pixels(image)[:, 0, 0].tolist() == [52428, 0, 41942]
    assert np.argwhere(masked(image)).tolist() == [[2, 3]]


@pytest.mark.parametrize("name", ["labels.tif", "labels.ome.tif"])
@pytest.mark.parametrize("orientation", [3, 6])
def test_labels_turn_with_their_image_in_a_viewer(tmp_path, grey, name, orientation):
    tifffile.imwrite(tmp_path / "a.tif", grey, extratags=[(274, "H", 1, orientation)], metadata=None)
    io.write_labels(tmp_path / name, grey, io.read(tmp_path / "a.tif"), n_classes=255, record={})
    with tifffile.TiffFile(tmp_path / name) as tiff:
        assert tiff.pages.first.tags["Orientation"].value == orientation
        np.testing.assert_array_equal(tiff.asarray(), grey)


ZEISS = "0\r\n0\r\nAP_PIXEL_SIZE\r\nPixel Size = 0.5 nm\r\n"


@pytest.mark.parametrize(
    ("tag", "text", "nanometres"),
    [
        (34682, "[Scan]\r\nPixelWidth=2.5e-008\r\nPixelHeight=5e-008\r\n", (50, 25)),
        (34118, ZEISS + "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 1.5 µm\r\n", (1500, 1500)),
        (34118, ZEISS + "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 640 pm\r\n", (0.64, 0.64)),
        (34118, ZEISS, (16, 16)),
    ],
)
def test_an_electron_microscope_s_pixel_size(tmp_path, grey, tag, text, nanometres):
    tags = [(tag, "s", 0, text.encode("cp1252"), True)]
    options = {"resolution": (50, 50), "resolutionunit": "centimeter", "metadata": None}
    tifffile.imwrite(tmp_path / "a.tif", grey, extratags=tags, **options)
    image = io.read(tmp_path / "a.tif")
    assert np.multiply(image.spacing, units.ratio(image.unit, "nm")) == pytest.approx(nanometres)


def test_a_slide_has_its_pixel_size_and_never_gives_its_label(tmp_path, rgb):
    with tifffile.TiffWriter(tmp_path / "a.svs") as tiff:
        maker = "Aperio Image Library v12\n"
        tiff.write(rgb, tile=(16, 16), description=maker + "32x24|AppMag = 20|MPP = 0.4990", metadata=None)
        tiff.write(rgb[::2, ::2], description=maker + "32x24 -> 16x12", metadata=None)
        tiff.write(255 - rgb, description=maker + "label 32x24", subfiletype=1, metadata=None)
        tiff.write(255 - rgb[:9], description=maker + "macro 32x9", subfiletype=9, metadata=None)
    image = io.read(tmp_path / "a.svs")
    assert (image.spacing, image.unit) == ((0.499, 0.499), "um")
    np.testing.assert_array_equal(pixels(image), rgb.transpose(2, 0, 1))
    for series in (1, 2, "Label", "Macro"):
        with pytest.raises(TexsegError, match="no single series"):
            io.read(tmp_path / "a.svs", series=series)


def test_a_converted_slide_never_gives_its_label(tmp_path, grey):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as tiff:
        tiff.write(255 - grey, metadata={"Name": "label image"})
        tiff.write(grey, metadata={"Name": "scan"})
    np.testing.assert_array_equal(pixels(io.read(tmp_path / "a.ome.tif"))[0], grey)


def ome(uuid, body):
    schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    return f'<?xml version="1.0"?><OME xmlns="{schema}" UUID="urn:uuid:{uuid}">{body}</OME>'


def described(name, size, channels):
    return f"""<Image ID="Image:{name}"><Pixels DimensionOrder="XYZCT" Type="uint8" SizeX="32" SizeY="24"
        SizeZ="1" SizeC="{len(channels)}" SizeT="1" PhysicalSizeX="{size}" PhysicalSizeY="{size}">
        {"".join(f'<Channel Name="{channel}"/>' for channel in channels)}
        <TiffData IFD="0" PlaneCount="{len(channels)}"><UUID FileName="{name}.ome.tif">urn:uuid:{name}</UUID>
        </TiffData></Pixels></Image>"""


@pytest.mark.parametrize("present", ["b", "ab"])
def test_a_file_of_a_set_has_its_own_metadata(tmp_path, grey, present):
    images = described("a", 6.5, ["DAPI"]) + described("b", 0.25, ["GFP"])
    for name in present:
        values = grey if name == "b" else 0 * grey
        tifffile.imwrite(tmp_path / f"{name}.ome.tif", values, description=ome(name, images), metadata=None)
    image = io.read(tmp_path / "b.ome.tif")
    assert (image.spacing, image.channel_names) == ((0.25, 0.25), ("GFP",))
    np.testing.assert_array_equal(pixels(image)[0], grey)


def test_metadata_in_a_companion_file(tmp_path, grey):
    pointer = ome("c", '<BinaryOnly MetadataFile="c.companion.ome" UUID="urn:uuid:m"/>')
    tifffile.imwrite(tmp_path / "c.ome.tif", np.stack([grey] * 5), description=pointer, metadata=None)
    with pytest.raises(TexsegError, match=r"c\.companion\.ome.* is missing"):
        io.read(tmp_path / "c.ome.tif")
    (tmp_path / "c.companion.ome").write_text(ome("m", described("c", 0.25, "vwxyz")))
    image = io.read(tmp_path / "c.ome.tif")
    assert (image.axes, image.spacing, image.channel_names) == ("YX", (0.25, 0.25), tuple("vwxyz"))
