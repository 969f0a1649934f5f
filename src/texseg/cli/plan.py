"""Naming and checking the outputs of ``segment`` and ``apply``, before any work starts."""

import itertools
import operator
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from texseg import io
from texseg.cli import files, resume
from texseg.cli.inputs import Input
from texseg.cli.options import Values
from texseg.io.formats import LABELS, OUTLINE_SUFFIXES, OVERLAY

_FOR_EACH_INPUT = {
    "confidence": "--confidence",
    "probabilities": "--probabilities",
    "polygons": "--polygons",
    "model": "--save-model",
}
_HOLDS_MAPS = {"labels": False, "polygons": False, "confidence": True, "probabilities": True}
_SHAREABLE = ("csv", "regions", "report")
_PARENT = operator.attrgetter("parent")


class Plan:
    """``wanted`` holds the output options, and ``settings`` is the digest of those that decide the labels."""

    def __init__(
        self,
        sources: Sequence[Path],
        wanted: Values,
        outputs: files.OutputGuard,
        settings: str,
        overwrite: bool,
    ) -> None:
        self._wanted, self._outputs = wanted, outputs
        self._into_folder = is_folder(wanted["output"])
        # A folder may gain images, so even its first one's labels say which run made them.
        self.settings = settings if len(sources) > 1 or self._into_folder else None
        self.resumes = len(sources) > 1 and not overwrite
        self._overwrite, self._all_labelled = overwrite, self.resumes
        _check_names(wanted, self._into_folder, len(sources))
        self._names, self._names_in_folder = files.distinct_names(sources), dict[Path, str]()
        for _, siblings in itertools.groupby(sorted(sources, key=_PARENT), _PARENT):
            self._names_in_folder |= files.distinct_names(list(siblings))
        # The outputs of the whole run: its tables and contact sheet, unless each input is to have its own.
        self.shared: dict[str, Path] = {
            kind: Path(wanted[kind])
            for kind in _SHAREABLE
            if kind in wanted and len(sources) > 1 and not files.is_pattern(wanted[kind])
        }

    def claim_shared(self) -> None:
        for path in self.shared.values():
            self._outputs.check(path, may_exist=self.resumes)

    def check_shared(self) -> None:
        """After planning the inputs: a table or sheet can be this run's only if all are labelled."""
        for path in self.shared.values():
            io.check_output(path, overwrite=self._overwrite or self._all_labelled)

    def with_outputs(self, given: Input) -> Input:
        """An input with the names of its outputs, each of which has been checked."""
        given = replace(given, outputs=self._paths(given))
        for kind, holds_maps in _HOLDS_MAPS.items():
            if kind in given.outputs:
                io.check_format(given.outputs[kind], given.image, maps=holds_maps)
        labelled = bool(self.resumes and self.settings and resume.earlier_record(given, self.settings))
        unrecorded = self.resumes and resume.lacks_record(given)
        for kind, path in given.outputs.items():
            self._outputs.check(path, may_exist=labelled or (unrecorded and kind == "labels"))
        self._all_labelled &= labelled
        return given

    def _paths(self, given: Input) -> dict[str, Path]:
        def path(pattern: str) -> Path:
            # Inputs in different folders need no longer names if their outputs stay in those folders.
            names = self._names_in_folder if "{folder}" in pattern else self._names
            return files.fill(pattern, given.source, names[given.source])

        def beside(ending: str) -> Path:
            if self._into_folder:
                return path(str(Path(output, "{name}" + ending)))
            return files.beside(path(output), ending)

        output = self._wanted["output"]
        labels = beside(LABELS + io.default_suffix(given.image)) if self._into_folder else path(output)
        paths = {"labels": labels}
        if io.output_suffix(labels) == ".npy":  # the one format with no room for the record
            paths["record"] = beside(files.RECORD)
        if self._wanted.get("overlay", True):
            paths["overlay"] = beside(f"{OVERLAY}.png")
        # The report before the maps, which would otherwise be held while it previews other classes.
        kinds = [kind for kind in (*_SHAREABLE, *_FOR_EACH_INPUT) if kind not in self.shared]
        return paths | {kind: path(self._wanted[kind]) for kind in kinds if kind in self._wanted}


def is_folder(output: str) -> bool:
    if output.endswith(("/", os.sep)) and io.output_suffix(output) not in (".zarr", ".ome.zarr"):
        return True
    return io.output_suffix(output) is None and (Path(output).is_dir() or not Path(output).suffix)


def _check_names(wanted: Values, into_folder: bool, n_inputs: int) -> None:
    files.require_ending("--polygons", wanted.get("polygons"), *OUTLINE_SUFFIXES)
    files.require_ending("--report", wanted.get("report"), ".html", ".htm")
    files.require_ending("--csv", wanted.get("csv"), ".csv")
    files.require_ending("--regions", wanted.get("regions"), ".csv")
    files.refuse_image_name(wanted.get("model"))
    for kind, flag in (_FOR_EACH_INPUT | ({} if into_folder else {"output": "-o"})).items():
        if n_inputs > 1 and kind in wanted and not files.is_pattern(wanted[kind]):
            remedy = "give a folder, or put" if kind == "output" else "put"
            raise click.UsageError(f"{flag} names one file for {n_inputs} inputs: {remedy} {{name}} in it")
