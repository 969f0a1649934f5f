"""Running ``segment`` or ``apply`` over one input or many."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

import texseg
from texseg import io
from texseg.base.threads import parallel_map, running
from texseg.base.wording import counted
from texseg.cli import console, files
from texseg.cli.console import Progress
from texseg.cli.inputs import Failures, Input, open_inputs
from texseg.cli.options import Values
from texseg.cli.plan import Plan, is_folder
from texseg.cli.task import Outcome, Task, show_sizes
from texseg.execution import cluster
from texseg.model.result import Result

# A small image cannot keep several threads busy, so such files are labelled side by side.
_SMALL_VALUES = 2**20
_SIDE_BY_SIDE = 8


def run(
    label: Callable[..., Result],
    inputs: Sequence[Path],
    wanted: Values,
    guides: Values,
    reading: Values,
    execution: Values,
    overwrite: bool,
    also_read: Sequence[Path],
) -> int:
    """Label every input that can be, and return the exit status. ``also_read`` are never replaced."""
    one_file = not (is_folder(wanted["output"]) or files.is_pattern(wanted["output"]))
    sources = files.find_images(inputs, guides, prefer_series=one_file)
    outputs, failures = files.OutputGuard(overwrite, also_read), Failures(len(sources))
    plan = Plan(sources, wanted, outputs)
    opened = open_inputs(sources, guides, reading, outputs, failures)
    plan.check_shared()
    planned = []
    for given in opened:
        with failures.of(given.source):
            planned.append(plan.with_outputs(given))

    command, shared = click.get_current_context().obj, plan.shared
    statistics, entries = [], []
    with console.progress() as progress:
        task = Task(label, execution, overwrite, command, "csv" in shared, "report" in shared)
        for given, outcome in zip(planned, _outcomes(planned, task, progress), strict=True):
            for warning in outcome.warnings:
                console.tell(f"Warning: {console.about(given.source, warning)}")
            if outcome.failure:
                failures.add(given.source, outcome.failure)
                continue
            _show(given, outcome, briefly=len(sources) > 1)
            statistics += outcome.statistics
            entries.append(outcome.entry)

    if entries and "csv" in shared:
        io.write_statistics(shared["csv"], statistics, overwrite)
    if entries and "report" in shared:
        texseg.report.write_report(
            entries, shared["report"], command=command, failures=failures.listed, overwrite=overwrite
        )
    if entries and shared:
        console.wrote(*shared.values())
    return failures.conclude()


def _outcomes(planned: Sequence[Input], task: Task, progress: Progress) -> Iterator[Outcome]:
    if len(planned) <= 1:
        yield from (task(given, progress) for given in planned)
        return
    execution = dict(task.execution)
    scheduler = execution.pop("scheduler", None)
    if scheduler is None:
        yield from _on_this_machine(planned, task, progress)
        return
    progress("files", 0, len(planned))
    outcomes = cluster.map_on_cluster(replace(task, execution=execution), map(_anchored, planned), scheduler)
    for done, outcome in enumerate(outcomes, 1):
        yield outcome
        progress("files", done, len(planned))


def _anchored(given: Input) -> Input:
    """A worker may run in another folder."""
    return replace(given, outputs={kind: path.absolute() for kind, path in given.outputs.items()})


def _on_this_machine(planned: Sequence[Input], task: Task, progress: Progress) -> Iterator[Outcome]:
    def shares_the_machine(given: Input) -> bool:
        small = math.prod(given.image.label_shape) * given.image.n_channels <= _SMALL_VALUES
        return small and "memory" not in task.execution

    execution = dict(task.execution)
    workers, done = execution.pop("workers", None), 0

    def show(stage: str, part: int, parts: int) -> None:
        """The bar counts files, and the labelled share of one that runs alone."""
        share = part / parts if len(group) == 1 and stage == "labelling" else 0
        progress("files", done + share, len(planned))

    for together, alike in itertools.groupby(planned, shares_the_machine):
        while group := list(itertools.islice(alike, 2 * _SIDE_BY_SIDE if together else 1)):
            with running(workers, show):
                outcomes = parallel_map(replace(task, execution=execution), group, _SIDE_BY_SIDE)
            done += len(group)
            yield from outcomes


def _show(given: Input, outcome: Outcome, briefly: bool) -> None:
    sizes = outcome.sizes
    if briefly:
        listed = ", ".join(f"{size.share:.1%}" for size in sizes)
        console.say(f"{given.source}: {counted(len(sizes), 'class')} ({listed}) -> {given.outputs['labels']}")
    else:
        show_sizes(given.source, sizes, outcome.inks)
        console.wrote(*given.outputs.values())
        if len(sizes) == 1 and not outcome.warnings:
            console.say("To split it all the same, give a number of classes, as in -k 2")
