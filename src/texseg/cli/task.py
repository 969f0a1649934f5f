"""Labelling one input and writing what was asked for, here or on a cluster's worker."""

from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import texseg
from texseg import io
from texseg.base.errors import Cancelled
from texseg.base.memory import budgeted, parse_memory
from texseg.base.views import View
from texseg.cli import console, resume
from texseg.cli.inputs import Input
from texseg.cli.options import Values
from texseg.cli.summaries import chosen_detail
from texseg.cli.tables import regions_in, write_regions
from texseg.cli.writers import write_overlay, write_record
from texseg.execution.spill import new_store
from texseg.image.classes import ClassTable, class_table
from texseg.image.image import Image
from texseg.io.output import warn_of_lost_position
from texseg.measure.regions import Columns
from texseg.measure.sizes import ClassSize, class_sizes
from texseg.measure.statistics import class_statistics
from texseg.model.result import Result


@dataclass(frozen=True)
class Outcome:
    """What is kept of an input once it is done. It is small, so that a batch's memory does not grow."""

    failure: str | None = None
    warnings: list[str] = field(default_factory=list)
    sizes: list[ClassSize] = field(default_factory=list)
    inks: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # those that were given
    chosen_detail: str | None = None  # the reading, if the run was left to choose it
    statistics: list[dict[str, Any]] = field(default_factory=list)
    regions: list[Columns] = field(default_factory=list)  # its part of the batch's table, until spooled
    entry: Any = None  # its part of the contact sheet
    was_finished: bool = False  # by an earlier try of the batch


@dataclass(frozen=True)
class Task:
    """What is done to every input."""

    label: Callable[..., Result]  # ``segment_with`` or a model's ``apply``
    execution: Values
    overwrite: bool
    command: list[str]  # what repeats the run
    shared: Collection[str]  # the kinds of output that the whole batch has one of
    settings: str | None  # their digest, if the labels are to hold a fingerprint
    resumes: bool
    has_network: bool  # which is too large for several processes to hold

    def __call__(self, given: Input, progress: console.Progress | None = None) -> Outcome:
        warnings: list[str] = []
        # A cluster's worker does not inherit the command's budget.
        with budgeted(self._memory), console.warnings_to(warnings.append):
            try:
                return replace(self._run(given, progress), warnings=warnings)
            except Cancelled:
                raise
            except Exception as error:  # whatever one file does, the batch goes on
                return Outcome(console.failure(given.source, error), warnings)

    @property
    def _memory(self) -> int:
        return parse_memory(self.execution.get("memory"))

    def _run(self, given: Input, progress: console.Progress | None) -> Outcome:
        # Looked at here as well as in the plan, since a cluster gives a dead worker's task to another.
        record = resume.earlier_record(given, self.settings) if self.resumes and self.settings else None
        if record is None and not (self.resumes and resume.lacks_record(given)):
            result = self._result(given, given.outputs["labels"], progress)
            others = {kind: path for kind, path in given.outputs.items() if kind != "labels"}
            return self._complete(given, result, others, self.overwrite, progress)

        resume.tidy(given)
        missing = resume.unfinished(given)
        if record and not missing and (labels := resume.stored_labels(given)) is not None:
            resume.warn_again(given, record)
            warn_of_lost_position(given.outputs["labels"], given.image)
            return replace(
                self._outcome(given, *_as_recorded(given.image, record), labels, record), was_finished=True
            )
        store = new_store(given.image.label_shape, np.uint8, self._memory)
        result = self._result(given, store, progress)
        resume.check_same(given, result.labels)
        warn_of_lost_position(given.outputs["labels"], given.image)
        return self._complete(given, result, missing, record is not None, progress)

    def _result(self, given: Input, out: Any, progress: console.Progress | None) -> Result:
        options = given.guides | self.execution
        with resume.recording(given, self.settings) if self.settings else nullcontext(given.image) as image:
            return self.label(image, **options, out=out, overwrite=self.overwrite, progress=progress)

    def _complete(
        self,
        given: Input,
        result: Result,
        outputs: dict[str, Path],
        overwrite: bool,
        progress: console.Progress | None,
    ) -> Outcome:
        """Write the outputs that follow the labels."""
        outcome = self._outcome(given, result.image, result.model.classes, result.labels, result.record)
        for kind, path in outputs.items():
            if kind == "report":
                texseg.report.write_report(result, path, self.command, overwrite, progress=progress)
            elif kind == "csv":
                io.write_statistics(path, outcome.statistics, overwrite)
            elif kind == "regions":
                table = regions_in(given.name, result.image, result.labels, result.model.classes)
                write_regions(path, table, overwrite)
            elif kind in _MAPS:
                maps, names = _MAPS[kind](result, progress)
                io.write_maps(path, maps, names, result.image, overwrite, result.record)
            else:
                _WRITERS[kind](result, path, overwrite)
        return outcome

    def _outcome(
        self, given: Input, image: Image, classes: ClassTable, labels: Any, record: Values
    ) -> Outcome:
        tabled = "csv" in self.shared or "csv" in given.outputs
        statistics = class_statistics(image, labels, classes) if tabled else []
        return Outcome(
            sizes=class_sizes(image, labels, classes),
            inks=record.get("inks", []),
            names=record.get("names", []),
            chosen_detail=chosen_detail(record),
            statistics=[{"file": given.name, **row} for row in statistics],
            regions=list(regions_in(given.name, image, labels, classes)) if "regions" in self.shared else [],
            entry=texseg.report.Summary.of(image, labels, classes) if "report" in self.shared else None,
        )


def _as_recorded(image: Image, record: Values) -> tuple[Image, ClassTable]:
    """The image with its channels in the model's order, and the classes, of a run that is over."""
    channels = image.selection["channels"]
    if channels != record["channels"]:
        image = image.select([channels.index(channel) for channel in record["channels"]])
    return image, class_table(record["classes_found"], record.get("names", ()))


def segment_with(image: Image, *, method: Any, contour: Any = None, **options: Any) -> Result:
    if contour is not None:
        method = replace(method, contour=np.asarray(contour))
    return texseg.segment(image, method=method, **options)


def _confidence(result: Result, progress: console.Progress | None) -> tuple[Any, list[str]]:
    axes = result.image.axes
    return View(result.find_confidence(progress), axes, "C" + axes), ["confidence"]  # it may lie on disk


def _probabilities(result: Result, progress: console.Progress | None) -> tuple[Any, list[str]]:
    return result.find_probabilities(progress), [entry.name for entry in result.model.classes]


_MAPS = {"confidence": _confidence, "probabilities": _probabilities}
_WRITERS: dict[str, Callable[[Result, Path, bool], object]] = {
    "record": lambda result, path, overwrite: write_record(result.record, path, overwrite),
    "overlay": write_overlay,
    "polygons": lambda result, path, overwrite: result.save(path, overwrite=overwrite),
    "model": lambda result, path, overwrite: result.model.save(path, overwrite=overwrite),
}
