"""A real napari window on a virtual screen."""

import gc
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

PROBE = """
from qtpy import QtGui, QtWidgets
application = QtWidgets.QApplication([])
assert QtGui.QOpenGLContext().create(), "no OpenGL"
"""


def start_screen():
    """An Xvfb on a free display, and the variables that point Qt at it. It ends when its last client does."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with server.stdout:
        return server, {"DISPLAY": f":{server.stdout.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}


@pytest.fixture(scope="session")
def window(tmp_path_factory):
    if not find_spec("napari"):
        pytest.skip("napari is not installed: make test-gui adds it")
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    # Qt aborts where a system library is missing, so another process tries first.
    server, variables = start_screen()
    probe = subprocess.run([sys.executable, "-c", PROBE], env=os.environ | variables, capture_output=True)
    server.terminate()
    server.wait()
    if probe.returncode:
        pytest.skip(f"Qt cannot open a window with OpenGL: {probe.stderr.decode().strip()[-200:]}")
    server, variables = start_screen()
    with pytest.MonkeyPatch.context() as patch:
        settings = tmp_path_factory.mktemp("napari") / "settings.yaml"
        for name, value in (variables | {"NAPARI_CONFIG": str(settings)}).items():
            patch.setenv(name, value)
        import napari

        viewer = napari.Viewer()
        viewer.window.resize(1400, 900)
        gc.freeze()  # napari collects garbage for each layer that it drops, which is slow
        yield viewer
        viewer.close()
        gc.unfreeze()


@pytest.fixture
def viewer(window):
    window.dims.ndisplay = 2
    return window


@pytest.fixture
def widget(viewer, monkeypatch):
    """The plugin, opened from its manifest. An error in a slot or a worker fails the test."""
    from napari.utils.notifications import notification_manager

    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: errors.append(error))
    monkeypatch.setattr(notification_manager, "receive_error", lambda *error: errors.append(error))
    dock, widget = viewer.window.add_plugin_dock_widget("texseg")
    yield widget
    viewer.layers.clear()
    viewer.window.remove_dock_widget(dock)
    if errors:
        raise errors[0][1]
