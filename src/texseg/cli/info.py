"""``texseg info``."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path

import click

import texseg
from texseg import io
from texseg.base import limits
from texseg.base.errors import TexsegError
from texseg.cli import console, files, options
from texseg.cli.options import PATH, GroupedCommand, Values


@options.reading
@click.command(cls=GroupedCommand)
@click.argument("file", type=PATH)
def info(file: Path, reading: Values) -> None:
    """Show how an image is read. For labels or a model, also show the settings that made it."""
    is_model = file.suffix == ".texseg" or zipfile.is_zipfile(file)
    facts = _of_model(file) if is_model else _of_image(file, reading)
    console.table([(key, v if isinstance(v, str) else json.dumps(v)) for key, v in facts.items()])


def _of_model(file: Path) -> Values:
    model = texseg.load_model(file)
    return {"dimensions": model.ndim, "channels": ", ".join(model.channel_names)} | model.record


def _of_image(file: Path, reading: Values) -> Values:
    image = files.open_image(file, reading)
    steps = image.spacing and " × ".join(f"{step:g}" for step in image.spacing)
    facts = {
        "shape": f"{limits.describe(image.label_shape)} ({image.axes})",
        "type": image.dtype.name,
        "channels": ", ".join(image.channel_names),
        "spacing": f"{steps} {image.unit or ''}".strip() if steps else "unknown",
    }
    with suppress(TexsegError):  # most images are not texseg's own
        facts |= {f"run: {key}": value for key, value in io.read_record(file).items()}
    return facts
