"""Writing the small files that go with labels."""

import json
from pathlib import Path

from texseg import io
from texseg.cli.options import Values
from texseg.measure.overlay import overlay_png
from texseg.model.result import Result


def write_bytes(path: Path, content: bytes, overwrite: bool) -> None:
    with io.atomic_output(path, overwrite) as draft:
        draft.write_bytes(content)


def write_overlay(result: Result, path: Path, overwrite: bool) -> None:
    write_bytes(path, overlay_png(result.image, result.labels, result.model.classes), overwrite)


def write_record(record: Values, path: Path, overwrite: bool) -> None:
    write_bytes(path, json.dumps(record, indent=2).encode() + b"\n", overwrite)
