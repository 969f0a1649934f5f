"""Labelling one input and writing what was asked for, here or on a cluster's worker."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import texseg
from texseg import io
from texseg.base.errors import Cancelled
from texseg.base.views import View
from texseg.base.wording import counted
from texseg.cli import console
from texseg.cli.inputs import Input
from texseg.cli.options import Values
from texseg.image.image import Image
from texseg.measure.overlay import overlay_png
from texseg.measure.sizes import ClassSize, class_sizes
from texseg.model.result import Result


@dataclass(frozen=True)
class Outcome:
    """What is kept of an input once it is done. It is small, so that a batch's memory does not grow."""

    failure: str | None = None
    warnings: list[str] = field(default_factory=list)
    sizes: list[ClassSize] = field(default_factory=list)
    inks: list[str] = field(default_factory=list)
    statistics: list[dict[str, Any]] = field(default_factory=list)
    entry: Any = None  # its part of the contact sheet


@dataclass(frozen=True)
class Task:
    """What is done to every input."""

    label: Callable[..., Result]  # ``segment_with`` or a model's ``apply``
    execution: Values
    overwrite: bool
    command: list[str]  # what repeats the run
    statistics: bool
    contact_sheet: bool

    def __call__(self, given: Input, progress: console.Progress | None = None) -> Outcome:
        with console.collected_warnings() as warnings:
            try:
                return replace(self._run(given, progress), warnings=warnings)
            except Cancelled:
                raise
            except Exception as error:  # whatever one file does, the batch goes on
                return Outcome(console.failure(given.source, error), warnings)

    def _run(self, given: Input, progress: console.Progress | None) -> Outcome:
        outputs = dict(given.outputs)
        page, table = outputs.pop("report", None), outputs.pop("csv", None)
        result = self.label(
            given.image,
            **given.guides,
            **self.execution,
            out=outputs.pop("labels"),
            overwrite=self.overwrite,
            progress=progress,
        )
        for kind, path in outputs.items():
            _WRITERS[kind](result, path, self.overwrite)
        if page:
            texseg.report.write_report(
                result, page, command=self.command, overwrite=self.overwrite, progress=progress
            )
        statistics = result.statistics() if table or self.statistics else []
        rows = [{"file": str(given.source), **row} for row in statistics]
        if table:
            io.write_statistics(table, rows, self.overwrite)
        return Outcome(
            sizes=class_sizes(result.image, result.labels, result.model.classes),
            inks=result.record.get("inks", []),
            statistics=rows,
            entry=texseg.report.summarise(result) if self.contact_sheet else None,
        )


def segment_with(image: Image, *, method: Any, contour: Any = None, **options: Any) -> Result:
    if contour is not None:
        method = replace(method, contour=np.asarray(contour))
    return texseg.segment(image, method=method, **options)


def show_sizes(name: object, sizes: Sequence[ClassSize], inks: Sequence[str] = ()) -> None:
    console.say(f"{name}: {counted(len(sizes), 'class')}")
    painted = [f"  painted {ink}" for ink in inks] + [""] * len(sizes)
    console.table(
        [
            (size.label_class.name, f"{size.share:6.1%}{ink}")
            for size, ink in zip(sizes, painted, strict=False)
        ]
    )


def write_bytes(path: Path, content: bytes, overwrite: bool) -> None:
    with io.atomic_output(path, overwrite) as draft:
        draft.write_bytes(content)


def write_overlay(result: Result, path: Path, overwrite: bool) -> None:
    write_bytes(path, overlay_png(result.image, result.labels, result.model.classes), overwrite)


def _write_confidence(result: Result, path: Path, overwrite: bool) -> None:
    maps = View(result.confidence, result.image.axes, "C" + result.image.axes)  # it may lie on disk
    io.write_maps(path, maps, ["confidence"], result.image, overwrite, result.record)


def write_record(record: Values, path: Path, overwrite: bool) -> None:
    write_bytes(path, json.dumps(record, indent=2).encode() + b"\n", overwrite)


_WRITERS: dict[str, Callable[[Result, Path, bool], object]] = {
    "record": lambda result, path, overwrite: write_record(result.record, path, overwrite),
    "overlay": write_overlay,
    "confidence": _write_confidence,
    "polygons": lambda result, path, overwrite: result.save(path, overwrite=overwrite),
    "model": lambda result, path, overwrite: result.model.save(path, overwrite=overwrite),
}
