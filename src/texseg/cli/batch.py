"""Running ``segment`` or ``apply`` over one input or many."""

import filecmp
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

import texseg
from texseg import io
from texseg.base.errors import TexsegError
from texseg.base.memory import parse_memory
from texseg.base.wording import counted
from texseg.cli import console, files, resume, scheduling
from texseg.cli.inputs import Failures, Input, open_inputs
from texseg.cli.options import Values
from texseg.cli.plan import Plan, is_folder
from texseg.cli.sharing import ShortPaths
from texseg.cli.summaries import show_detail, show_shares, show_sizes
from texseg.cli.tables import BatchRegions
from texseg.cli.task import Outcome, Task
from texseg.features import Deep
from texseg.io.slices import in_natural_order, numbered_slices
from texseg.model.fitted import Fitted
from texseg.model.result import Result

_ALL_IMAGES = "all images"  # in a table, in place of a file's name
_FEWEST_SLICES = 8  # fewer numbered files are seldom a scan


def run(
    label: partial[Result],
    inputs: Sequence[Path],
    wanted: Values,
    guides: Values,
    reading: Values,
    execution: Values,
    overwrite: bool,
    also_read: Sequence[Path],
    model: Fitted | None = None,
) -> int:
    """Label every input that can be, and return the exit status. ``also_read`` are never replaced."""
    one_file = not (is_folder(wanted["output"]) or files.is_pattern(wanted["output"]))
    sources, reading = files.find_inputs(inputs, guides, reading, prefer_series=one_file)
    if model is None and not reading.get("stack"):
        _tell_of_slices(sources, reading)
    written = [name for name in wanted.values() if isinstance(name, str)]
    short = ShortPaths(sources, [*inputs, *also_read, *guides.values(), *written])
    outputs, failures = files.OutputGuard(overwrite, also_read), Failures(len(sources))
    memory = parse_memory(execution.get("memory"))
    settings = resume.digest(label.keywords, model.digest if model else "", memory)
    plan = Plan(sources, wanted, outputs, settings, overwrite)
    opened = open_inputs(sources, guides, reading, outputs, failures)
    planned = _planned([replace(given, name=short.name(given.source)) for given in opened], plan, failures)

    command, shared = short.repeatable(click.get_current_context().obj, written), plan.shared
    has_network = isinstance(model.recipe.features if model else label.keywords.get("features"), Deep)
    task = Task(label, execution, overwrite, command, tuple(shared), plan.settings, plan.resumes, has_network)
    with closing(BatchRegions()) as regions:
        done = _label_all(planned, task, failures, regions, briefly=len(sources) > 1)
        if done and "regions" in shared:
            _write_shared(shared["regions"], overwrite, regions.write)
    if done and "csv" in shared:
        rows = [row for outcome in done for row in outcome.statistics]
        # The classes of separate fits are the same ones only if the user says so.
        if model or all(outcome.names for outcome in done):
            shares = texseg.class_shares(outcome.statistics for outcome in done)
            show_shares(shares)
            rows += [{"file": _ALL_IMAGES, **row} for row in shares]
        _write_shared(shared["csv"], overwrite, partial(io.write_statistics, rows=rows))
    if "report" in shared:
        from texseg.report.sheet import is_same_sheet  # late, as most runs write no page

        failed = [(short.name(source), short.message(source, text)) for source, text in failures.listed]
        warned = [(short.name(source), short.message(source, text)) for source, text in failures.warnings]
        entries = [replace(outcome.entry, model=model.digest if model else None) for outcome in done]
        write = partial(
            texseg.report.write_report, entries, command=command, failures=failed, warnings=warned
        )
        _write_shared(shared["report"], overwrite, write, is_same_sheet)
    if written_shared := [path for kind, path in shared.items() if done or kind == "report"]:
        console.wrote(*written_shared)
    return failures.conclude()


def _tell_of_slices(sources: Sequence[Path], reading: Values) -> None:
    """Each slice of a scan would get classes of its own."""
    with suppress(TexsegError):
        numbered = in_natural_order(numbered_slices(sources))
        if len(numbered) >= _FEWEST_SLICES:
            first, last = (files.open_image(numbered[at], reading) for at in (0, -1))
            if len(first.axes) == 2 and first.label_shape == last.label_shape:
                console.tell(
                    f"{len(numbered)} numbered images each get classes of their own. If they are the slices "
                    "of one volume, add --stack; for the same classes in all, use texseg fit"
                )


def _planned(opened: Sequence[Input], plan: Plan, failures: Failures) -> list[Input]:
    """The inputs whose outputs can be written."""
    plan.claim_shared()
    planned = []
    with console.progress() as progress:
        for done, given in enumerate(opened, 1):
            with failures.of(given.source):
                planned.append(plan.with_outputs(given))
            progress("checking", done, len(opened))
    plan.check_shared()
    return planned


def _label_all(
    planned: Sequence[Input], task: Task, failures: Failures, regions: BatchRegions, briefly: bool
) -> list[Outcome]:
    """Tell of each input as it ends, and return the outcomes of those that did not fail."""
    done = []
    with console.progress() as progress, closing(scheduling.outcomes(planned, task, progress)) as outcomes:
        for given, outcome in zip(planned, outcomes, strict=True):
            for warning in outcome.warnings:
                failures.warn(given.source, warning)
            if outcome.failure:
                failures.add(given.source, outcome.failure)
            else:
                _show(given, outcome, briefly)
                regions.add(outcome.regions)
                done.append(replace(outcome, regions=[]))
    if n_finished := sum(outcome.was_finished for outcome in done):
        console.tell(f"Kept the outputs of {counted(n_finished, 'input')} that an earlier run had finished")
    return done


def _is_same_file(first: Path, second: Path) -> bool:
    return filecmp.cmp(first, second, shallow=False)


def _write_shared(
    path: Path,
    overwrite: bool,
    write: Callable[..., None],
    is_same: Callable[[Path, Path], bool] = _is_same_file,
) -> None:
    """Write the table or the sheet, unless an earlier try of the batch has written the very same."""
    if path.is_file() and not overwrite:
        with tempfile.TemporaryDirectory() as folder:
            write(again := Path(folder, path.name))
            if is_same(again, path):
                return
    write(path, overwrite=overwrite)


def _show(given: Input, outcome: Outcome, briefly: bool) -> None:
    sizes = outcome.sizes
    if briefly:
        names = [f"{name} " for name in outcome.names] + [""] * len(sizes)
        listed = ", ".join(f"{name}{size.share:.1%}" for name, size in zip(names, sizes, strict=False))
        listed += f"; --detail {outcome.chosen_detail}" if outcome.chosen_detail else ""
        console.say(f"{given.source}: {counted(len(sizes), 'class')} ({listed}) -> {given.outputs['labels']}")
    else:
        show_sizes(given.source, sizes, outcome.inks)
        applied = click.get_current_context().info_name == "apply"
        show_detail(outcome.chosen_detail, "fit with" if applied else "add")
        console.wrote(*given.outputs.values())
        if len(sizes) == 1 and not outcome.warnings:
            console.say("To split it all the same, give a number of classes, as in -k 2")
