"""``texseg score``."""

import json
from pathlib import Path

import click
import numpy as np

from texseg import io, metrics
from texseg.cli import console
from texseg.cli.options import PATH
from texseg.errors import reading
from texseg.io.formats import reader_of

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
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with fractions of 1.")
@click.option(
    "--zero",
    type=click.Choice(["unlabelled", "class"]),
    help="What 0 in the truth is. By default unlabelled, unless the truth has only one other value.",
)
def score(labels: Path, truth: Path, as_json: bool, zero: str | None) -> None:
    """Score labels against the truth. The numbers that name the classes do not matter."""
    with reading(labels):
        grid = None if reader_of(labels) == "npy" else io.read(labels, channel_axis=None)
    found, true = np.asarray(io.read_labels(grid or labels)), np.asarray(io.read_labels(truth, grid))
    labelled = np.count_nonzero(true)
    if zero is None and labelled < true.size:
        # Within a mask's one class, labels that are all alike would score 100%.
        zero = "class" if labelled and labelled == np.count_nonzero(true == true.max()) else "unlabelled"
        console.tell(f"The truth is 0 in {1 - labelled / true.size:.1%} of pixels; taking --zero {zero}")
    scores = metrics.score(found, true, ignore=None if zero == "class" else 0)
    if as_json:
        console.say(json.dumps(scores))
    else:
        console.table([(_TITLES[name], f"{value:6.1%}") for name, value in scores.items()])
