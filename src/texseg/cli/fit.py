"""``texseg fit``."""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

import texseg
from texseg.base.wording import counted
from texseg.cli import console, files, options
from texseg.cli.inputs import Failures, open_inputs
from texseg.cli.options import PATH, GroupedCommand, OptionGroup, Values
from texseg.cli.settings import FEATURES, METHODS, files_in, on_the_grid, recipe_of
from texseg.cli.summaries import chosen_detail, show_detail


@OptionGroup("fitting", "Classes", *options.fitting.options, options.CHECK_UNITS)
@options.guides
@options.limits
@options.reading
@OptionGroup("execution", "Resources", options.WORKERS, options.MEMORY)
@FEATURES.group
@METHODS.group
@click.command(cls=GroupedCommand, epilog=options.NAMES)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, metavar="MODEL", help="Such as study.texseg.")
@options.overwrite
def fit(
    inputs: tuple[Path, ...],
    output: Path,
    overwrite: bool,
    fitting: Values,
    guides: Values,
    limits: Values,
    reading: Values,
    execution: Values,
    features: Values,
    method: Values,
) -> int:
    """Learn one set of classes from many images, and save it for texseg apply.

    An input is an image file, a DICOM folder, a Zarr store or a folder of images.
    """
    recipe = recipe_of(fitting, features, method)
    sources, reading = files.find_inputs(inputs, guides, reading, prefer_series=True)
    files.refuse_image_name(output)
    if files.is_pattern(method.get("contour", "")):
        raise click.UsageError("--contour takes one file for the whole study")
    outputs, failures = files.OutputGuard(overwrite, files_in(features, method)), Failures(len(sources))
    opened = open_inputs(sources, guides | on_the_grid(method), reading, outputs, failures)
    if not opened:
        return failures.conclude()
    outputs.check(output)
    if "contour" in method:
        recipe["method"] = replace(recipe["method"], contour=np.asarray(opened[0].guides["contour"]))
    each: Values = {kind: [given.guides.get(kind) for given in opened] for kind in guides}
    with console.progress() as progress:
        model = texseg.fit(
            [given.image for given in opened], **recipe, **each, **limits, **execution, progress=progress
        )
    model.save(output, overwrite)
    console.say(f"{counted(model.n_classes, 'class')} in {counted(len(opened), 'image')}")
    if inks := model.record.get("inks"):
        console.table(
            [(entry.name, f"painted {ink}") for entry, ink in zip(model.classes, inks, strict=False)]
        )
    elif model.names:
        console.table([(str(entry.number), entry.name) for entry in model.classes])
    show_detail(chosen_detail(model.record))
    console.wrote(output)
    return failures.conclude()
