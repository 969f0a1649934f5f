"""Knowing the outputs that an earlier try of the same batch left.

A batch puts a fingerprint in the record of each input's labels. It is a hash of all that decides them, and of
the names of that input's other outputs, which are written after the labels. The record also keeps the
warnings about those labels, so that a later try can repeat them.
"""

import dataclasses
import hashlib
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from texseg import io
from texseg.arrays import Array
from texseg.base.boxes import blocks, streaming_size
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.base.version import __version__
from texseg.cli import console
from texseg.cli.inputs import Input
from texseg.cli.options import Values
from texseg.execution import journal
from texseg.image.geometry import describe_grid
from texseg.image.image import Image
from texseg.io.atomic import discard_drafts
from texseg.io.formats import OUTLINE_SUFFIXES

FINGERPRINT, WARNINGS = "fingerprint", "warnings"  # keys in a record
_UNNAMED = "the image"  # a record names no file
_BLOCK_VALUES = 2**22


def digest(*settings: Any) -> str:
    """A hash of this version and of JSON values, arrays and settings objects."""

    def plain(value: Any) -> Any:
        if dataclasses.is_dataclass(value):
            return [
                type(value).__name__,
                {field.name: getattr(value, field.name) for field in dataclasses.fields(value)},
            ]
        return np.asarray(value).tolist()

    text = json.dumps([__version__, settings], default=plain, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint(given: Input, settings: str) -> str:
    """Of an input's pixels, grid, mask and hints, its outputs' names, and the ``digest`` of the settings."""
    image, folder = given.image, given.outputs["labels"].absolute().parent
    # From the labels' folder, so that a run into another folder writes the same bytes.
    names = {
        kind: "beside" if kind in ("labels", "record", "overlay") else _seen_from(folder, path)
        for kind, path in given.outputs.items()
    }
    inks = {kind: (getattr(guide, "inks", ()), guide.names) for kind, guide in given.guides.items()}
    grid = describe_grid(image), image.unit, image.channel_names, image.dtype.name
    whole = hashlib.sha256(digest(settings, names, inks, grid, image.selection).encode())
    for array in _contents(given):
        whole.update(b"none" if array is None else np.ascontiguousarray(array).data)
    return whole.hexdigest()[:32]


def _seen_from(folder: Path, path: Path) -> str:
    return os.path.relpath(path, folder) if path.absolute().drive == folder.drive else str(path)


def _contents(given: Input) -> Iterator[Array | None]:
    image = given.image
    size = streaming_size(image.shape, _BLOCK_VALUES // image.n_channels, image.chunks)
    for plane in np.ndindex(image.planes):
        for region in blocks(image.shape, size):
            yield from image.read(region, plane)
            yield from (given.guides[kind][(*plane, *region)] for kind in sorted(given.guides))


@contextmanager
def recording(given: Input, settings: str) -> Iterator[Image]:
    """The input's image, whose record gets the fingerprint, and the warnings that arise in this block."""
    noted: list[str] = []  # the record holds this very list, and is not written until the labels are done

    def note(message: str) -> None:
        if not message.startswith(f"{given.outputs['labels']} "):  # one about that file follows its record
            noted.append(message.replace(f"{given.image.path} ", f"{_UNNAMED} ", 1))

    with console.warnings_to(note):
        provenance = {FINGERPRINT: fingerprint(given, settings), WARNINGS: noted}
        yield dataclasses.replace(given.image, provenance=provenance)


def warn_again(given: Input, record: Values) -> None:
    """Repeat the warnings that came with an input's finished labels."""
    for message in record.get(WARNINGS, ()):
        if message.startswith(f"{_UNNAMED} "):
            message = f"{given.image.path}{message.removeprefix(_UNNAMED)}"
        warnings.warn(message, TexsegWarning, stacklevel=2)


def earlier_record(given: Input, settings: str) -> Values | None:
    """The record of an input's labels, if this very run wrote them."""
    labels, beside = given.outputs["labels"], given.outputs.get("record")
    with suppress(TexsegError, OSError, ValueError):
        if labels.exists() and (beside is None or _is_current(beside, labels)):
            record = dict(json.loads(beside.read_bytes())) if beside else io.read_record(labels)
            if FINGERPRINT in record and record[FINGERPRINT] == fingerprint(given, settings):
                return record
    return None


def lacks_record(given: Input) -> bool:
    """Whether a run may have stopped between .npy labels and their record. Only labelling again can tell."""
    beside = given.outputs.get("record")
    return beside is not None and given.outputs["labels"].is_file() and not beside.exists()


def unfinished(given: Input) -> dict[str, Path]:
    """The outputs that are missing, or that are older than the labels and so belong to others."""
    return {
        kind: path for kind, path in given.outputs.items() if not _is_current(path, given.outputs["labels"])
    }


def _is_current(path: Path, labels: Path) -> bool:
    return path.exists() and path.stat().st_mtime_ns >= labels.stat().st_mtime_ns


def tidy(given: Input) -> None:
    """Remove the tiles and drafts of a run that was killed just after it had put an output in place."""
    journal.discard(given.outputs["labels"])
    for path in filter(Path.exists, given.outputs.values()):
        discard_drafts(path)


def stored_labels(given: Input) -> Any:
    """The labels on disk, read by window. ``None`` for outlines, which may be too many to hold."""
    path = given.outputs["labels"]
    return None if io.output_suffix(path) in OUTLINE_SUFFIXES else io.read_labels(path, given.image)


def check_same(given: Input, labels: Any) -> None:
    """Refuse to add outputs to labels on disk that differ from these, as they do once someone edits them."""
    shape, stored = given.image.label_shape, stored_labels(given)
    regions = blocks(shape, streaming_size(shape))
    if stored is not None and not all(np.array_equal(stored[box], labels[box]) for box in regions):
        raise TexsegError(
            f"{given.outputs['labels']}: already exists, with other labels than this run gives; "
            "use --overwrite to replace it"
        )
