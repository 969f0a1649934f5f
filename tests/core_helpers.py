"""Shared by the tests that every feature and method must pass."""

import itertools
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from scipy import ndimage

from texseg import api, datasets, features, methods
from texseg.base import boxes
from texseg.execution.tiling import Tiling

DEFAULT = (api.DEFAULT_FEATURES, api.DEFAULT_METHOD)
PAIRS = list(itertools.product(features.BY_NAME, methods.BY_NAME))
CHEAP = {"features": "intensity", "method": "kmeans"}


def _cover():
    """The default pair, and a few more in which every other feature and method appears."""
    rest = [[name for name in part.BY_NAME if name not in DEFAULT] for part in (features, methods)]
    count = max(map(len, rest))
    return [DEFAULT, *itertools.islice(zip(*map(itertools.cycle, rest), strict=True), count)]


COVER = _cover()


def _each(pairs):
    options = [pytest.param({"features": f, "method": m}, id=f"{f}+{m}") for f, m in pairs]
    return pytest.mark.parametrize("pair", options)


every_pair, every_part = _each(PAIRS), _each(COVER)


def scene(truth, seed=0, spacing=None):
    """A uint8 image whose classes differ in brightness and in texture, so that any feature can tell them."""
    spacing = np.broadcast_to(spacing or 1, truth.ndim)
    y, x = (at * step for at, step in zip(np.indices(truth.shape)[-2:], spacing[-2:], strict=True))
    waves = [np.sin(2 * np.pi * phase) for phase in (x / 4.3, y / 6.1, (x + y) / 7.4, (x - y) / 5.7)]
    noise = np.random.default_rng(seed).normal(0, 2, truth.shape)
    return (20 + 44.0 * truth + 14 * np.choose(truth - 1, waves) + noise).round().astype(np.uint8)


def stripes(shape, n_classes=2, seed=0):
    truth = datasets.regions(shape, n_classes, "stripes")
    return scene(truth, seed), truth


def interior(truth, margin=12):
    """The pixels well away from any boundary between classes."""
    side = 2 * margin + 1
    return ndimage.maximum_filter(truth, side) == ndimage.minimum_filter(truth, side)


def agreement(labels, other):
    return np.mean(np.asarray(labels) == np.asarray(other))


@contextmanager
def tiled(count=3):
    """Cut every image into ``count`` tiles along each of its last two axes, and in two along any other."""
    plans = []

    def plan(shape, needs, memory):
        counts = (2, count, count)[-len(shape) :]
        sides = map(boxes.round_up, np.divide(shape, counts), needs.alignment)
        plans.append(Tiling(shape, tuple(sides), needs))
        return plans[-1]

    with mock.patch("texseg.execution.job.plan", plan):
        yield plans


def python(code, *arguments, **environment):
    """Start a fresh interpreter, which can import these helpers."""
    paths = [environment.pop("PYTHONPATH", None), str(Path(__file__).parent)]
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env=os.environ | environment | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        stdout=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    with process:
        try:
            output = process.communicate(timeout=300)[0]
        finally:
            process.kill()
    assert process.returncode == 0
    return output.strip()


def blurred_scan(uptake, unevenness=5):
    rng = np.random.default_rng(0)
    patchy = np.exp(unevenness * ndimage.gaussian_filter(rng.normal(size=uptake.shape), 1.5))
    return ndimage.gaussian_filter((1 + 3 * uptake) * patchy + rng.normal(0, 0.5, uptake.shape), 1.2)
