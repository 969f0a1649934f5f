"""How time and memory grow at ten times the usual size. This is one part of `wide.py`.

A row takes a number of pixels and a scratch folder, makes its input, and returns the call to measure.
"""

import math
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from labelled_sets import strokes
from speed_regions import particles
from timing import duration, marked, print_header, print_row, seconds, with_peak_memory

import texseg
from texseg import datasets, io
from texseg.image.classes import class_table
from texseg.measure.regions import region_table, rows_of

FACTOR = 10
MOST_GROWTH = 1.3 * FACTOR
N_CLASSES = 4


def square(pixels):
    return (math.isqrt(pixels),) * 2


def taught(pixels, _):
    image, truth = datasets.mosaic(square(pixels), N_CLASSES)
    return partial(texseg.segment, image, hints=strokes(truth, range(1, N_CLASSES + 1)))


def deep(pixels, _):
    return partial(
        texseg.segment, datasets.mosaic(square(pixels // 4), N_CLASSES)[0], N_CLASSES, features="deep"
    )


def bleaching_series(pixels, _):
    """It grows in time: a frame stays 256²."""
    frame = datasets.mosaic((256, 256), N_CLASSES)[0]
    gains = np.linspace(40, 15, max(pixels // frame.size, 2), dtype=np.float32)
    return partial(texseg.segment, texseg.Image.of(np.uint16(gains[:, None, None] * frame), "TYX"), N_CLASSES)


def darker_image(pixels, _):
    image = np.uint16(datasets.mosaic(square(pixels), N_CLASSES)[0])
    return partial(texseg.fit(40 * image, N_CLASSES).apply, 20 * image)


def regions(pixels, _):
    values, labels = particles(_whole_particles(pixels), 16)
    return lambda: list(rows_of(region_table(texseg.as_image(values), labels, class_table(3))))


def polygons(pixels, folder):
    values, labels = particles(_whole_particles(pixels), 16)
    options = {"n_classes": 3, "record": {}, "overwrite": True}
    return partial(io.write_labels, folder / "regions.geojson", labels, texseg.as_image(values), **options)


def _whole_particles(pixels):
    return tuple(side // 16 * 16 for side in square(pixels))


def stack(pixels, folder):
    """It grows in depth: a slice stays 128²."""
    for number, plane in enumerate(datasets.mosaic((max(pixels // 128**2, 8), 128, 128), N_CLASSES)[0]):
        PIL.Image.fromarray(plane).save(folder / f"slice{number}.png")
    return lambda: texseg.segment(texseg.read(folder, stack=True), N_CLASSES)


ROWS = {
    "Strokes": taught,
    "`deep`, on a quarter of the pixels": deep,
    "Exposure of a bleaching series": bleaching_series,
    "Exposure in `apply`": darker_image,
    "Regions": regions,
    "Polygons": polygons,
    "`--stack`": stack,
}


def measured(row, pixels):
    """The seconds that a row's call takes, and the bytes that it adds to the peak."""
    with tempfile.TemporaryDirectory() as folder:
        call = row(pixels, Path(folder))
        return with_peak_memory(partial(seconds, call))


def print_table(pixels):
    print_header(["", f"{pixels:,} pixels", f"{FACTOR} times as many", "Growth in time", "Growth in memory"])
    for name, row in ROWS.items():
        try:
            measured(row, pixels // 2)  # compiles the kernels, on another image: the network remembers one
        except texseg.TexsegError as error:  # the network's weights may be missing
            print_row([name, "", "", f"skipped: {error}", ""])
            continue
        usual, large = measured(row, pixels), measured(row, FACTOR * pixels)
        cells = [
            duration(time) + (f", {peak / 1e6:,.0f} MB" if peak else "") for time, peak in (usual, large)
        ]
        growths = [after / before if before else None for before, after in zip(usual, large, strict=True)]
        print_row([name, *cells, *(marked(f"{g:.1f}x", g <= MOST_GROWTH) if g else "" for g in growths)])
