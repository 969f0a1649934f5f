"""What pages and overlays show of each kind of image. These need no browser."""

import io
import os
import pickle
import re
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image as Pillow

import texseg
from texseg import datasets, report
from texseg.measure import contrast, overlay
from texseg.measure.section import Section
from texseg.report import trials, variants, viewer
from texseg.report.experiments import Project

IMAGE, TRUTH = datasets.mosaic((96, 128), 3)
PLAIN = {"features": "intensity", "method": "kmeans"}


def picture(image, max_side=128, **options):
    return contrast.picture(Section.numbered(texseg.as_image(image, **options), 0, max_side)).astype(int)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.astype(">u2") * 200,
        lambda image: image.astype(np.int16) - 1000,
        lambda image: image * 1e-8,
        lambda image: image.astype(np.float32) * 1e6 + 1e7,
    ],
)
def test_units_do_not_change_the_picture(change):
    assert abs(picture(change(IMAGE)) - picture(IMAGE)).max() <= 1


def test_hot_pixels_and_missing_data_leave_the_contrast_alone():
    image = IMAGE.astype(np.float32)
    image[50, 50], image[:8] = 1e9, np.nan
    shown = picture(image)
    assert (shown[:8] == contrast.NO_DATA_GREY).all()
    assert abs(shown - picture(IMAGE))[8:].mean() < 4


def test_colour_pictures_stay_as_they_are_and_named_bands_get_natural_colour():
    colour = datasets.mosaic((96, 128), 3, colour=True)[0]
    assert np.array_equal(picture(colour), colour)
    bands = np.moveaxis(np.dstack([IMAGE, colour[..., ::-1], IMAGE]), 2, 0) * 40.0
    shown = picture(texseg.Image.of(bands, "CYX", ["B1", "B2", "B3", "B4", "B8"]))
    for band in range(3):
        assert np.corrcoef(shown[..., band].ravel(), colour[..., band].ravel())[0, 1] > 0.98


@pytest.mark.parametrize("n_channels", [2, 4, 13])
def test_every_band_shows(n_channels):
    for channel in range(n_channels):
        image = np.zeros((n_channels, *IMAGE.shape))
        image[channel] = IMAGE
        assert picture(image, channel_axis=0).std((0, 1)).max() > 30


def test_pixels_are_drawn_square_and_volumes_are_cut_across_their_thick_axis():
    assert picture(IMAGE, 512, spacing=(2, 1)).shape == (384, 256, 3)
    assert Section.count(texseg.as_image(np.zeros((20, 30, 8)), spacing=(1, 1, 5))) == 8


def test_a_reduced_view_averages_values_and_picks_labels(monkeypatch):
    monkeypatch.setattr("texseg.measure.section.WINDOW_VALUES", 1000)
    section = Section.numbered(texseg.as_image(IMAGE), 0, 32)
    assert np.allclose(section.values()[0], IMAGE.reshape(24, 4, 32, 4).mean((1, 3)))
    assert np.array_equal(section.sample(TRUTH), TRUTH[2::4, 2::4])


def test_a_huge_image_is_drawn_in_little_memory():
    huge = np.broadcast_to(np.arange(12_000, dtype=np.float32), (12_000, 12_000))
    tracemalloc.start()
    shown = picture(huge, 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shown.shape == (1000, 1000, 3)
    assert peak < huge.nbytes / 5


def test_a_long_volume_is_thinned_to_fit_the_page():
    held = viewer.Frames.of(texseg.as_image(np.zeros((1000, 8, 8))))
    starts = [section.region[0].start for section in held.sections]
    assert len(starts) == viewer.MOST_FRAMES
    assert (starts[0], starts[-1]) == pytest.approx((0, 999), abs=4)


def test_a_result_shows_itself_in_the_class_colours():
    result = texseg.segment(np.kron([[0, 100], [200, 50]], np.ones((300, 300))), 4, **PLAIN)
    shown = np.asarray(Pillow.open(io.BytesIO(result._repr_png_())))
    for row, column in ((150, 150), (150, 450), (450, 150), (450, 450)):
        grey = shown[row, column] - overlay.OPACITY * texseg.class_colours(4)[result.labels[row, column]]
        assert np.ptp(grey) <= 2


def test_a_dask_volume_is_not_labelled_again_for_each_slice(tmp_path):
    dask_array = pytest.importorskip("dask.array")
    reads = []

    def counted(block):
        reads.append(block.size)
        return block

    volume = dask_array.from_array(datasets.mosaic((40, 32, 32), 2)[0], -1).map_blocks(counted)
    result = texseg.segment(volume, 2, **PLAIN)
    reads.clear()
    report.write_report(result, tmp_path / "page.html")
    assert len(reads) < 2 * 40  # once for each slice's picture, and a few passes


def test_very_large_images_go_without_neighbours(tmp_path, monkeypatch):
    monkeypatch.setattr(variants, "MOST_RELABELLED", 1000)
    report.write_report(texseg.segment(IMAGE, 3, **PLAIN), tmp_path / "page.html")
    assert "try another number" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("image", [np.zeros((5, 5)), np.arange(800.0).reshape(4, 200), IMAGE > 128])
@pytest.mark.filterwarnings("ignore::texseg.TexsegWarning")
def test_odd_images_get_a_report(image, tmp_path):
    result = texseg.segment(image, 2)
    report.write_report(result, tmp_path / "page.html")
    assert f"<b>class {result.n_classes}" in (tmp_path / "page.html").read_text("utf-8")


def test_pages_replace_nothing_unasked(tmp_path):
    Pillow.fromarray(IMAGE).save(source := tmp_path / "image.png")
    result, page = texseg.segment(source, 2, **PLAIN), tmp_path / "page.html"
    page.write_text("mine")
    for write, subject in ((report.write_report, result), (report.write_comparison, source)):
        with pytest.raises(texseg.TexsegError, match="already exists"):
            write(subject, page)
        with pytest.raises(texseg.TexsegError, match=r"must end with \.html"):
            write(subject, source, overwrite=True)

        def cancel(*_):
            raise texseg.Cancelled

        with pytest.raises(texseg.Cancelled):
            write(subject, page, overwrite=True, progress=cancel)
    assert page.read_text() == "mine"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["image.png", "page.html"]


def test_a_summary_is_small_and_a_name_need_not_be_utf8(tmp_path):
    summary = pickle.dumps(report.summarise(texseg.segment(np.tile(IMAGE, (10, 10)), 2, **PLAIN)))
    assert len(summary) < 200_000
    failures = [(os.fsdecode(b"caf\xe9.png"), "empty")]
    report.write_report([pickle.loads(summary)], tmp_path / "page.html", failures=failures)
    assert "1 file failed" in (tmp_path / "page.html").read_text("utf-8")


def test_a_comparison_takes_the_slice_and_the_square_that_hold_the_truth(monkeypatch):
    monkeypatch.setattr(trials, "SIDES", (32, 32))
    volume = np.random.default_rng(0).random((9, 100, 120))
    lesion = np.zeros(volume.shape, bool)
    lesion[2, 5:15, 106:116] = True
    subject = trials.ComparedImage.of(texseg.as_image(volume), lesion, None, {})
    assert subject.note == "This is slice 3/9. Runs use 32×32 pixels from row 0, column 88."
    assert np.array_equal(subject.values[0], volume[2, :32, 88:])
    assert np.array_equal(subject.truth, 1 + lesion[2, :32, 88:])  # the 0 of a binary truth is a class


def test_a_comparison_of_masked_bands_without_truth(tmp_path):
    image = np.stack([IMAGE, IMAGE[::-1]]).astype(np.float32)[:, :64, :64]
    image[:, :5] = np.nan
    subject = texseg.as_image(image, channel_axis=0, spacing=(2, 1))
    report.write_comparison(subject, tmp_path / "page.html", n_classes=4, mask=TRUTH[:64, :64] > 0)
    overview = (tmp_path / "page.html").read_text("utf-8").partition("<section")[2].partition("</section>")[0]
    assert overview.count("<figure") == overview.count("<img") == 7
    assert "IoU" not in re.sub("<[^>]*>", "", overview)  # a picture's data may spell anything
    assert "Right" not in re.sub("<[^>]*>", "", (tmp_path / "page.html").read_text("utf-8"))


def test_only_the_truth_s_number_of_classes_is_called_right():
    project = SimpleNamespace(true_count=3)
    assert [Project._verdict(project, k) for k in (2, 3, 4)] == ["Too few: ", "Right: ", "Too many: "]


def test_colours_are_matched_to_the_reference():
    assert np.array_equal(trials.recoloured(np.array([0, 3, 1, 2], np.uint8)[TRUTH], TRUTH), TRUTH)


def test_a_much_reduced_page_has_the_fine_reading_as_a_close_up_alone(tmp_path, monkeypatch):
    image = datasets.mosaic((600, 640), 3)[0]
    monkeypatch.setattr(viewer, "SIDES", (200, 200))
    report.write_report(texseg.segment(image, 3, detail="coarse"), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<figcaption>Fine</figcaption>" in page
    assert "4 classes</button>" in page
    assert "Fine detail</button>" not in page


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"names": "a,b,c"}, "There is one for each name."),
        ({"names": "a,b", "n_classes": 3}, "The number was given."),
        ({}, "The number was found automatically."),
    ],
)
def test_the_page_says_where_the_number_of_classes_came_from(tmp_path, options, reason):
    report.write_report(texseg.segment(IMAGE, **options, **PLAIN), tmp_path / "page.html")
    assert reason in (tmp_path / "page.html").read_text("utf-8")
