"""The widget's parts: lists of layers, and forms made from settings classes."""

import ast
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from napari import Viewer
from napari.layers import Layer
from qtpy.QtCore import QSignalBlocker, Signal
from qtpy.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from texseg import TexsegError
from texseg.napari.result_layers import MARK


class LayerChoice(QComboBox):
    """A live list of the viewer's input layers of some ``kinds``. A required choice goes to the newest."""

    changed = Signal()

    def __init__(self, viewer: Viewer, kinds: tuple[type[Layer], ...], optional: bool = False) -> None:
        super().__init__()
        self._viewer, self._kinds, self._optional = viewer, kinds, optional
        self._layers: list[Layer | None] = []
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(10)
        for event in (viewer.layers.events.inserted, viewer.layers.events.removed):
            event.connect(self._refresh)
        self._refresh()
        self.currentIndexChanged.connect(self.changed)

    @property
    def layer(self) -> Any:
        return self._layers[self.currentIndex()] if self.currentIndex() >= 0 else None

    @property
    def layers(self) -> list[Any]:
        return [
            each
            for each in self._viewer.layers
            if isinstance(each, self._kinds) and MARK not in each.metadata
        ]

    def choose(self, layer: Layer | None) -> None:
        self.setCurrentIndex(self._layers.index(layer) if layer in self._layers else 0)

    def _refresh(self, _event: object = None) -> None:
        chosen, layers = self.layer, self.layers
        new = [layer for layer in layers if layer not in self._layers]
        for layer in new:
            layer.events.name.connect(self._refresh)
        with QSignalBlocker(self):
            self.clear()
            self._layers = [None, *layers] if self._optional else [*layers]
            self.addItems(["none" if layer is None else layer.name for layer in self._layers])
            self.choose(new[-1] if new and not self._optional else chosen)
        if self.layer is not chosen:
            self.changed.emit()


class SettingsForm(QWidget):
    """A choice of features or of method, with a row for each of its settings."""

    def __init__(self, title: str, kinds: Mapping[str, type], default: str) -> None:
        super().__init__()
        self._kinds, self.kind = kinds, QComboBox()
        self.editors: dict[str, QLineEdit | QCheckBox] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 6)
        self._form.addRow(f"<b>{title}</b>", self.kind)
        self.kind.addItems(list(kinds))
        self.kind.setCurrentText(default)
        self.kind.currentTextChanged.connect(self._rebuild)
        self._rebuild(default)

    def value(self) -> Any:
        """The settings object. An empty row keeps its default."""
        kind = self.kind.currentText()
        entered = {name: _entered(editor) for name, editor in self.editors.items()}
        given = {name: value for name, value in entered.items() if value != ""}
        try:
            return self._kinds[kind](**given)
        except TexsegError:
            raise
        except (TypeError, ValueError) as error:
            raise TexsegError(f"a setting of {kind} is of the wrong kind: {error}") from error

    def _rebuild(self, kind: str) -> None:
        while self._form.rowCount() > 1:
            self._form.removeRow(1)
        self.editors = {}
        for setting in fields(self._kinds[kind]):
            if setting.name in ("centres", "contour"):  # arrays, which cannot be typed in
                continue
            editor: QLineEdit | QCheckBox
            if isinstance(setting.default, bool):
                editor = QCheckBox()
                editor.setChecked(setting.default)
            else:
                editor = QLineEdit()
                editor.setPlaceholderText(
                    "auto" if setting.default is None else str(setting.default).strip("()")
                )
            editor.setToolTip(setting.metadata["help"])
            self._form.addRow(setting.name.replace("_", " "), editor)
            self.editors[setting.name] = editor


def _entered(editor: QLineEdit | QCheckBox) -> Any:
    if isinstance(editor, QCheckBox):
        return editor.isChecked()
    text = editor.text().strip()
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):  # a word, such as a wavelet's name
        return "" if text == editor.placeholderText() else text
