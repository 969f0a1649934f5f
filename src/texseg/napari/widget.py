"""What the widget's controls do."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import napari
import numpy as np
from napari.layers import Image
from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QFileDialog, QOpenGLWidget, QPushButton

import texseg
from texseg import TexsegError
from texseg.napari.grids import Array, drawn_on, pixel_in_view, same_grid
from texseg.napari.layer_image import LayerImage
from texseg.napari.panel import Panel
from texseg.napari.result_layers import ResultLayers
from texseg.napari.worker import Progress, Work

MODEL_FILES = "texseg models (*.texseg)"


class SegmentWidget(Panel):
    """Segments the chosen layer in a worker, and keeps the result so that it can be changed and inspected."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.viewer, self.outputs = napari_viewer, ResultLayers(napari_viewer)
        self.model: texseg.Model | None = None
        self.last: tuple[LayerImage, texseg.Result] | None = None
        self._feature_maps: tuple[LayerImage, Any] | None = None
        self._count_moved = self._confidence_is_old = False
        self._guided, self._guides = self.image.layer, WeakKeyDictionary[Image, list[Any]]()
        actions: dict[QPushButton, Callable[[], None]] = {
            self.segment: self._segment,
            self.new_hints: lambda: self.hints.choose(self.outputs.hints(self.image.layer)),
            self.new_mask: lambda: self.region.choose(
                self.outputs.outline(self.image.layer, "mask", "add_polygon_lasso")
            ),
            self.new_contour: self._new_contour,
            self.confidence: self._show_confidence,
            self.maps: self._find_maps,
            self.save: self._save,
            self.load: self._load,
            self.apply: self._apply,
        }
        for button, action in actions.items():
            button.clicked.connect(partial(self._attempt, action))
        self.count.valueChanged.connect(self._move_count)
        self.map_name.currentIndexChanged.connect(self._show_map)
        self.automatic.clicked.connect(self._find_count)
        self.image.changed.connect(self._change_image)
        self.status.busy_changed.connect(self._refresh)
        self.viewer.layers.events.inserted.connect(self._refresh)
        self.viewer.layers.events.removing.connect(self._select_canvas)
        self.viewer.layers.events.removed.connect(self._forget)
        self.status.say("Choose an image and press Segment.")
        self._refresh()

    def _attempt(self, action: Callable[[], None], _checked: bool = False) -> None:
        try:
            action()
        except TexsegError as error:
            self.status.say(str(error))

    def _refresh(self, _cause: object = None) -> None:
        """Offer only what can be done now, then catch up with the slider, and after that with the labels."""
        layer, idle = self.image.layer, not self.status.busy
        for button in (self.segment, self.maps, self.new_hints, self.new_mask, self.new_contour):
            button.setEnabled(idle and layer is not None)
        self.confidence.setEnabled(idle and self._result() is not None)
        self.save.setEnabled(idle and self.model is not None)
        self.load.setEnabled(idle)
        self.apply.setEnabled(idle and self.model is not None and layer is not None)
        self.slices.setVisible(layer is not None and layer.ndim > 2)
        self.channels.setVisible(layer is not None and bool(self._partners(layer)))
        self.map_name.setVisible(self._feature_maps is not None)
        if idle and self._count_moved:
            self._count_moved = False
            self._relabel(self.count.value())
        confidence = self._result() and self.outputs.get(layer, "confidence")
        if confidence and confidence.visible and self._confidence_is_old and not self.status.busy:
            self._show_confidence(self.status.message.text())

    def _result(self) -> tuple[LayerImage, texseg.Result] | None:
        return self.last if self.last and self.last[0].layer is self.image.layer else None

    def _change_image(self) -> None:
        """Each image keeps its own guides: strokes painted on one would force wrong labels on another."""
        choices = (self.hints, self.region, self.contour)
        if self._guided is not None:
            self._guides[self._guided] = [choice.layer for choice in choices]
        self._guided = self.image.layer
        kept = self._guides.get(self._guided) if self._guided is not None else None
        for choice, layer in zip(choices, kept or [None] * len(choices), strict=True):
            choice.choose(layer)
        self._refresh()

    def _select_canvas(self, _event: object) -> None:
        """napari 0.10 frees a layer in whichever OpenGL context is current, and can crash if it is Qt's own.

        Deleting a mask or hints is routine here, so the canvas's context is made current first.
        """
        window: Any = self
        while window.parentWidget():
            window = window.parentWidget()
        if canvas := window.findChild(QOpenGLWidget):
            canvas.makeCurrent()

    def _forget(self, event: Any) -> None:
        if self.last and self.last[0].layer is event.value:
            self.last = None
        if self._feature_maps:
            image = self._feature_maps[0].layer
            if image is event.value or not self.outputs.get(image, "feature"):
                self._feature_maps = None
        self._refresh()

    def _partners(self, layer: Image) -> list[Image]:
        """The layers that could be further channels of this one."""
        grey = [each for each in self.image.layers if each is not layer and not (each.rgb or layer.rgb)]
        return [each for each in grey if each.ndim == layer.ndim and same_grid(each, layer)]

    def _subject(self) -> LayerImage:
        layer = self.image.layer
        others = [each for each in self._partners(layer) if each.visible and self.channels.isChecked()]
        return LayerImage.of(layer, others, self.slices.isChecked())

    def _run_on(self, subject: LayerImage, label: Callable[..., texseg.Result]) -> None:
        """Label an image within the mask, and by the hints."""
        mask, hints = (drawn_on(choice.layer, subject.layer) for choice in (self.region, self.hints))

        def make(progress: Progress) -> texseg.Result:
            return label(
                subject.image, mask=subject.mask(mask), hints=subject.taken(hints), progress=progress
            )

        self.outputs.reveal(subject.layer, "classes")
        self._label(subject, make)

    def _segment(self) -> None:
        subject, start = self._subject(), {}
        if self.method.kind.currentText() == "chan-vese":
            start["contour"] = subject.taken(drawn_on(self.contour.layer, subject.layer))
        settings: dict[str, Any] = {
            "n_classes": "auto" if self.automatic.isChecked() else self.count.value(),
            "features": self.features.value(),
            "method": self.method.value(**start),
            "detail": self.detail.currentText(),
            "scale": self.scale.value() or "auto",
        }
        self._run_on(subject, partial(texseg.segment, **settings))

    def _apply(self) -> None:
        assert self.model is not None
        self._run_on(self._subject(), self.model.apply)

    def _move_count(self) -> None:
        self.automatic.setChecked(False)
        self._count_moved = True
        self._refresh()

    def _find_count(self, automatic: bool) -> None:
        if automatic and not self.status.busy:
            self._relabel("auto")

    def _relabel(self, count: Any) -> None:
        if (last := self._result()) and last[1].n_classes != count:
            self._label(last[0], partial(last[1].with_classes, count))

    def _label(self, subject: LayerImage, make: Callable[[Progress], texseg.Result]) -> None:
        def work(progress: Progress) -> tuple[texseg.Result, list[Array]]:
            result = make(progress)
            # A copy, so that painting in the layer leaves the result as it was.
            return result, subject.shown(np.array(result.labels))

        def show(outcome: tuple[texseg.Result, list[Array]]) -> str:
            result, labels = outcome
            self.model, self.last, self._confidence_is_old = result.model, (subject, result), True
            self.outputs.labels(subject.layer, labels, result.model)
            if not self._count_moved:
                with QSignalBlocker(self.count):
                    self.count.setMaximum(max(self.count.maximum(), result.n_classes + 5))
                    self.count.setValue(result.n_classes)
                self.count_text.setNum(result.n_classes)
            return f"{_classes(result.n_classes)}. Move the slider for more or fewer."

        self._work_on(subject, work, show)

    def _new_contour(self) -> None:
        self.contour.choose(self.outputs.outline(self.image.layer, "contour", "add_ellipse"))
        self.method.kind.setCurrentText("chan-vese")
        self.automatic.setChecked(True)

    def _show_confidence(self, message: str = "Labels are in doubt where the confidence is dark.") -> None:
        assert self.last is not None
        (subject, result), self._confidence_is_old = self.last, False

        def show(levels: list[Array]) -> str:
            self.outputs.map(subject.layer, "confidence", levels, (0, 1))
            self.outputs.reveal(subject.layer, "confidence")
            self.outputs.get(subject.layer, "confidence").events.visible.connect(self._refresh)
            return message

        self._work_on(subject, lambda progress: subject.shown(result.find_confidence(progress)), show)

    def _find_maps(self) -> None:
        whole = self._subject()
        subject = whole.around(pixel_in_view(whole.layer, self.viewer.dims))
        mask, features = drawn_on(self.region.layer, subject.layer), self.features.value()
        scale: Any = self.scale.value() or "auto"

        def work(progress: Progress) -> tuple[tuple[str, ...], Any]:
            return texseg.feature_maps(
                subject.image, features, mask=subject.mask(mask), scale=scale, progress=progress
            )

        def show(outcome: tuple[tuple[str, ...], Any]) -> str:
            self.map_name.clear()
            self._feature_maps = subject, outcome[1]
            self.map_name.addItems(outcome[0])
            cropped = subject.channels.grid != whole.channels.grid
            return "Choose a feature map from the list." + (
                " They cover the middle of the view." if cropped else ""
            )

        self._work_on(subject, work, show)

    def _show_map(self, index: int) -> None:
        if index >= 0 and self._feature_maps:
            subject, maps = self._feature_maps
            levels = subject.shown(maps[index])
            low, high = np.nan_to_num(np.nanpercentile(levels[0], [1, 99]))
            limits = low, high if high > low else low + 1
            self.outputs.map(subject.layer, "feature", levels, limits, subject.channels.corner)
            self.outputs.reveal(subject.layer, "feature")

    def _work_on(self, subject: LayerImage, work: Work, show: Callable[[Any], str]) -> None:
        def if_still_there(outcome: Any) -> str:
            return show(outcome) if subject.layer in self.viewer.layers else "The image was removed."

        self.status.run(work, if_still_there)

    def _save(self) -> None:
        assert self.model is not None
        if name := QFileDialog.getSaveFileName(self, "Save the model", "model.texseg", MODEL_FILES)[0]:
            # The dialog has asked about replacing the name as it was typed, but not one with a suffix added.
            path = Path(name if Path(name).suffix else f"{name}.texseg")
            self.model.save(path, overwrite=path == Path(name))
            self.status.say(f"Saved {path.name}.")

    def _load(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Load a model", "", MODEL_FILES)[0]:
            self.model = texseg.load_model(name)
            classes = _classes(self.model.n_classes)
            self.status.say(f"Loaded {Path(name).name}: {classes}. Press Apply to use it.")
            self._refresh()


def _classes(count: int) -> str:
    return "1 class" if count == 1 else f"{count} classes"
