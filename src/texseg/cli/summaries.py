"""What is printed of a result: its classes' sizes, the reading that was chosen, and a study's shares."""

from collections.abc import Sequence
from typing import Any

from texseg.base.sizes import format_size
from texseg.base.wording import counted
from texseg.cli import console
from texseg.cli.options import Values
from texseg.measure.sizes import ClassSize


def chosen_detail(record: Values) -> str | None:
    has_a_choice = record["detail"] == "auto" and record["features"]["name"] == "texture"
    return record.get("detail_found") if has_a_choice else None


def show_detail(detail: str | None, how: str = "add") -> None:
    """One line on the reading that was chosen, and how to get the other."""
    meanings = {"fine": "phases to the pixel", "coarse": "regions of one texture"}
    if detail:
        other = "coarse" if detail == "fine" else "fine"
        console.say(f"Detail: {detail} ({meanings[detail]}). For {meanings[other]}, {how} --detail {other}")


def show_sizes(name: object, sizes: Sequence[ClassSize], inks: Sequence[str] = ()) -> None:
    console.say(f"{name}: {counted(len(sizes), 'class')}")
    painted = [f"  painted {ink}" for ink in inks] + [""] * len(sizes)
    largest = max(size.extent for size in sizes)
    extents = [f"  {format_size(size.extent, size.unit, largest)}" if size.unit else "" for size in sizes]
    width = max(map(len, extents))
    console.table(
        [
            (size.label_class.name, f"{size.share:6.1%}{extent:>{width}}{ink}")
            for size, extent, ink in zip(sizes, extents, painted, strict=False)
        ]
    )


def show_shares(shares: list[dict[str, Any]]) -> None:
    """Those of each time point are left to the table."""
    if shares and all("time" not in row and row["images"] > 1 for row in shares):
        console.say(f"Mean share of {counted(shares[0]['images'], 'image')}, with its 95% interval:")
        layout = "{share:6.1%}  ({share low:.1%} to {share high:.1%})"
        console.table([(row["name"], layout.format_map(row)) for row in shares])
