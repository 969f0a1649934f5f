"""Labels and their truth, read onto one grid and numbered so that they can be scored."""

import json
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from texseg import io
from texseg.arrays import Array
from texseg.base.errors import TexsegError, reading
from texseg.cli import console, files
from texseg.image.image import Image, bare_image
from texseg.io.annotations import is_annotations
from texseg.io.formats import NPY, format_of
from texseg.io.labels import Labels
from texseg.io.names import is_code
from texseg.io.pyramids import PyramidLevel
from texseg.metrics.blockwise import Maps

Matching = Literal["name", "number", "overlap"]
NameOf = dict[int, str]
_UNUSED = 256  # past any label that texseg gives


@dataclass(frozen=True)
class ScoredPair:
    table: Array  # the pixels that count, by label and true class
    labels: Array  # of its rows
    classes: Array  # of its columns
    boundary_counts: Array
    matching: Matching
    label_names: NameOf
    class_names: NameOf
    is_drawn: bool  # the truth was annotations
    was_hinted: bool  # the run that gave the labels
    left_out: float  # the share of the truth's pixels that lie outside the mask, or that got no label

    def label_name(self, number: int) -> str:
        return self.label_names.get(number, str(number))

    def class_name(self, number: int) -> str:
        return self.class_names.get(number, str(number))

    def has_boundaries(self) -> bool:
        """Annotations that do not touch say nothing of where the boundaries are."""
        return not self.is_drawn or bool(self.boundary_counts[1, 0])


def read_pair(
    labels: Path, truth: Path, mask: Path | None, zero: str | None, as_numbered: bool | None
) -> ScoredPair:
    record = _record_of(labels)
    grid, holder = _grid(labels, truth, mask, record)
    given, known = (io.read_labels(grid if path is holder else path, grid) for path in (labels, truth))
    if given.shape != known.shape:
        raise TexsegError(f"the labels have shape {given.shape} and the truth has shape {known.shape}")
    # texseg's own 0 is what its run left out. Another program's may be a class, as in a binary mask.
    inside = io.read_mask(mask, grid) if mask else given if record else None
    maps, is_drawn = Maps(given, known, inside), known.drawn_classes is not None
    if mask and maps.mask.shape != known.shape:
        raise TexsegError(f"the mask has shape {maps.mask.shape} and the truth has shape {known.shape}")
    pairs, class_sizes = maps.tallies()
    if zero is None:
        zero = "unlabelled" if is_drawn else _meaning_of_zero(class_sizes)
    counted = {pair: count for pair, count in pairs.items() if pair[1] or zero == "class"}
    if not counted:
        where = " in the mask" if mask else f" where {labels} has a class" if record else ""
        raise TexsegError(f"{truth}: the truth has no labelled pixels{where}")
    n_known = class_sizes.total() - (0 if zero == "class" else class_sizes[0])
    found, classes = (sorted(set(values)) for values in zip(*counted, strict=True))
    if mask is None and 0 in found:
        console.tell("The labels' 0 is scored as a class. If it means masked, give the same --mask here")

    label_names, class_names = _names(given, record), _names(known, _record_of(truth))
    numbers = _numbers_meant(classes, class_names, label_names)
    by_name = bool(set(label_names.values()) & set(class_names.values()))
    if as_numbered is None:
        as_numbered = by_name or _numbers_agree(record, numbers, class_names)
    matching: Matching = "overlap" if not as_numbered else "name" if by_name else "number"

    meant, number_of = sorted(set(numbers)), dict(zip(classes, numbers, strict=True))
    table = np.zeros((len(found), len(meant)), np.int64)
    for (label, old), count in counted.items():
        table[bisect_left(found, label), bisect_left(meant, number_of[old])] += count
    class_names = {new: class_names.get(old, str(old)) for old, new in number_of.items()}
    if matching != "overlap":
        label_names = class_names | label_names
    edges = maps.boundary_counts(zero == "class")
    return ScoredPair(
        table, np.array(found), np.array(meant), edges, matching, label_names, class_names, is_drawn,
        was_hinted=bool(record.get("hints")), left_out=1 - sum(counted.values()) / n_known,
    )  # fmt: skip


def _record_of(path: Path) -> dict[str, Any]:
    """Empty unless texseg wrote the file."""
    with suppress(TexsegError, OSError, ValueError, TypeError):
        if io.output_suffix(path) == ".npy":
            return dict(json.loads(files.beside(path, files.RECORD).read_bytes()))
        return io.read_record(path)
    return {}


def _grid(labels: Path, truth: Path, mask: Path | None, record: dict[str, Any]) -> tuple[Any, Path | None]:
    """The image on whose grid to score, and which file it is. Bare arrays need none, but for annotations."""
    holder = truth if _are_annotations(labels) else labels
    if _are_annotations(holder):
        raise TexsegError("annotations have no pixels to count: the labels or the truth must be an image")
    with reading(holder):
        if format_of(holder) is NPY:
            needed = any(path and _are_annotations(path) for path in (labels, truth, mask))
            return bare_image(io.read_labels(holder), None) if needed else None, None
    grid = io.read(holder, channel_axis=None)
    # A segmentation that is cut to its segments would hide all the truth that it missed.
    if _is_cropped(grid) and not record and holder is labels and not _are_annotations(truth):
        with suppress(TexsegError):
            if not _is_cropped(whole := io.read(truth, channel_axis=None)) and whole.geometry:
                return whole, truth
    if "downsample" in record and holder is labels and grid.geometry is None:
        grid = replace(grid, geometry=PyramidLevel(tuple(record["downsample"])))
    return grid, holder


def _are_annotations(path: Path) -> bool:
    with reading(path):
        return is_annotations(path)


def _is_cropped(image: Image) -> bool:
    return getattr(image.geometry, "cropped", False)


def _meaning_of_zero(sizes: Counter[int]) -> str:
    if not sizes[0]:
        return "unlabelled"
    # Within a mask's one class, labels that are all alike would score 100%.
    zero = "class" if len(sizes) == 2 or min(sizes) < 0 else "unlabelled"
    console.tell(f"The truth is 0 in {sizes[0] / sizes.total():.1%} of pixels; taking --zero {zero}")
    return zero


def _names(labels: Labels, record: dict[str, Any]) -> NameOf:
    return dict(enumerate(labels.names or record.get("names", ()), 1))


def _numbers_meant(classes: list[int], class_names: NameOf, label_names: NameOf) -> list[int]:
    """The label that stands for each true class. One that the labels do not know gets an unused number."""
    number_of = {name: number for number, name in label_names.items()}
    names = [class_names.get(number, str(number)) for number in classes]
    if number_of.keys() & set(class_names.values()) or (number_of and all(map(is_code, number_of))):
        return [number_of.get(name, _UNUSED + index) for index, name in enumerate(names)]
    if all(map(is_code, names)) and len(set(names)) == len(names):
        return list(map(int, names))
    return classes


def _numbers_agree(record: dict[str, Any], numbers: list[int], class_names: NameOf) -> bool:
    """Whether the labels' numbers came from hints, and the truth is numbered as hints are."""
    if not (record.get("hints") or record.get("inks") or record.get("taught")):
        return False
    highest = record.get("classes_found", max(numbers))
    in_range = sum(number <= highest or number >= _UNUSED for number in numbers)
    has_text = not all(map(is_code, class_names.values()))
    if min(numbers) >= 1 and 2 * in_range >= len(numbers) and not has_text:
        return True
    console.tell(
        "The labels' numbers came from hints, but the truth's classes are numbered or named otherwise"
    )
    return False
