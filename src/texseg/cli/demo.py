"""``texseg demo``."""

from pathlib import Path

import click

import texseg
from texseg import datasets, metrics
from texseg.cli import console, files, options
from texseg.cli.options import PATH, GroupedCommand, Values
from texseg.cli.settings import FEATURES, METHODS, files_in
from texseg.cli.summaries import show_sizes
from texseg.cli.writers import write_bytes, write_overlay
from texseg.measure.overlay import png
from texseg.measure.sizes import class_sizes

_SHAPE, _N_CLASSES = (512, 512), 3


@FEATURES.group
@METHODS.group
@click.command(cls=GroupedCommand)
@click.option(
    "-o", "--output", "folder", type=PATH, default="texseg-demo", show_default=True, metavar="FOLDER"
)
@options.overwrite
def demo(folder: Path, overwrite: bool, features: Values, method: Values) -> None:
    """Segment a mosaic of photographs of brick, grass and gravel, and score the result."""
    if "contour" in method:
        raise click.UsageError("--contour needs 2 classes, and the mosaic has 3")
    feature, clustering = FEATURES.build(features), METHODS.build(method)
    paths = [folder / f"{name}.png" for name in ("mosaic", "truth", "labels", "overlay")]
    outputs = files.OutputGuard(overwrite, files_in(features, method))
    for path in paths:
        outputs.check(path)
    mosaic_file, truth_file, labels_file, overlay_file = paths

    mosaic, truth = datasets.mosaic(_SHAPE, _N_CLASSES, "photos")
    with console.progress() as progress:
        result = texseg.segment(mosaic, _N_CLASSES, features=feature, method=clustering, progress=progress)
    write_bytes(mosaic_file, png(mosaic), overwrite)
    write_bytes(truth_file, png(truth), overwrite)
    result.save(labels_file, overwrite)
    write_overlay(result, overlay_file, overwrite)

    show_sizes(mosaic_file, class_sizes(result.image, result.labels, result.model.classes))
    console.say(f"Accuracy: {metrics.accuracy(result.labels, truth):.1%}")
    console.say(f"The picture is {overlay_file}")
