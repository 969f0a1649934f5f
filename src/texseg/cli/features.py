"""``texseg features``."""

from pathlib import Path

import click

import texseg
from texseg import io
from texseg.cli import console, files, options
from texseg.cli.inputs import Failures, open_inputs
from texseg.cli.options import PATH, GroupedCommand, OptionGroup, Values
from texseg.cli.settings import FEATURES, METHODS, files_in
from texseg.cli.writers import write_record
from texseg.model.recipe import Recipe


@FEATURES.group
@OptionGroup("fitting", "Features", options.SCALE, options.SEED)
@OptionGroup("guides", "Guidance", options.MASK)
@options.reading
@options.execution
@click.command(cls=GroupedCommand)
@click.argument("source", metavar="INPUT", type=PATH)
@click.option(
    "-o", "--output", required=True, type=PATH, metavar="FILE", help="A TIFF, .npy, NIfTI, NRRD or Zarr name."
)
@options.overwrite
def features(
    source: Path,
    output: Path,
    overwrite: bool,
    features: Values,
    fitting: Values,
    guides: Values,
    reading: Values,
    execution: Values,
) -> int:
    """Write an image's feature maps as the float32 channels of one file, and list their names."""
    feature = FEATURES.build(features)
    recipe = Recipe.of(feature, METHODS.default, "auto", fitting.get("scale", "auto"), fitting.get("seed", 0))
    outputs, failures = files.OutputGuard(overwrite, files_in(features)), Failures(1)
    for given in open_inputs([source], guides, reading, outputs, failures):
        io.check_format(output, given.image, maps=1)
        sidecars = [files.beside(output, files.RECORD)] if io.output_suffix(output) == ".npy" else []
        for path in (output, *sidecars):
            outputs.check(path)
        with console.progress() as progress:
            names, maps = texseg.feature_maps(
                given.image, feature, **given.guides, **fitting, **execution, progress=progress
            )
        record = {"version": texseg.__version__, "maps": list(names)}
        record |= {key: recipe.record[key] for key in ("features", "scale", "seed")}
        io.write_maps(output, maps, names, given.image, overwrite, record)
        for path in sidecars:
            write_record(record, path, overwrite)
        console.table(list(zip(map(str, range(len(names))), names, strict=True)))
        console.wrote(output, *sidecars)
    return failures.conclude()
