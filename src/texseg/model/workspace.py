"""One image made ready for work, which all its results share."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from texseg.base import boxes
from texseg.base.memory import working_memory
from texseg.base.threads import available_cores
from texseg.execution.held import HeldFeatures
from texseg.execution.job import Job, Product
from texseg.execution.lazy import is_dask
from texseg.execution.recent import RecentWindows
from texseg.execution.runner import Runner
from texseg.execution.sieved import SievedJob
from texseg.measure.sieve import remove_small_regions
from texseg.model.fitted import AnyModel, Fitted
from texseg.model.fitting import corrected, fit_model
from texseg.model.recipe import Recipe
from texseg.study.adjustment import Adjustment
from texseg.study.corrections import is_fill_painted
from texseg.study.source import Source


@dataclass(frozen=True, eq=False)
class Workspace:
    """The image's planes, where work on them runs, and what was last measured of them."""

    sources: Sequence[Source]
    runner: Runner
    recent: RecentWindows

    def job(self, model: Fitted, product: Product) -> Job:
        return model.job(product, self.sources, self.runner.memory, self.recent)

    def labels(
        self, job: Job, min_size: float | str | None, store: Any = None, folder: Path | None = None
    ) -> tuple[Any, Any]:
        """The labels, and the store behind them if small regions were removed from it."""
        with _holding_features(job, self.runner) as holding:
            if not min_size:
                return self.runner.array(holding, store, folder), None
            # Even for a Dask image, as a region may span any tiles.
            store = self.runner.stored(holding, store, folder)
        remove_small_regions(job.image, store, min_size, self.sources[0].hints)
        return self.runner.as_result(job, store), store

    def map(self, model: Fitted, product: Product, sieved: Any) -> Any:
        """The confidence or the probabilities. ``sieved`` is as ``labels`` gave it."""
        job = self.job(model, product)
        with _holding_features(job if sieved is None else SievedJob.of(job, sieved), self.runner) as holding:
            return self.runner.array(holding)

    def layers(self, job: Job) -> dict[str, Any]:
        with _holding_features(job, self.runner) as holding:
            return self.runner.fill(holding, {})

    def refitted(self, model: AnyModel, recipe: Recipe, fitted_here: bool) -> tuple[AnyModel, "Workspace"]:
        """A new fit to this image with the ``model``'s corrections, and the workspace that it labels."""
        earlier, corrections, sources = model if fitted_here else None, model.corrections, self.sources
        if any(map(is_fill_painted, sources)):  # so it is picture after all, and all is measured anew
            plain = [replace(source, picture=None, adjustment=Adjustment()) for source in sources]
            (corrections, sources), earlier = corrected(recipe, plain), None
        fitted = fit_model(
            type(model), recipe, corrections, sources, self.runner.memory, self.recent, earlier
        )
        return fitted, replace(self, sources=sources)


@contextmanager
def _holding_features(job: Job, runner: Runner) -> Iterator[Job]:
    """The job, which takes its features from the last one and leaves them for the next if there is room."""
    if runner.scheduler is not None or is_dask(job.image.source) or not _has_room(job, runner):
        yield job
        return
    held = HeldFeatures(job.recent.copies_for(job.sources), job.extractor, job.pitch)
    job.recent.keep([])
    yield replace(job, held=held)
    job.recent.keep(held.windows)


def _has_room(job: Job, runner: Runner) -> bool:
    tiling = job.tiling
    # A plane that is one tile has its fit's window. A vector for each pixel is too large to be worth it.
    if len(tiling.tiles) == 1 or max(job.pitch) == 1:
        return False
    pixels = len(job.sources) * sum(boxes.size_of(tiling.window(tile)) for tile in tiling.tiles)
    needed = 4 * len(job.extractor.names) * pixels / math.prod(job.pitch)
    at_work = tiling.peak_bytes * min(runner.workers or available_cores(), len(job.tiles))
    budget = working_memory(job.memory)
    return needed <= min(budget - at_work, budget / 2)  # the writers take the other half
