"""The layout of the widget's controls."""

import csv
import inspect

from napari import Viewer
from napari.layers import Image, Labels, Points, Shapes
from qtpy.QtCore import QSignalBlocker, QSize, Qt
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSlider,
    QWidget,
)

import texseg
from texseg.napari.controls import LayerChoice, SettingsForm
from texseg.napari.tables import Legend
from texseg.napari.worker import Status

SLIDER_CLASSES = 20


class Panel(QScrollArea):
    """The controls, with no behaviour."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._controls = QWidget()
        self.image = LayerChoice(viewer, (Image,))
        self.slices = QCheckBox("Slice by slice")
        self.slices.setToolTip("Label each slice, or time point, on its own under one model.")
        self.channels = QCheckBox("Other visible images are channels")
        self.channels.setToolTip("Use every visible image on the same grid, as one multi-channel image.")
        self.automatic, self.count_text = QCheckBox("auto"), QLabel("3")
        self.automatic.setChecked(True)
        self.automatic.setToolTip("The classes that are painted, or else as many as the image shows.")
        self.count = QSlider(Qt.Orientation.Horizontal)
        self.count.setRange(1, SLIDER_CLASSES)
        self.count.setValue(3)
        self.count.setPageStep(1)
        self.count.valueChanged.connect(self.count_text.setNum)
        self.count_text.setMinimumWidth(22)
        self.names, self.min_size, self.legend = QLineEdit(), QLineEdit(), Legend()
        self.names.setPlaceholderText("ferrite, pearlite, …")
        self.names.setToolTip("For classes 1, 2 and so on: as the hints number them, or from dark to bright.")
        self.min_size.setPlaceholderText("50, 20um2, 0.5ha or 1mL")
        self.min_size.setToolTip("Each smaller region goes to its neighbour. A bare number is in pixels.")
        self.segment, self.status = QPushButton("Segment"), Status()
        self.segment.setStyleSheet("font-weight: bold; padding: 7px")

        self.hints = LayerChoice(viewer, (Labels, Shapes, Points), optional=True)
        self.box, self.new_box = LayerChoice(viewer, (Shapes, Points), optional=True), QPushButton("New")
        self.new_box.setToolTip(
            "Draw a rectangle. In a volume, draw one on the first slice and one on the last."
        )
        self.region = LayerChoice(viewer, (Labels, Shapes), optional=True)
        self.contour = LayerChoice(viewer, (Labels, Shapes), optional=True)
        self.new_hints, self.new_mask, self.new_contour = (QPushButton("New") for _ in range(3))
        self.new_hints.setToolTip(
            "Paint a stroke in each class, with labels 1, 2 and so on, or on a mistake."
        )
        self.live = QCheckBox("Labels follow each stroke")
        self.live.setChecked(True)
        self.live.setToolTip("Once there are labels, learn again whenever the hints change.")
        self.places = QPushButton("Where to paint")
        self.places.setToolTip(
            "Mark the places where a stroke would help most. Again: go to the next one's slice."
        )
        self.new_mask.setToolTip("Draw round the part to segment.")
        self.new_contour.setToolTip("Draw where Chan-Vese starts. The inside becomes class 2.")

        self.confidence, self.maps = QPushButton("Confidence"), QPushButton("Feature maps")
        self.probability, self.class_name = QPushButton("Probability"), QComboBox()
        self.class_name.setToolTip("The class whose probability is shown.")
        self.map_name = QComboBox()
        self.map_name.setSizeAdjustPolicy(self.image.sizeAdjustPolicy())
        self.regions = QPushButton("Regions")
        self.regions.setToolTip("List each connected region, with its size and values, and SUV for PET.")
        self.save_labels, self.save_classes = QPushButton("Labels…"), QPushButton("Classes…")
        self.save_labels.setToolTip(
            "Save the labels as an image, polygons or contours, by the name's ending."
        )
        self.save_regions = QPushButton("Regions…")
        self.save_classes.setToolTip("Save a table with a row for each class.")
        self.save_regions.setToolTip("Save a table with a row for each connected region.")
        self.save, self.load, self.apply = QPushButton("Save…"), QPushButton("Load…"), QPushButton("Apply")
        self.apply.setToolTip(
            "Label the chosen image with the classes of the last run, or of a loaded model."
        )

        defaults = inspect.signature(texseg.segment).parameters
        self.features = SettingsForm("Features", texseg.features.BY_NAME, defaults["features"].default)
        self.method = SettingsForm("Method", texseg.methods.BY_NAME, defaults["method"].default)
        self.detail = QComboBox()
        self.detail.addItems(["auto", "fine", "coarse"])
        self.detail.setToolTip(
            "fine: phases of one tone or colour, to the pixel. coarse: regions of one texture."
        )
        self.exposure = QComboBox()
        self.exposure.addItems(["auto", "fixed"])
        self.exposure.setToolTip("auto corrects gain, offset and smooth shading. fixed corrects nothing.")
        self.keep_fill = QCheckBox("Keep fill")
        self.keep_fill.setToolTip("Segment a data bar, and constant fill at the edge. Otherwise they get 0.")
        self.scale = QDoubleSpinBox()
        self.scale.setRange(0, 16)
        self.scale.setSingleStep(0.5)
        self.scale.setSpecialValueText("auto")
        self.scale.setToolTip("A factor on the features' lengths: 2 suits textures twice as coarse.")
        self._lay_out()

    @property
    def typed_names(self) -> tuple[str, ...]:
        """As for ``--names``, one that holds a comma is put in quotes."""
        typed = self.names.text().strip().removesuffix(",")
        return tuple(name.strip() for name in next(csv.reader(typed.splitlines(), skipinitialspace=True), ()))

    def show_count(self, n_classes: int, fewest: int) -> None:
        """Put the slider on a result's number of classes, without asking for another."""
        with QSignalBlocker(self.count):
            self.count.setRange(min(fewest, n_classes), max(self.count.maximum(), n_classes + 5))
            self.count.setValue(n_classes)
        self.count_text.setNum(n_classes)

    def minimumSizeHint(self) -> QSize:
        """Wide enough, in any font, that the scroll bar hides no control and no end of a line."""
        bar = 2 * self.verticalScrollBar().sizeHint().width()  # napari's theme gives it margins
        width = self._controls.minimumSizeHint().width() + bar
        return QSize(width, super().minimumSizeHint().height())

    def _lay_out(self) -> None:
        self.setWidget(self._controls)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        form = QFormLayout(self._controls)
        form.addRow("Image", self.image)
        form.addRow(self.slices)
        form.addRow(self.channels)
        form.addRow("Classes", _line(self.count, self.count_text, self.automatic))
        form.addRow("Names", self.names)
        form.addRow("Least size", self.min_size)
        form.addRow("Detail", self.detail)
        form.addRow("Exposure", _line(self.exposure, self.keep_fill))
        form.addRow(self.segment)
        form.addRow(self.status)
        form.addRow("Hints", _line(self.hints, self.new_hints))
        form.addRow("", _line(self.live))
        form.addRow("Mask", _line(self.region, self.new_mask))
        form.addRow("Box", _line(self.box, self.new_box))
        form.addRow("Contour", _line(self.contour, self.new_contour))
        form.addRow(self.legend)
        form.addRow("Show", _line(self.places, self.maps, even=True))
        form.addRow("", _line(self.confidence, self.probability, self.regions, even=True))
        form.addRow(self.class_name)
        form.addRow(self.map_name)
        form.addRow("Export", _line(self.save_labels, self.save_classes, self.save_regions, even=True))
        form.addRow("Model", _line(self.save, self.load, self.apply, even=True))
        form.addRow("Scale", self.scale)
        form.addRow(self.features)
        form.addRow(self.method)


def _line(*widgets: QWidget, even: bool = False) -> QHBoxLayout:
    line = QHBoxLayout()
    for at, widget in enumerate(widgets):
        line.addWidget(widget, int(even or at == 0))
    return line
