"""Runs one piece of work at a time away from the window's thread, and shows how far it has got."""

import threading
from collections.abc import Callable
from typing import Any

from napari.qt import get_qapp
from napari.qt.threading import create_worker
from qtpy.QtCore import Qt, QTimer, Signal
from qtpy.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QPushButton, QWidget

from texseg import Cancelled, TexsegError, TexsegWarning

Progress = Callable[[str, int, int], None]
Work = Callable[[Progress], Any]
_UNSEEN_MILLISECONDS = 500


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
        self._unasked, self._if_stopped, self._said_before = False, "", ""
        self._latest_progress = ("", 0, 0)
        self._patience = QTimer(self)
        self._patience.setSingleShot(True)
        self._patience.timeout.connect(lambda: self._set_busy(True, seen=True))
        self.cancel.clicked.connect(self.stop.set)
        self.destroyed.connect(self.stop.set)
        get_qapp().aboutToQuit.connect(self.stop.set)  # or Qt would wait for the run to end
        self._progressed.connect(self._show_progress)
        self._set_busy(False, seen=False)

    def run(self, work: Work, then: Callable[[Any], str], unasked: bool = False) -> None:
        """Call ``work(progress)`` in a worker, then ``then(outcome)`` here, and show what that returns.

        Work that starts ``unasked`` repeats often, so only its first warning is shown, and none pops up.
        Nor is its progress drawn at first: that would flicker, and take a core from the work.
        """
        self.stop.clear()
        self._warnings, self._then, self._unasked = [], then, unasked
        self._if_stopped, self._said_before = "Cancelled.", self.message.text()
        self._latest_progress = ("starting", 0, 0)
        self._set_busy(True, seen=not unasked)
        if unasked:
            self._patience.start(_UNSEEN_MILLISECONDS)
        connections = {
            "returned": self._returned,
            "warned": self._warned,
            "errored": self._errored,
            "finished": self._finished,
        }
        worker = create_worker(self._attempt, work, _connect=connections, _start_thread=False)
        if unasked:  # napari's workers may also pass each warning on to its notifications
            worker.warned.disconnect()
            worker.warned.connect(self._warned)
        worker.start()

    def abandon(self) -> None:
        """Stop the work as if it had never begun."""
        self._if_stopped = self._said_before
        self.stop.set()

    def say(self, text: str) -> None:
        self.message.setText(text[:1].upper() + text[1:])

    def _attempt(self, work: Work) -> Any:
        """Refusals are returned as text. Any other error is a fault, which napari reports."""
        try:
            return [work(self._progress)]
        except Cancelled:
            return "Cancelled."
        except (TexsegError, MemoryError, OSError) as error:
            return str(error) or "There is not enough memory."

    def _progress(self, stage: str, done: int, total: int) -> None:
        if self.stop.is_set():
            raise Cancelled
        self._progressed.emit(stage, done, total)

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        self._latest_progress = stage, done, total
        if not self.looks_busy:
            return
        self.bar.setRange(0, total if total > 1 else 0)
        self.bar.setValue(done)
        self.say(f"{stage}…")

    def _warned(self, details: tuple[Any, ...]) -> None:
        if isinstance(details[0], TexsegWarning) and not (self._unasked and self._warnings):
            self._warnings.append(f"Note: {details[0]}.")

    def _returned(self, outcome: list[Any] | str) -> None:
        self._patience.stop()
        if self.stop.is_set():
            self.say(self._if_stopped)
        else:
            self.say(
                outcome if isinstance(outcome, str) else "\n".join([self._then(*outcome), *self._warnings])
            )

    def _errored(self, error: Exception) -> None:
        self._patience.stop()
        self.say(f"Failed: {error}")

    def _finished(self) -> None:
        self._patience.stop()
        self._set_busy(False, seen=False)

    def _set_busy(self, busy: bool, seen: bool) -> None:
        self.busy, self.looks_busy = busy, seen
        self._show_progress(*self._latest_progress)
        self.bar.setVisible(seen)
        self.cancel.setVisible(seen)
        self.busy_changed.emit()
