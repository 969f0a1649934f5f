"""``texseg compare``."""

from pathlib import Path

import click

from texseg import report
from texseg.cli import console, files, options
from texseg.cli.inputs import Failures, open_inputs
from texseg.cli.options import PATH, Command, Section, Values, option

_TRUTH = option("--truth", metavar="FILE", help="The true classes, to score each run against.")


@Section("fitting", "Classes", options.N_CLASSES, options.SEED)
@Section("guides", "Guidance", _TRUTH, options.MASK)
@options.reading
@Section("execution", "Resources", options.WORKERS)
@click.command(cls=Command)
@click.argument("source", metavar="INPUT", type=PATH)
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE.html", help="The page to write.")
@options.overwrite
@click.pass_obj
def compare(
    command: list[str],
    source: Path,
    output: Path,
    overwrite: bool,
    fitting: Values,
    guides: Values,
    reading: Values,
    execution: Values,
) -> int:
    """Carry out both papers' experiments on an image, beside the default method, as one HTML page."""
    files.require_ending("-o", output, ".html", ".htm")
    outputs, failures = files.Outputs(overwrite), Failures(1)
    for given in open_inputs([source], guides, reading, outputs, failures):
        outputs.check(output)
        with console.progress() as progress:
            settings = given.guides | fitting | execution
            report.write_comparison(
                given.image, output, overwrite=overwrite, progress=progress, command=command, **settings
            )
        console.wrote(output)
    return failures.conclude()
