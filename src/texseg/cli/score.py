"""``texseg score``."""

import json
from pathlib import Path

import click
import numpy as np

from texseg import io, metrics
from texseg.base.errors import reading
from texseg.cli import console
from texseg.cli.options import PATH
from texseg.io.formats import NPY, format_of

_TITLES = {
    "accuracy": "accuracy",
    "mean_iou": "mean IoU",
    "dice": "Dice",
    "adjusted_rand": "adjusted Rand index",
    "boundary_f": "boundary F-score",
    "cs": "correct regions (CS)",
    "os": "over-segmented (OS)",
    "us": "under-segmented (US)",
    "gce": "global consistency error (GCE)",
    "lce": "local consistency error (LCE)",
}


@click.command()
@click.argument("labels", type=PATH)
@click.argument("truth", type=PATH)
@click.option("--mask", type=PATH, metavar="FILE", help="Score only the pixels where this is not 0.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with fractions of 1.")
@click.option(
    "--zero",
    type=click.Choice(["unlabelled", "class"]),
    help="What 0 in the truth is. By default unlabelled, unless the truth has only one other value.",
)
def score(labels: Path, truth: Path, mask: Path | None, as_json: bool, zero: str | None) -> None:
    """Score labels against the truth. The numbers that name the classes do not matter."""
    with reading(labels):
        grid = None if format_of(labels) is NPY else io.read(labels, channel_axis=None)
    found, true = np.asarray(io.read_labels(grid or labels)), np.asarray(io.read_labels(truth, grid))
    labelled = np.count_nonzero(true)
    if zero is None and labelled < true.size:
        # Within a mask's one class, labels that are all alike would score 100%.
        zero = "class" if labelled and labelled == np.count_nonzero(true == true.max()) else "unlabelled"
        console.tell(f"The truth is 0 in {1 - labelled / true.size:.1%} of pixels; taking --zero {zero}")
    ignore = None if zero == "class" else 0
    if mask is not None:
        ignore = -1 if ignore is None else ignore
        true = np.where(np.asarray(io.read_mask(mask, grid)), true.astype(np.int64), ignore)
    scores = metrics.score(found, true, ignore=ignore)
    if mask is None and ((found == 0) & (true != ignore)).any():
        console.tell("The labels' 0 is scored as a class. If it means masked, give the same --mask here")
    if as_json:
        console.say(json.dumps(scores))
    else:
        console.table([(_TITLES[name], f"{value:6.1%}") for name, value in scores.items()])
