"""Runs one piece of work at a time away from the window's thread, and shows how far it has got."""

import threading
from collections.abc import Callable
from typing import Any

from napari.qt import get_qapp
from napari.qt.threading import create_worker
from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QPushButton, QWidget

from texseg import Cancelled, TexsegError, TexsegWarning

Progress = Callable[[str, int, int], None]
Work = Callable[[Progress], Any]


class Status(QWidget):
    """A progress bar, a Cancel button and a line of text."""

    busy_changed = Signal()
    _progressed = Signal(str, int, int)

    def __init__(self) -> None:
        super().__init__()
        self.bar, self.cancel, self.message = QProgressBar(), QPushButton("Cancel"), QLabel()
        self.message.setWordWrap(True)
        self.message.setTextFormat(Qt.TextFormat.PlainText)  # it may quote a layer's name
        # The controls below stay still while runs come and go.
        self.message.setMinimumHeight(2 * self.message.fontMetrics().lineSpacing() + 4)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget, stretch in ((self.message, 1), (self.bar, 1), (self.cancel, 0)):
            layout.addWidget(widget, stretch)
        self.stop = threading.Event()
        self._warnings: list[str] = []
        self._then: Callable[[Any], str] = str
        self.cancel.clicked.connect(self.stop.set)
        self.destroyed.connect(self.stop.set)
        get_qapp().aboutToQuit.connect(self.stop.set)  # or Qt would wait for the run to end
        self._progressed.connect(self._show_progress)
        self._set_busy(False)

    def run(self, work: Work, then: Callable[[Any], str]) -> None:
        """Call ``work(progress)`` in a worker, then ``then(outcome)`` here, and show what that returns."""
        self.stop.clear()
        self._warnings, self._then = [], then
        self._show_progress("starting", 0, 0)
        self._set_busy(True)
        connections = {
            "returned": self._returned,
            "warned": self._warned,
            "errored": self._errored,
            "finished": self._finished,
        }
        create_worker(self._attempt, work, _connect=connections)

    def say(self, text: str) -> None:
        self.message.setText(text[:1].upper() + text[1:])

    def _attempt(self, work: Work) -> Any:
        """Refusals are returned as text. Any other error is a fault, which napari reports."""
        try:
            return [work(self._progress)]
        except Cancelled:
            return "Cancelled."
        except (TexsegError, MemoryError) as error:
            return str(error) or "There is not enough memory."

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self.stop.is_set():
            raise Cancelled
        self._progressed.emit(stage, done, total)

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        self.bar.setRange(0, total if total > 1 else 0)
        self.bar.setValue(done)
        self.say(f"{stage}…")

    def _warned(self, details: tuple[Any, ...]) -> None:
        if isinstance(details[0], TexsegWarning):
            self._warnings.append(f"Note: {details[0]}.")

    def _returned(self, outcome: list[Any] | str) -> None:
        if self.stop.is_set():
            self.say("Cancelled.")
        else:
            self.say(
                outcome if isinstance(outcome, str) else " ".join([self._then(*outcome), *self._warnings])
            )

    def _errored(self, error: Exception) -> None:
        self.say(f"Failed: {error}")

    def _finished(self) -> None:
        self._set_busy(False)

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self.bar.setVisible(busy)
        self.cancel.setVisible(busy)
        self.busy_changed.emit()
