"""Large images from file to file: peak memory, accuracy, time, threads and Ctrl-C (Linux only).

    python benchmarks/scale.py                  # a 16,384² mosaic and a 512³ volume
    python benchmarks/scale.py --side 4096 mosaic

Each run has a fresh process, whose peak resident memory is reported whole. Times leave out its start-up.
"""

import argparse
import math
import multiprocessing
import os
import re
import signal
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from timing import duration, marked, print_header, print_row

import texseg
from texseg import datasets, metrics
from texseg.base.boxes import blocks
from texseg.datasets.textures import procedural

COMMON_CLASSES = 4
RARE_CLASS, RARE_SHARE = COMMON_CLASSES + 1, 0.01
SCORED_PIXELS = 2**24


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    labelling_seconds: float = 0.0


def make(shape, block_side, path):
    """Write a mosaic as a tiled, compressed TIFF, and return its truth.

    The textures share one mean and contrast. Every block has the same region sizes, so that one block is a
    fair crop. The rare class is a single disc or ball, away from the first block.
    """
    rng, ndim = np.random.default_rng(0), len(shape)
    layout = datasets.regions((block_side,) * ndim, COMMON_CLASSES, "scattered" if ndim == 2 else "curved")
    period = (1000 if ndim == 2 else 96,) * ndim
    textures = [procedural(index, period, 0.1, rng) for index in range(RARE_CLASS)]
    radius = (RARE_SHARE * math.prod(shape) / (math.pi if ndim == 2 else 4 * math.pi / 3)) ** (1 / ndim)
    image, truth = np.empty((2, *shape), np.uint8)
    for box in blocks(shape, layout.shape):
        grid = np.ogrid[box]
        names = np.r_[0, 1 + rng.permutation(COMMON_CLASSES)].astype(np.uint8)
        turned = np.flip(layout, tuple(axis for axis in range(ndim) if box[axis].start // block_side % 2))
        labels = names[turned[tuple(slice(span.stop - span.start) for span in box)]]
        labels[sum((at - 0.68 * n) ** 2 for at, n in zip(grid, shape, strict=True)) < radius**2] = RARE_CLASS
        wrapped = tuple(at % n for at, n in zip(grid, period, strict=True))
        truth[box], image[box] = labels, np.choose(labels - 1, [texture[wrapped] for texture in textures])
    write(path, image)
    return truth


def write(path, image):
    axes = {"axes": "ZYX"[-image.ndim :]}
    tifffile.imwrite(
        path, image, tile=(256, 256), compression="zlib", compressionargs={"level": 1}, metadata=axes
    )


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def in_fresh_process(function, *arguments, **options):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()


def warmed_up(source, n_classes, **options):
    """The run, as a call, with its kernels loaded."""
    ndim = texseg.read(source).ndim
    texseg.segment(datasets.mosaic((128 if ndim == 2 else 32,) * ndim)[0], 3, **options)
    return partial(texseg.segment, source, n_classes, out=labels_of(source), overwrite=True, **options)


def segment(source, n_classes, **options):
    call, moments = warmed_up(source, n_classes, **options), []
    start = time.perf_counter()
    call(progress=lambda stage, *_: stage == "labelling" and moments.append(time.perf_counter()))
    return Run(time.perf_counter() - start, peak_bytes(), moments[-1] - moments[0])


def longest_stop(source, n_classes, delays, **options):
    """The longest time from Ctrl-C to the end of the call, when it comes after each of these delays."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    call, waits = warmed_up(source, n_classes, **options), []
    for seed, delay in enumerate(delays):  # another seed, so that no run resumes the last
        timer, due = (
            threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)),
            time.perf_counter() + delay,
        )
        try:
            timer.start()
            call(seed=seed)
            timer.cancel()
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - due)
    return max(waits)


def segment_with_baseline(source, n_classes):
    from baseline import baseline

    start = time.perf_counter()
    write(labels_of(source), baseline(tifffile.imread(source), n_classes).astype(np.uint8))
    return Run(time.perf_counter() - start, peak_bytes())


def labels_of(source):
    return source.with_name(f"{source.stem}-labels.tif")


def scores(source, truth):
    """Accuracy, and the IoU of the rare class with the label that covers most of it, in percent."""
    step = math.ceil((truth.size / SCORED_PIXELS) ** (1 / truth.ndim))
    labels, truth = (
        a[(slice(None, None, step),) * a.ndim] for a in (tifffile.imread(labels_of(source)), truth)
    )
    rare = truth == RARE_CLASS
    found = labels == np.bincount(labels[rare], minlength=1).argmax()
    return 100 * metrics.accuracy(labels, truth), 100 * (rare & found).sum() / max((rare | found).sum(), 1)


def row(measure, figure, target="", met=True):
    print_row((measure, figure, marked(target, met)))


def measure_large(name, source, truth, options):
    """Print what the mosaic and the volume share, and return the run and its accuracy."""
    run = in_fresh_process(segment, source, RARE_CLASS, **options)
    accuracy, rare = scores(source, truth)
    row(f"{name}: time", duration(run.seconds))
    row(f"{name}: peak memory", f"{run.peak_bytes / 1e6:,.0f} MB", "under 2 GB", run.peak_bytes < 2e9)
    row(f"{name}: accuracy", f"{accuracy:.2f}%")
    row(f"{name}: IoU of a class that covers 1%", f"{rare:.1f}%", "over 50%", rare > 50)
    return run, accuracy


def mosaic(folder, sizes, options):
    side, medium, crop = sizes.side, sizes.side // 4, sizes.side // 8
    truth = make((side, side), crop, folder / "large.tif")
    write(folder / "crop.tif", tifffile.imread(folder / "large.tif")[:crop, :crop])
    in_fresh_process(segment, folder / "crop.tif", COMMON_CLASSES, **options)
    alone = scores(folder / "crop.tif", truth[:crop, :crop])[0]
    run, accuracy = measure_large(f"{side:,}²", folder / "large.tif", truth, options)
    row(f"{crop:,}² crop alone: accuracy", f"{alone:.2f}%", "at most 1 point more", alone - accuracy <= 1)
    rate = truth.size / run.labelling_seconds / 1e6
    row(f"{side:,}²: labelling", f"{rate:.1f} megapixels a second", "5", rate >= 5)

    make((medium, medium), crop, folder / "medium.tif")
    smaller = in_fresh_process(segment, folder / "medium.tif", RARE_CLASS, **options)
    growth = run.seconds / side**2 / (smaller.seconds / medium**2)
    row(f"Time a pixel, {side:,}² over {medium:,}²", f"{growth:.2f}x", "at most 1.2x", growth <= 1.2)


def peers(folder, sizes, options):
    side, source = sizes.side // 4, folder / "medium.tif"
    truth = make((side, side), side // 2, source)
    ours, our_accuracy = in_fresh_process(segment, source, RARE_CLASS, **options), scores(source, truth)[0]
    theirs, accuracy = in_fresh_process(segment_with_baseline, source, RARE_CLASS), scores(source, truth)[0]
    speed, size = theirs.seconds / ours.seconds, ours.peak_bytes / theirs.peak_bytes
    name = f"{side:,}², texseg / baseline"
    row(
        f"{name}: time",
        f"{duration(ours.seconds)} / {duration(theirs.seconds)}, {speed:.1f}x",
        "3x",
        speed >= 3,
    )
    peaks = f"{ours.peak_bytes / 1e6:,.0f} / {theirs.peak_bytes / 1e6:,.0f} MB"
    row(f"{name}: peak memory", peaks, "a quarter", size <= 0.25)
    row(f"{name}: accuracy", f"{our_accuracy:.2f} / {accuracy:.2f}%")


def threads(folder, sizes, options):
    side, source = sizes.side // 4, folder / "medium.tif"
    make((side, side), side // 2, source)
    one, two = (in_fresh_process(segment, source, RARE_CLASS, workers=n, **options).seconds for n in (1, 2))
    figure = f"{duration(one)} / {duration(two)}, {one / two:.2f}x"
    row(f"{side:,}²: one thread / two", figure, "1.7x", one / two >= 1.7)
    wait = in_fresh_process(longest_stop, source, RARE_CLASS, two * np.array([0.1, 0.3, 0.6]), **options)
    row(f"{side:,}²: longest wait after Ctrl-C", duration(wait), "2 s", wait <= 2)


def volume(folder, sizes, options):
    side, source = sizes.volume_side, folder / "volume.tif"
    measure_large(f"{side}³", source, make((side,) * 3, side // 2, source), options)


PARTS = {part.__name__: part for part in (mosaic, peers, threads, volume)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--side", type=int, default=16384, help="of the mosaic; the others are 1/4 and 1/8")
    parser.add_argument("--volume-side", type=int, default=512)
    for name in ("features", "method", "memory"):
        parser.add_argument(f"--{name}", help="as for texseg segment")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part named {', '.join(sorted(unknown))}")
    options = {name: value for name in ("features", "method", "memory") if (value := getattr(given, name))}
    print_header(("Measure", "Result", "Target"))
    for name in given.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder), given, options)


if __name__ == "__main__":
    main()
