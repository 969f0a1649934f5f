"""Labelling one input and writing what was asked for, here or on a cluster's worker."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import texseg
from texseg import io, report
from texseg.base.boxes import blocks, streaming_size
from texseg.base.errors import Cancelled
from texseg.cli import console
from texseg.cli.options import Values
from texseg.image.image import Image
from texseg.model.result import Result


@dataclass(frozen=True)
class Outcome:
    """What is kept of an input once it is done. It is small, so that a batch's memory does not grow."""

    failure: str | None = None
    warnings: list[str] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    inks: list[str] = field(default_factory=list)
    statistics: list[dict[str, Any]] = field(default_factory=list)
    entry: Any = None  # its part of the contact sheet


@dataclass(frozen=True)
class Job:
    source: Path
    image: Image
    guides: Values  # "mask", "hints" and "contour", on the image's grid
    outputs: dict[str, Path]  # "labels", and any of "report", "csv" and the keys of _WRITERS


@dataclass(frozen=True)
class Task:
    """What is done to every input."""

    label: Callable[..., Result]  # ``segment_with`` or a model's ``apply``
    execution: Values
    overwrite: bool
    command: list[str]  # what repeats the run
    statistics: bool
    contact_sheet: bool

    def __call__(self, job: Job, progress: console.Progress | None = None) -> Outcome:
        with console.collected_warnings() as warnings:
            try:
                return replace(self._run(job, progress), warnings=warnings)
            except Cancelled:
                raise
            except Exception as error:  # whatever one file does, the batch goes on
                return Outcome(console.failure(job.source, error), warnings)

    def _run(self, job: Job, progress: console.Progress | None) -> Outcome:
        outputs = dict(job.outputs)
        page, table = outputs.pop("report", None), outputs.pop("csv", None)
        result = self.label(
            job.image,
            **job.guides,
            **self.execution,
            out=outputs.pop("labels"),
            overwrite=self.overwrite,
            progress=progress,
        )
        for kind, path in outputs.items():
            _WRITERS[kind](result, path, self.overwrite)
        if page:
            report.write_report(
                result, page, command=self.command, overwrite=self.overwrite, progress=progress
            )
        rows = (
            [{"file": str(job.source), **row} for row in result.statistics()]
            if table or self.statistics
            else []
        )
        if table:
            io.write_statistics(table, rows, self.overwrite)
        return Outcome(
            shares=shares(result),
            inks=result.record.get("inks", []),
            statistics=rows,
            entry=report.summarise(result) if self.contact_sheet else None,
        )


def segment_with(image: Image, *, method: Any, contour: Any = None, **options: Any) -> Result:
    if contour is not None:
        method = replace(method, contour=np.asarray(contour))
    return texseg.segment(image, method=method, **options)


def shares(result: Result) -> list[float]:
    """Each class's share of the labelled pixels."""
    shape = result.image.label_shape
    counts = sum(
        np.bincount(np.ravel(result.labels[region]), minlength=result.n_classes + 1)[1:]
        for region in blocks(shape, streaming_size(shape, 2**20, None))
    )
    return np.divide(counts, max(np.sum(counts), 1)).tolist()


def show_shares(name: object, shares: Sequence[float], inks: Sequence[str] = ()) -> None:
    console.say(f"{name}: {console.classes(len(shares))}")
    painted = {label: f"  painted {ink}" for label, ink in enumerate(inks, 1)}
    console.table(
        [(f"class {label}", f"{share:6.1%}{painted.get(label, '')}") for label, share in enumerate(shares, 1)]
    )


def write_bytes(path: Path, content: bytes, overwrite: bool) -> None:
    with io.atomic_output(path, overwrite) as draft:
        draft.write_bytes(content)


def write_overlay(result: Result, path: Path, overwrite: bool) -> None:
    write_bytes(path, report.overlay_png(result), overwrite)


def _write_confidence(result: Result, path: Path, overwrite: bool) -> None:
    io.write_maps(path, result.confidence[None], ["confidence"], result.image, overwrite, result.record)


def write_record(record: Values, path: Path, overwrite: bool) -> None:
    write_bytes(path, json.dumps(record, indent=2).encode() + b"\n", overwrite)


_WRITERS: dict[str, Callable[[Result, Path, bool], object]] = {
    "record": lambda result, path, overwrite: write_record(result.record, path, overwrite),
    "overlay": write_overlay,
    "confidence": _write_confidence,
    "polygons": lambda result, path, overwrite: result.save(path, overwrite=overwrite),
    "model": lambda result, path, overwrite: result.model.save(path, overwrite=overwrite),
}
