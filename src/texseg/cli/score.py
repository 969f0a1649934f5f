"""``texseg score``."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from texseg import io, metrics
from texseg.cli import console, files
from texseg.cli.options import PATH
from texseg.cli.scored_pair import ScoredPair, read_pair
from texseg.metrics import Confusion
from texseg.metrics.outlines import boundary_f_of

_TITLES = {
    "accuracy": "accuracy",
    "mean_iou": "mean IoU",
    "dice": "Dice",
    "kappa": "kappa",
    "adjusted_rand": "adjusted Rand index",
    "boundary_f": "boundary F-score",
    "cs": "correct regions (CS)",
    "os": "over-segmented (OS)",
    "us": "under-segmented (US)",
    "gce": "global consistency error (GCE)",
    "lce": "local consistency error (LCE)",
}
_MATCHINGS = {
    "name": "Classes are compared by name.",
    "number": "Classes are compared as numbered.",
    "overlap": "Each class is matched with the label that suits it best; --as-numbered turns that off.",
}
_WIDEST_MATRIX = 20  # columns that are printed


@click.command()
@click.argument("labels", type=PATH)
@click.argument("truth", type=PATH)
@click.option(
    "--mask",
    type=PATH,
    metavar="FILE",
    help="Score only the pixels where this is not 0. By default, those that texseg gave a class.",
)
@click.option(
    "--as-numbered/--best-match",
    default=None,
    help="Compare each class with the label of its own name or number, or with its best match. "
    "By default the first, if both sides have names or the labels' numbers came from hints.",
)
@click.option(
    "--zero",
    type=click.Choice(["unlabelled", "class"]),
    help="What 0 in the truth is. By default unlabelled, unless the truth has only one other value, "
    "or a negative one.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with fractions of 1.")
@click.option(
    "--csv", type=PATH, metavar="FILE.csv", help="Write the classes' scores and the confusion matrix."
)
@click.option("--overwrite", is_flag=True, help="Replace an existing table.")
def score(
    labels: Path,
    truth: Path,
    mask: Path | None,
    as_numbered: bool | None,
    zero: str | None,
    as_json: bool,
    csv: Path | None,
    overwrite: bool,
) -> None:
    """Score labels against the truth, which may be a label image or annotations."""
    files.require_ending("--csv", csv, ".csv")
    if csv:
        io.check_output(csv, (labels, truth, mask), overwrite)
    pair = read_pair(labels, truth, mask, zero, as_numbered)
    matched = Confusion.of(pair.table, pair.labels, pair.classes, as_numbered=pair.matching != "overlap")
    scores = metrics.scores_of(pair.table, matched, boundary_f_of(pair.boundary_counts))
    if not pair.has_boundaries():
        del scores["boundary_f"]
    if pair.was_hinted and pair.is_drawn and matched.accuracy == 1:
        console.tell("Hinted pixels are always right: if these were the hints, use #holdout=train and =test")
    if pair.left_out and mask is None:
        share = f"{pair.left_out:.1%}" if pair.left_out >= 0.001 else "under 0.1%"
        console.tell(f"Warning: the labels are 0 in {share} of the truth's pixels, which are not scored")
    rows = _class_rows(matched, pair)
    columns = [None if label is None else pair.label_name(label) for label in matched.labels]
    if csv:
        io.write_statistics(csv, _table(rows, columns, matched), overwrite, (labels, truth, mask))
    if as_json:
        matrix = {"labels": columns, "counts": matched.counts.tolist()}
        details = {"left_out": pair.left_out, "matching": pair.matching, "classes": rows, "confusion": matrix}
        console.say(json.dumps(scores | details))
        return
    console.table([(_TITLES[name], _figure(name, value)) for name, value in scores.items()])
    console.say(_MATCHINGS[pair.matching])
    _show_classes(rows, with_labels=pair.matching == "overlap")
    _show_matrix(rows, columns, matched)
    if csv:
        console.wrote(csv)


def _class_rows(matched: Confusion, pair: ScoredPair) -> list[dict[str, Any]]:
    return [
        {
            "class": pair.class_name(number),
            "label": None if label is None else pair.label_name(label),
            "pixels": int(matched.counts[row].sum()),
            "precision": float(matched.precision[row]),
            "recall": float(matched.recall[row]),
            "iou": float(matched.iou[row]),
        }
        for row, (number, label) in enumerate(zip(matched.classes, matched.labels, strict=False))
    ]


def _table(rows: list[dict[str, Any]], columns: list[str | None], matched: Confusion) -> list[dict[str, Any]]:
    """A row for each class with its part of the matrix, and one for them all."""

    def cells(counts: Sequence[int]) -> dict[str, int]:
        return {f"labelled {name}": count for name, count in zip(columns, counts, strict=True) if name}

    total = {"class": "all", "pixels": int(matched.counts.sum()), "iou": matched.mean_iou}
    total |= cells(matched.counts.sum(axis=0).tolist()) | {
        "accuracy": matched.accuracy,
        "kappa": matched.kappa,
    }
    return [*(row | cells(counts) for row, counts in zip(rows, matched.counts.tolist(), strict=True)), total]


def _figure(name: str, value: float) -> str:
    return f"{value:6.3f}" if name == "kappa" else f"{value:6.1%}"


def _show_classes(rows: list[dict[str, Any]], with_labels: bool) -> None:
    lines = [["class", "label", "pixels", "precision", "recall", "IoU"]]
    for row in rows:
        shares = (f"{row[name]:.1%}" for name in ("precision", "recall", "iou"))
        lines.append([row["class"], row["label"] or "none", f"{row['pixels']:,}", *shares])
    _show_columns(lines if with_labels else [[line[0], *line[2:]] for line in lines])


def _show_matrix(rows: list[dict[str, Any]], columns: list[str | None], matched: Confusion) -> None:
    if len(columns) > _WIDEST_MATRIX:
        console.say("The confusion matrix is too wide to print: --csv and --json give it.")
        return
    console.say("Confusion matrix, in pixels: a row for each true class, and a column for each label.")
    lines = [["", *(name or "none" for name in columns)]]
    for row, counts in zip(rows, matched.counts.tolist(), strict=True):
        lines.append([row["class"], *(f"{count:,}" for count in counts)])
    _show_columns(lines)


def _show_columns(lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        console.say("  ".join(["", first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))
