"""Driving the napari plugin by its controls."""

import time


def wait(condition):
    from qtpy.QtWidgets import QApplication

    deadline = time.monotonic() + 120  # the first run may compile kernels
    QApplication.processEvents()  # which is when the plugin learns of a stroke
    while not condition():
        assert time.monotonic() < deadline
        QApplication.processEvents()
        time.sleep(0.002)


def click(button):
    from qtpy.QtCore import Qt
    from qtpy.QtTest import QTest

    assert button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def settled(widget):
    wait(lambda: not widget.status.busy)
    return widget.status.message.text()


def press(widget, button):
    click(button)
    return settled(widget)


def segment(widget, n_classes, plain=False):
    """``plain`` picks the quickest pair, for tests that are about something else."""
    if plain:
        widget.features.kind.setCurrentText("intensity")
        widget.method.kind.setCurrentText("kmeans")
    widget.count.setValue(n_classes)
    widget.automatic.setChecked(False)
    settled(widget)
    return press(widget, widget.segment)
