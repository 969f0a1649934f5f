"""What the widget's controls do."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from napari.layers import Image
from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QFileDialog, QPushButton

import texseg
from texseg import TexsegError
from texseg.arrays import Array
from texseg.napari.layers import Subject, drawn_on, same_grid
from texseg.napari.outputs import MARK, Outputs
from texseg.napari.panel import Panel
from texseg.napari.worker import Progress

MODEL_FILES = "texseg models (*.texseg)"


class SegmentWidget(Panel):
    """Segments the chosen layer in a worker, and keeps the result so that it can be changed and inspected."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer)
        self.viewer, self.outputs = napari_viewer, Outputs(napari_viewer)
        self.model: texseg.Model | None = None
        self.last: tuple[Subject, texseg.Result] | None = None
        self._feature_maps: tuple[Subject, Any] | None = None
        self._count_moved = False
        actions: dict[QPushButton, Callable[[], None]] = {
            self.segment: self._segment,
            self.new_hints: lambda: self.hints.choose(self.outputs.hints(self.image.layer)),
            self.new_mask: lambda: self.mask.choose(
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
        self.image.currentIndexChanged.connect(self._refresh)
        self.status.busy_changed.connect(self._refresh)
        self.viewer.layers.events.inserted.connect(self._refresh)
        self.viewer.layers.events.removed.connect(self._forget)
        self.status.say("Choose an image and press Segment.")
        self._refresh()

    def _attempt(self, action: Callable[[], None], _checked: bool = False) -> None:
        try:
            action()
        except TexsegError as error:
            self.status.say(str(error))

    def _refresh(self, _cause: object = None) -> None:
        """Offer only what can be done now, and catch up with a slider that moved during a run."""
        layer, idle = self.image.layer, not self.status.busy
        for button in (self.segment, self.maps, self.new_hints, self.new_mask, self.new_contour):
            button.setEnabled(idle and layer is not None)
        self.confidence.setEnabled(idle and self.last is not None)
        self.save.setEnabled(idle and self.model is not None)
        self.load.setEnabled(idle)
        self.apply.setEnabled(idle and self.model is not None and layer is not None)
        self.slices.setVisible(layer is not None and layer.ndim > 2)
        self.channels.setVisible(layer is not None and bool(self._partners(layer)))
        self.map_name.setVisible(self._feature_maps is not None)
        if idle and self._count_moved:
            self._count_moved = False
            self._relabel()

    def _forget(self, event: Any) -> None:
        if self.last and self.last[0].layer is event.value:
            self.last = None
        if self._feature_maps and not self.outputs.has(self._feature_maps[0].layer, "feature"):
            self._feature_maps = None
        self._refresh()

    def _partners(self, layer: Image) -> list[Image]:
        """The layers that could be further channels of this one."""
        images = [
            each for each in self.viewer.layers if isinstance(each, Image) and MARK not in each.metadata
        ]
        grey = [
            each for each in images if not each.rgb and each.ndim == layer.ndim and same_grid(each, layer)
        ]
        return [each for each in grey if each is not layer] if not layer.rgb else []

    def _inputs(self) -> tuple[Subject, dict[str, Array | None]]:
        layer = self.image.layer
        others = [each for each in self._partners(layer) if each.visible and self.channels.isChecked()]
        subject = Subject.of(layer, others, self.slices.isChecked())
        drawn = {"mask": self.mask.layer, "hints": self.hints.layer}
        return subject, {name: subject.taken(drawn_on(each, layer)) for name, each in drawn.items()}

    def _segment(self) -> None:
        subject, drawn = self._inputs()
        count: Any = "auto" if self.automatic.isChecked() else self.count.value()
        start = {}
        if self.method.kind.currentText() == "chan-vese":
            start["contour"] = subject.taken(drawn_on(self.contour.layer, subject.layer))
        settings = {"features": self.features.value(), "method": self.method.value(**start), **drawn}
        self._label(
            subject,
            partial(texseg.segment, subject.image, count, scale=self.scale.value() or "auto", **settings),
        )

    def _apply(self) -> None:
        assert self.model is not None
        subject, drawn = self._inputs()
        self._label(subject, partial(self.model.apply, subject.image, **drawn))

    def _move_count(self) -> None:
        self.automatic.setChecked(False)
        self._count_moved = True
        self._refresh()

    def _relabel(self) -> None:
        if (
            self.last
            and self.last[0].layer is self.image.layer
            and self.last[1].n_classes != self.count.value()
        ):
            subject, result = self.last
            self._label(subject, partial(result.with_classes, self.count.value()))

    def _label(self, subject: Subject, make: Callable[..., texseg.Result]) -> None:
        with_confidence = self.outputs.has(subject.layer, "confidence")

        def work(progress: Progress) -> tuple[texseg.Result, list[Array], list[Array] | None]:
            result = make(progress=progress)
            # A copy, so that painting in the layer leaves the result as it was.
            labels = subject.shown(np.array(result.labels))
            return result, labels, subject.shown(result.confidence) if with_confidence else None

        def show(outcome: tuple[texseg.Result, list[Array], list[Array] | None]) -> str:
            result, labels, confidence = outcome
            self.model = result.model
            if subject.layer not in self.viewer.layers:
                return "The image was removed."
            self.last = subject, result
            self.outputs.labels(subject.layer, labels)
            if confidence:
                self.outputs.map(subject.layer, "confidence", confidence, (0, 1))
            if not self._count_moved:
                with QSignalBlocker(self.count):
                    self.count.setMaximum(max(self.count.maximum(), result.n_classes + 5))
                    self.count.setValue(result.n_classes)
                self.count_text.setNum(result.n_classes)
            return f"{_classes(result.n_classes)}. Move the slider for more or fewer."

        self.status.run(work, show)

    def _new_contour(self) -> None:
        self.contour.choose(self.outputs.outline(self.image.layer, "contour", "add_ellipse"))
        self.method.kind.setCurrentText("chan-vese")
        self.automatic.setChecked(True)

    def _show_confidence(self) -> None:
        assert self.last is not None
        subject, result = self.last

        def show(levels: list[Array]) -> str:
            self.outputs.map(subject.layer, "confidence", levels, (0, 1))
            return "Labels are in doubt where the confidence is dark."

        self.status.run(lambda _: subject.shown(result.confidence), show)

    def _find_maps(self) -> None:
        subject, drawn = self._inputs()
        options = {
            "features": self.features.value(),
            "mask": drawn["mask"],
            "scale": self.scale.value() or "auto",
        }

        def work(progress: Progress) -> tuple[tuple[str, ...], Array]:
            names, maps = texseg.feature_maps(subject.image, progress=progress, **options)
            return names, np.asarray(maps)

        def show(outcome: tuple[tuple[str, ...], Array]) -> str:
            self.map_name.clear()
            self._feature_maps = subject, outcome[1]
            self.map_name.addItems(outcome[0])
            return "Choose a feature map from the list."

        self.status.run(work, show)

    def _show_map(self, index: int) -> None:
        if index >= 0 and self._feature_maps:
            subject, maps = self._feature_maps
            levels = subject.shown(maps[index])
            low, high = np.nan_to_num(np.nanpercentile(levels[-1], [1, 99]))
            self.outputs.map(subject.layer, "feature", levels, (low, high if high > low else low + 1))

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
            self.status.say(
                f"Loaded {Path(name).name}: {_classes(self.model.n_classes)}. Press Apply to use it."
            )
            self._refresh()


def _classes(count: int) -> str:
    return "1 class" if count == 1 else f"{count} classes"
