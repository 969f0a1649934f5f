"""Running ``segment`` or ``apply`` over one input or many."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from texseg import io, report
from texseg.base.threads import parallel_map, running
from texseg.cli import console, files
from texseg.cli.console import Progress
from texseg.cli.inputs import Failures, open_inputs
from texseg.cli.options import Values
from texseg.cli.plan import Plan
from texseg.cli.task import Job, Outcome, Task, show_shares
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
    model: Path | None = None,
) -> int:
    """Label every input that can be, and return the exit status."""
    sources = files.find_images(inputs, guides)
    outputs, failures = files.Outputs(overwrite, [model]), Failures(len(sources))
    plan = Plan(sources, wanted, outputs)
    opened = open_inputs(sources, guides, reading, outputs, failures)
    plan.check_shared()
    jobs = []
    for given in opened:
        with failures.of(given.source):
            jobs.append(plan.job(given))

    command, shared = click.get_current_context().obj, plan.shared
    statistics, entries = [], []
    with console.progress() as progress:
        task = Task(label, execution, overwrite, command, "csv" in shared, "report" in shared)
        for job, outcome in zip(jobs, _outcomes(jobs, task, progress), strict=True):
            for warning in outcome.warnings:
                console.tell(f"Warning: {console.about(job.source, warning)}")
            if outcome.failure:
                failures.add(job.source, outcome.failure)
                continue
            _show(job, outcome, briefly=len(sources) > 1)
            statistics += outcome.statistics
            entries.append(outcome.entry)

    if entries and "csv" in shared:
        io.write_statistics(shared["csv"], statistics, overwrite)
    if entries and "report" in shared:
        report.write_report(
            entries, shared["report"], command=command, failures=failures.listed, overwrite=overwrite
        )
    if entries and shared:
        console.wrote(*shared.values())
    return failures.conclude()


def _outcomes(jobs: Sequence[Job], task: Task, progress: Progress) -> Iterator[Outcome]:
    if len(jobs) <= 1:
        yield from (task(job, progress) for job in jobs)
        return
    execution = dict(task.execution)
    scheduler = execution.pop("scheduler", None)
    if scheduler is None:
        yield from _on_this_machine(jobs, task, progress)
        return
    progress("files", 0, len(jobs))
    outcomes = cluster.map_on_cluster(replace(task, execution=execution), map(_anchored, jobs), scheduler)
    for done, outcome in enumerate(outcomes, 1):
        yield outcome
        progress("files", done, len(jobs))


def _anchored(job: Job) -> Job:
    """A worker may run in another folder."""
    return replace(job, outputs={kind: path.absolute() for kind, path in job.outputs.items()})


def _on_this_machine(jobs: Sequence[Job], task: Task, progress: Progress) -> Iterator[Outcome]:
    def shares_the_machine(job: Job) -> bool:
        small = math.prod(job.image.label_shape) * job.image.n_channels <= _SMALL_VALUES
        return small and "memory" not in task.execution

    execution = dict(task.execution)
    workers, done = execution.pop("workers", None), 0

    def show(stage: str, part: int, parts: int) -> None:
        """The bar counts files, and the labelled share of one that runs alone."""
        share = part / parts if len(group) == 1 and stage == "labelling" else 0
        progress("files", done + share, len(jobs))

    for together, alike in itertools.groupby(jobs, shares_the_machine):
        while group := list(itertools.islice(alike, 2 * _SIDE_BY_SIDE if together else 1)):
            with running(workers, show):
                outcomes = parallel_map(replace(task, execution=execution), group, _SIDE_BY_SIDE)
            done += len(group)
            yield from outcomes


def _show(job: Job, outcome: Outcome, briefly: bool) -> None:
    shares = outcome.shares
    if briefly:
        listed = ", ".join(f"{share:.1%}" for share in shares)
        console.say(f"{job.source}: {console.classes(len(shares))} ({listed}) -> {job.outputs['labels']}")
    else:
        show_shares(job.source, shares, outcome.inks)
        console.wrote(*job.outputs.values())
        if len(shares) == 1 and not outcome.warnings:
            console.say("To split it all the same, give a number of classes, as in -k 2")
