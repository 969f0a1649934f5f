"""What a report holds of the result, and of each preview of another run."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from texseg.base.limits import MAX_CLASSES
from texseg.base.threads import Progress
from texseg.base.wording import counted
from texseg.image.classes import ClassTable, class_table
from texseg.measure.section import Section
from texseg.model import alternatives
from texseg.model.result import Result, was_applied
from texseg.report import advice
from texseg.report.commands import Changes, CommandLine, has_option

MOST_RELABELLED = 1 << 25  # pixels; each preview labels the whole image


@dataclass(frozen=True)
class Variant:
    """One labelling of the image, and how to get it."""

    key: str  # its number of classes, or the name of the other reading
    title: str
    classes: ClassTable
    labels: Any  # of the whole image's shape
    changes: Changes  # to the run's command; none for the result itself
    in_python: str = ""  # the same, as advice

    @classmethod
    def of(cls, result: Result, labels: Any) -> "Variant":
        count = result.n_classes
        return cls(str(count), counted(count, "class"), result.model.classes, labels, {})


def has_previews(result: Result) -> bool:
    """A new fit on this image alone would not have a taught model's strokes."""
    return math.prod(result.image.label_shape) <= MOST_RELABELLED and not advice.is_taught(result)


def other_counts(result: Result, command: CommandLine, progress: Progress | None) -> Iterator[Variant]:
    """One class fewer and one more, if the same command can give them."""
    counts = [count for count in (result.n_classes - 1, result.n_classes + 1) if 1 <= count <= MAX_CLASSES]
    for found in alternatives.other_counts(result, counts, progress):
        count = found.model.n_classes
        changes, call = {"-k": str(count)}, f"Run again with n_classes={count}."
        if was_applied(result):
            call = f"Apply model.with_classes({count})."
        elif result.model.recipe.has_both_readings and (detail := result.summary.get("detail")):
            changes["--detail"] = detail  # or the fit might take the other reading for this number
            call = f"Run again with n_classes={count}, detail={detail!r}."
        classes = found.model.classes
        if has_option(command, "--names") and (names := result.model.names[:count]):
            classes, changes["--names"] = class_table(count, names), _as_option(names)
        yield Variant(str(count), counted(count, "class"), classes, found.labels, changes, call)


def other_reading(result: Result, progress: Progress | None, only: Section | None) -> Variant | None:
    """With ``only``, its labels hold in that section alone."""
    if (other := alternatives.other_reading(result, progress, only)) is None:
        return None
    detail = other.model.summary["detail"]
    title, call = f"{detail.capitalize()} detail", f"Run again with detail={detail!r}."
    return Variant(detail, title, other.model.classes, other.labels, {"--detail": detail}, call)


def _as_option(names: tuple[str, ...]) -> str:
    """With quotes round a name that holds a comma."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()
