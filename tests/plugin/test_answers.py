"""From labels to names, sizes, tables and files, in the plugin."""

import csv

import numpy as np
import pytest
import tifffile
from io_helpers import dicom_series, geotiff, position
from plugin_helpers import press, segment, settled

import texseg

GRAINS = np.random.default_rng(0).normal(50, 2, (64, 80)).astype(np.float32)
GRAINS[10:30, 10:40] += 100
GRAINS[45:48, 60:63] += 100


def enter(editor, text):
    from qtpy.QtCore import Qt
    from qtpy.QtTest import QTest

    editor.selectAll()
    QTest.keyClicks(editor, text)
    QTest.keyClick(editor, Qt.Key.Key_Return)


def listed(widget):
    rows = widget.measuring.table.rows
    return [
        {name: rows.index(row, column).data() for column, name in enumerate(rows.columns)}
        for row in range(rows.rowCount())
    ]


@pytest.fixture
def save_as(widget, tmp_path, monkeypatch):
    from qtpy.QtWidgets import QFileDialog

    def save(button, name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        return press(widget, button)

    return save


def test_names_and_a_least_size_reach_the_legend_the_table_and_the_files(viewer, widget, save_as, tmp_path):
    viewer.add_image(GRAINS, name="a", scale=(0.5, 0.5), units="um")
    segment(widget, 2, plain=True)
    press(widget, widget.regions)
    assert [row["name"] for row in listed(widget)] == ["class 1", "class 2", "class 2"]

    enter(widget.names, 'matrix, "<b>grain, big"')
    settled(widget)
    assert list(viewer.layers["a classes"].features["name"]) == ["matrix", "<b>grain, big"]
    assert "&lt;b&gt;grain, big" in widget.legend.text()
    assert widget.model.names == ("matrix", "<b>grain, big")

    enter(widget.min_size, "10um2")
    settled(widget)
    options = {"names": widget.model.names, "min_size": "10um2", "spacing": "0.5um"}
    expected = texseg.segment(GRAINS, 2, features="intensity", method="kmeans", **options)
    assert np.array_equal(viewer.layers["a classes"].data, expected.labels)
    size = texseg.format_size(expected.regions()[1]["area"], "um^2")
    assert [row["name"] for row in listed(widget)] == list(widget.model.names)
    assert listed(widget)[1]["area"] == size
    assert size in widget.legend.text()

    for button, rows in (
        (widget.save_regions, expected.regions()),
        (widget.save_classes, expected.statistics()),
    ):
        assert save_as(button, "saved.csv") == "Saved saved.csv."
        texseg.io.write_statistics(tmp_path / "expected.csv", rows, overwrite=True)
        assert (tmp_path / "saved.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()
    assert "already exists" in save_as(widget.save_regions, "saved")

    enter(widget.min_size, "big")
    assert "20um2" in settled(widget)
    enter(widget.names, "a, b, c")
    assert "3 names" in settled(widget)


def test_shapes_and_points_are_hints_by_their_feature_or_their_colour(viewer, widget):
    viewer.add_image(GRAINS, name="a", scale=(2, 2))
    drawn = [[[30, 30], [40, 60]], [[100, 10], [100, 60], [120, 60]]]
    features = {"class": ["grain", "matrix"]}
    shapes = viewer.add_shapes(drawn, shape_type=["rectangle", "path"], features=features)
    widget.hints.choose(shapes)
    segment(widget, 2, plain=True)
    labels, hints = viewer.layers["a classes"], widget.last[0].hints
    assert widget.model.names == ("grain", "matrix")
    assert (labels.data[12, 12], labels.data[2, 2]) == (1, 2)
    assert (hints[18, 20], hints[50, 20], hints[53, 25]) == (1, 2, 0)  # a path encloses nothing

    widget.names.setText("matrix, grain")
    press(widget, widget.segment)
    assert (labels.data[12, 12], labels.data[2, 2]) == (2, 1)
    widget.names.setText("matrix, pore")
    assert "'grain', which is none of matrix, pore" in press(widget, widget.segment)

    widget.names.clear()
    points = viewer.add_points([[40, 40], [100, 20]], face_color=["red", "blue"])
    widget.hints.choose(points)
    press(widget, widget.segment)
    assert (labels.data[12, 12], labels.data[2, 2]) == (1, 2)
    points.selected_data = set()
    points.current_face_color = "red"
    points.add([20, 140])
    settled(widget)
    assert labels.data[10, 70] == 1


def test_a_pet_series_and_a_box_give_suv_and_contours(viewer, widget, save_as, tmp_path):
    volume = np.random.default_rng(0).integers(90, 110, (16, 32, 32)).astype(np.uint16)
    volume[6:10, 10:18, 12:20] += 700
    dicom_series(tmp_path / "pet", volume, Units="GML", RescaleSlope=0.01, RescaleIntercept=0)
    (layer,) = viewer.open(tmp_path / "pet", plugin="texseg")
    assert tuple(layer.scale) == (3, 2, 1.5)
    press(widget, widget.new_box)
    for depth in (3, 12):
        widget.box.layer.add_rectangles([[depth, 5, 6], [depth, 5, 25], [depth, 24, 25], [depth, 24, 6]])
    widget.names.setText("background, lesion")
    assert "2 classes in the box 3:13,5:25,6:26" in press(widget, widget.segment)
    assert widget.last[1].image.calibrated
    expected = texseg.segment(tmp_path / "pet", box="3:13,5:25,6:26", names="background,lesion")
    assert np.array_equal(viewer.layers["pet classes"].data, expected.labels)

    press(widget, widget.regions)
    lesion = listed(widget)[1]
    assert (lesion["name"], lesion["volume"], float(lesion["SUVmax"])) == ("lesion", "2.30 mL", 8.09)
    viewer.dims.set_current_step(0, 0)
    widget.measuring.table.view.clicked.emit(widget.measuring.table.rows.index(1, 0))
    assert viewer.dims.current_step[0] == 7
    save_as(widget.save_regions, "lesions.csv")
    with (tmp_path / "lesions.csv").open() as file:
        assert float(list(csv.DictReader(file))[1]["TLG"]) == pytest.approx(expected.regions()[1]["TLG"])
    assert save_as(widget.save_labels, "lesion.rtstruct.dcm") == "Saved lesion.rtstruct.dcm."
    assert np.array_equal(
        texseg.io.read_labels(tmp_path / "lesion.rtstruct.dcm", expected.image), expected.labels
    )


def test_a_map_keeps_its_bands_nodata_and_position(viewer, widget, save_as, tmp_path):
    bands = np.stack([GRAINS, GRAINS[::-1]])
    bands[:, :4] = -9999
    scene = geotiff(tmp_path / "scene.tif", bands, nodata=-9999)
    layers = viewer.open(scene, plugin="texseg")
    segment(widget, 3, plain=True)
    expected = texseg.segment(scene, 3, features="intensity", method="kmeans")
    assert np.array_equal(widget.last[1].labels, expected.labels)
    assert " ha" in widget.legend.text()
    save_as(widget.save_labels, "cover.tif")
    assert position(tmp_path / "cover.tif") == position(scene)
    assert "input" in save_as(widget.save_classes, "scene.tif")

    layers[0].data = GRAINS * 2  # so it is no longer the file
    segment(widget, 2, plain=True)
    assert widget.last[1].image.path is None


def test_a_file_keeps_its_data_bar_and_takes_the_layer_s_scale(viewer, widget, tmp_path):
    tag = (34682, "s", 0, "[PrivateFei]\r\nDatabarHeight=6\r\n", True)
    tifffile.imwrite(tmp_path / "sem.tif", GRAINS, metadata=None, extratags=[tag])
    (layer,) = viewer.open(tmp_path / "sem.tif", plugin="texseg")
    layer.scale, layer.units = (25, 25), ("nm", "nm")
    segment(widget, 2, plain=True)
    image = widget.last[1].image
    assert (image.data_bar, image.spacing, image.unit) == (6, (25, 25), "nm")


def test_the_reader_asks_which_series(viewer, widget, tmp_path, monkeypatch):
    from qtpy.QtWidgets import QInputDialog

    with tifffile.TiffWriter(path := tmp_path / "two.ome.tif") as file:
        file.write(GRAINS, metadata={"Name": "whole"})
        file.write(GRAINS[:40], metadata={"Name": "top"})
    monkeypatch.setattr(QInputDialog, "getItem", lambda _, title, label, items, *rest: (items[1], True))
    (layer,) = viewer.open(path, plugin="texseg")
    np.testing.assert_array_equal(layer.data, GRAINS[:40])
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("", False))
    with pytest.raises(texseg.TexsegError, match="it holds 2 series"):
        viewer.open(path, plugin="texseg")


def test_a_long_status_is_shown_whole(widget):
    from qtpy.QtWidgets import QApplication

    def height_after(text):
        widget.status.say(text)
        for _ in range(3):
            QApplication.processEvents()
        return message.height()

    message = widget.status.message
    usual = height_after("Done.")
    assert height_after("a warning of many words, " * 20) >= message.heightForWidth(message.width()) > usual
    assert widget.horizontalScrollBar().maximum() == 0
    assert height_after("Done.") == usual
