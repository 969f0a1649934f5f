"""Naming and checking the outputs of ``segment`` and ``apply``, before any work starts."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from texseg import io
from texseg.cli import files
from texseg.cli.inputs import Input
from texseg.cli.job import Job
from texseg.cli.options import Values

_FOR_EACH_INPUT = {"confidence": "--confidence", "polygons": "--polygons", "model": "--save-model"}


class Plan:
    """``wanted`` holds the output options."""

    def __init__(self, sources: Sequence[Path], wanted: Values, outputs: files.Outputs) -> None:
        self._wanted, self._outputs = wanted, outputs
        self._names = dict(zip(sources, files.distinct_names(sources), strict=True))
        self._into_folder = _is_folder(wanted["output"])
        self._alone = len(sources) == 1
        _check_names(wanted, self._into_folder, len(sources))
        # The outputs of the whole run. A lone input has a report of its own, in place of a contact sheet.
        kinds = ("csv",) if self._alone else ("csv", "report")
        self.shared: dict[str, Path] = {kind: Path(wanted[kind]) for kind in kinds if kind in wanted}

    def check_shared(self) -> None:
        for path in self.shared.values():
            self._outputs.check(path)

    def job(self, given: Input) -> Job:
        paths = self._paths(given)
        for kind in ("labels", "polygons", "confidence"):
            if kind in paths:
                io.check_format(paths[kind], given.image, maps=kind == "confidence")
        for path in paths.values():
            self._outputs.check(path)
        return Job(given.source, given.image, given.guides, paths)

    def _paths(self, given: Input) -> dict[str, Path]:
        def path(pattern: str) -> Path:
            # Inputs in different folders need no longer names if their outputs stay in those folders.
            return files.fill(
                pattern, given.source, None if "{folder}" in pattern else self._names[given.source]
            )

        def beside(ending: str) -> Path:
            if self._into_folder:
                return path(str(Path(output, "{name}" + ending)))
            return files.beside(path(output), ending)

        output = self._wanted["output"]
        labels = beside(files.LABELS + io.default_suffix(given.image)) if self._into_folder else path(output)
        paths = {"labels": labels}
        if io.output_suffix(labels) == ".npy":  # the one format with no room for the record
            paths["record"] = beside(files.RECORD)
        if self._wanted.get("overlay", True):
            paths["overlay"] = beside(f"{files.OVERLAY}.png")
        kinds = [*_FOR_EACH_INPUT, "report"] if self._alone else _FOR_EACH_INPUT
        return paths | {kind: path(self._wanted[kind]) for kind in kinds if kind in self._wanted}


def _is_folder(output: str) -> bool:
    if output.endswith(("/", os.sep)) and io.output_suffix(output) not in (".zarr", ".ome.zarr"):
        return True
    return io.output_suffix(output) is None and (Path(output).is_dir() or not Path(output).suffix)


def _check_names(wanted: Values, into_folder: bool, n_inputs: int) -> None:
    files.require_ending("--polygons", wanted.get("polygons"), ".geojson")
    files.require_ending("--report", wanted.get("report"), ".html", ".htm")
    files.require_ending("--csv", wanted.get("csv"), ".csv")
    files.refuse_image_name(wanted.get("model"))
    for kind, flag in (_FOR_EACH_INPUT | ({} if into_folder else {"output": "-o"})).items():
        if n_inputs > 1 and kind in wanted and not files.is_pattern(wanted[kind]):
            remedy = "give a folder, or put" if kind == "output" else "put"
            raise click.UsageError(f"{flag} names one file for {n_inputs} inputs: {remedy} {{name}} in it")
