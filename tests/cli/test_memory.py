"""The peak memory of the real process stays within --memory, with many workers."""

import subprocess
import sys

import numpy as np
import pytest
import tifffile
from cli_helpers import QUICK
from io_helpers import geotiff
from rasterio import Affine

import texseg

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")

# Not getrusage, whose peak starts from that of the process which forked it.
MEASURED = """
import atexit, re
from texseg.__main__ import run

atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
run()
"""
TEXTURES = texseg.datasets.mosaic((512, 512), 3)[0]


def peak_megabytes(line):
    done = subprocess.run([sys.executable, "-c", MEASURED, *line.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[-1]) * 1024 / 1e6


@pytest.fixture(autouse=True)
def compiled(cli):
    """Compiling kernels takes memory of its own, once for each installation."""
    np.save("warm.npy", np.stack([TEXTURES[:200, :200]] * 5))
    cli("segment warm.npy --channel-axis 0 -k 3 -o warm.tif --confidence warm.sure.tif")


def test_many_bands():
    bands = TEXTURES[..., None] * np.arange(1, 201, dtype=np.uint16)
    tifffile.imwrite("a.tif", bands, tile=(256, 256), planarconfig="contig", photometric="minisblack")
    assert peak_megabytes("fit a.tif --channel-axis 2 -k 3 -o a.texseg --workers 16 --memory 600MB") < 600


def test_the_probabilities_of_many_classes():
    tifffile.imwrite("a.tif", np.tile(TEXTURES, (7, 7)), tile=(256, 256))  # 510 MB of probabilities
    line = f"segment a.tif -k 10 -o b.tif --confidence c.npy --probabilities p.npy {QUICK}"
    assert peak_megabytes(f"{line} --memory 450MB") < 450


def test_the_report_on_a_speckled_volume():
    np.save("a.npy", np.random.default_rng(0).integers(0, 256, (200, 256, 256), np.uint8))
    line = "segment a.npy -k 3 -o b.tif --report b.html --features intensity --method kmeans"
    assert peak_megabytes(f"{line} --memory 550MB") < 550


@pytest.mark.parametrize("pattern", ["holes", "sponge"])
def test_the_polygons_of_one_region_that_is_too_intricate_to_hold(pattern):
    bright = np.random.default_rng(0).random((1, 1000, 1000)) < 0.7
    if pattern == "holes":
        bright[:] = True
        bright[:, 1::2, 1::2] = False
    across_the_antimeridian = {"crs": "EPSG:32760", "transform": Affine(10, 0, 815_000, 0, -10, 8_140_000)}
    geotiff("a.tif", bright * np.uint8(200), **across_the_antimeridian)
    assert peak_megabytes(f"segment a.tif -k 2 -o b.tif --polygons b.geojson {QUICK} --memory 450MB") < 450
