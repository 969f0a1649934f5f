"""Runs the examples in the README and the manual, each page in an empty folder and in order.

Python blocks share one namespace. In shell blocks, the lines that start with `texseg` are run. A block under
`<!-- not run: why -->` is only compiled or parsed. The files in `INPUTS` are made if the page names them.
"""

import glob
import re
import shlex
from functools import cache
from pathlib import Path

import click
import nibabel
import numpy as np
import PIL.Image
import pytest
import rasterio
import tifffile
from io_helpers import dicom_series

import texseg
from texseg import cli, datasets

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- not run: [^\n]*-->\n+)?^```(\w*)\n(.*?)^```", re.S | re.M)
SHAPE = (128, 128)


@cache
def mosaic(seed=0, colour=False):
    return datasets.mosaic(SHAPE, 3, "photos", seed=seed, colour=colour)


def save(name, pixels):
    Path(name).parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(pixels).save(name)


def strokes(name):
    from scipy import ndimage

    truth, painted = mosaic()[1], np.zeros(SHAPE, np.uint8)
    for label in (1, 2, 3):
        depth = ndimage.distance_transform_edt(np.pad(truth == label, 1))[1:-1, 1:-1]
        painted[depth > depth.max() - 3] = label
    save(name, painted)


def scan():
    """One scan as DICOM and as NIfTI, and a box within it."""
    if Path("pet").exists():
        return
    dicom_series(Path("pet"), datasets.phantom((24, 32, 32))[0].astype(np.uint16))
    image = texseg.read("pet")
    texseg.io.write_maps("pet.nii.gz", image.read()[0].astype(np.float32), ["activity"], image)
    grid = nibabel.load("pet.nii.gz")
    box = np.pad(np.ones(np.subtract(grid.shape[:3], 4), np.uint8), 2)
    nibabel.save(nibabel.Nifti1Image(box, grid.affine), "box.nii.gz")


def scene(name):
    bands = np.uint16([*np.moveaxis(mosaic(colour=True)[0], -1, 0), mosaic()[0]]) * 20 + 1
    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 5_000_000), "nodata": 0}
    with rasterio.open(name, "w", "GTiff", *SHAPE, count=4, dtype="uint16", **grid) as file:
        file.write(bands)


def micrograph(name):
    about = {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um"}}
    tifffile.imwrite(name, mosaic()[0] * np.uint16(200), **about)


INPUTS = {
    "photo.png": lambda name: save(name, mosaic(colour=True)[0]),
    "truth.png": lambda name: save(name, mosaic()[1]),
    "mask.png": lambda name: save(name, np.pad(np.full(np.subtract(SHAPE, 16), 255, np.uint8), 8)),
    "strokes.png": strokes,
    "micrograph.tif": micrograph,
    "scene.tif": scene,
    "study/": lambda name: [save(f"{name}{stem}.png", mosaic(seed)[0]) for seed, stem in enumerate("abc")],
    "new.png": lambda name: save(name, mosaic(3)[0]),
} | dict.fromkeys(("pet/", "pet.nii.gz", "box.nii.gz"), lambda name: scan())


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("texseg "):
            yield shlex.split(line, comments=True)[1:]


def parse(arguments):
    context = click.Context(cli.texseg)
    cli.texseg.get_command(context, arguments[0]).make_context(arguments[0], arguments[1:], context)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    for name, make in INPUTS.items():
        if name in text:
            make(name)
    namespace = {"__name__": "__main__"}
    for match in BLOCK.finditer(text):
        shown_only, language, block = match.groups()
        if language == "python":
            code = compile("\n" * text.count("\n", 0, match.start(3)) + block, page, "exec")
            if not shown_only:
                exec(code, namespace)
        for arguments in commands(block) if language in ("sh", "bash") else ():
            if shown_only:
                parse(arguments)
            else:
                words = [name for word in arguments for name in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
                assert cli.main(words) == 0, shlex.join(arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))
    ):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
