"""What only a real process shows: imports, the terminal and signals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cli_helpers import QUICK, snapshot

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal")

# The command, with each tile slowed down so that a run lasts long enough to watch.
SLOWED = """
import time
from texseg.__main__ import run
from texseg.execution.job import Job

compute = Job.compute
Job.compute = lambda *arguments: time.sleep(0.2) or compute(*arguments)
run()
"""


def imported(line):
    command = [sys.executable, "-X", "importtime", "-m", "texseg", *line.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {row.rpartition("|")[2].strip() for row in log.splitlines()}


def test_help_imports_no_arrays():
    modules = imported("--help")
    assert "click" in modules and not modules & {"numpy", "numba"}


def test_segmenting_a_picture_imports_no_other_formats(picture):
    picture("in.png")
    modules = imported("segment in.png -o labels.png -k 2")
    assert "numba" in modules
    assert not modules & {"tifffile", "skimage", "dask", "rasterio", "nibabel", "pydicom", "zarr", "tqdm"}


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
def test_a_terminal_shows_the_time_left_and_a_stop_leaves_no_output(cli, picture, stop):
    import pty
    import termios

    picture("in.npy", shape=(900, 900))
    line = f"segment in.npy -o labels.tif -k 2 {QUICK} --memory 2MB --workers 2"
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen([sys.executable, "-c", SLOWED, *line.split()], stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"left" not in shown.partition(b"Labelling")[2]:
            shown += os.read(screen, 4096)
        process.send_signal(getattr(signal, stop))
    os.close(screen)
    assert process.returncode == 130
    assert not Path("labels.tif").exists()
    assert any(name.startswith(".") for name in snapshot())  # the finished tiles
    cli(line)
    assert set(snapshot()) == {"in.npy", "labels.tif", "labels.tif.overlay.png"}
