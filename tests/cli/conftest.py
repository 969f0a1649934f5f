import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
import pytest

from texseg.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    remarks: list[str]


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found = main(shlex.split(line))
        out, err = capsys.readouterr()
        assert found == status, err
        return Ran(found, out, [remark for remark in err.splitlines() if not remark.startswith("Compiling")])

    return run


@pytest.fixture
def picture(cli):
    """Saves an array, or else upright bands of these brightnesses with a little noise. Returns the bands."""

    def save(name, content=(60, 180), shape=(48, 60)):
        bands = None
        if not isinstance(content, np.ndarray):
            bands = np.broadcast_to(np.arange(shape[-1]) * len(content) // shape[-1], shape)
            content = np.take(content, bands) + np.random.default_rng(0).integers(-8, 9, shape)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".npy"):
            np.save(name, content)
        else:
            PIL.Image.fromarray(content.astype(np.uint8)).save(name)
        return None if bands is None else bands + 1

    return save
