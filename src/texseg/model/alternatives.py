"""What the same run would give with another number of classes, or in the other reading."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from texseg.arrays import Shape
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.base.threads import Progress, parallel_map
from texseg.features.base import Extractor
from texseg.measure.section import Section, computed
from texseg.measure.statistics import has_every_class
from texseg.methods.base import Labeller, Labelling
from texseg.model.fitted import Fitted
from texseg.model.recipe import Recipe
from texseg.model.result import Result, keep_confidence, was_applied, workspace_of
from texseg.model.workspace import Workspace
from texseg.numerics.resampling import span_of
from texseg.study.window import Window

# A fit that is asked for more classes than this starts from more parts, and so makes another hierarchy.
_MOST_IN_ONE_HIERARCHY = 9


@dataclass(frozen=True)
class Alternative:
    model: Fitted
    labels: Any


def other_reading(
    result: Result, progress: Progress | None, only: Section | None = None
) -> Alternative | None:
    """From a new fit, where the run had a choice of readings. Outside ``only``, labels may be left at 0."""
    if was_applied(result) or not result.model.recipe.has_both_readings or "detail" not in result.summary:
        return None
    recipe = replace(result.model.recipe, detail="coarse" if result.summary["detail"] == "fine" else "fine")
    return _tried(result, progress, partial(_refitted, result, recipe, only))


def other_counts(result: Result, counts: Sequence[int], progress: Progress | None) -> Iterator[Alternative]:
    """Those of these numbers of classes that can be had, in the result's own reading."""
    model, applied = result.model, was_applied(result)
    same_fit = applied or max(model.recipe.n_classes or 1, *counts) <= _MOST_IN_ONE_HIERARCHY
    levels = [count for count in counts if same_fit and count in model.class_counts]
    relabelled = _relabelled(result, levels, progress)
    for count in counts:
        found = relabelled.pop(count, None)
        # A fit replaces a class that gets no pixels.
        if not applied and not (found and has_every_class(found.labels, count)):
            found = _tried(result, progress, partial(_refitted, result, _recipe_for(result, count)))
        if found and found.model.n_classes == count:
            yield found


def _recipe_for(result: Result, count: int) -> Recipe:
    recipe = result.model.recipe
    detail = result.summary.get("detail", recipe.detail) if recipe.has_both_readings else recipe.detail
    return replace(recipe, n_classes=count, detail=detail, names=())


def _refitted(result: Result, recipe: Recipe, only: Section | None = None) -> Alternative:
    return _labelled(*workspace_of(result).refitted(result.model, recipe, fitted_here=True), only)


def _labelled(model: Fitted, workspace: Workspace, only: Section | None = None) -> Alternative:
    job, min_size = workspace.job(model, "labels"), model.recipe.min_size
    if only is None or min_size:  # a region's size is known only from the whole image
        return Alternative(model, computed(workspace.labels(job, min_size)[0]))
    index = [source.plane for source in workspace.sources].index(only.plane)
    box = span_of(workspace.sources[index].positions(only.region))
    return Alternative(model, workspace.runner.stored(replace(job, part=(index, box))))


def _tried(result: Result, progress: Progress | None, run: Callable[[], Alternative]) -> Alternative | None:
    quiet = warnings.catch_warnings(action="ignore", category=TexsegWarning)
    try:
        with quiet, workspace_of(result).runner.running(progress):
            return run()
    except TexsegError:  # hints, a starting contour or the memory budget rule it out
        return None


def _relabelled(
    result: Result, counts: list[int], progress: Progress | None
) -> dict[int, Alternative | None]:
    """The labels at other levels of the model's hierarchy.

    Features are most of the cost of labelling, so one pass over the tiles gives all these and the confidence.
    """
    models, workspace = [result.model.with_classes(count) for count in counts], workspace_of(result)
    # Hints and the least size act on labels, and not on layers.
    if not models or result.record["hints"] or result.model.recipe.min_size:
        return {m.n_classes: _tried(result, progress, partial(_labelled, m, workspace)) for m in models}
    job = workspace.job(result.model, "layers")
    at_once = job.tiling.at_once(job.memory) if len(job.tiles) == 1 else 1  # or the tiles share the threads
    labeller = _SeveralLevels(result.model.labeller, [model.labeller for model in models], at_once)
    with workspace.runner.running(progress):
        layers = workspace.layers(replace(job, labeller=labeller))
    keep_confidence(result, layers["confidence"][0])
    return {model.n_classes: Alternative(model, layers["labels"][at]) for at, model in enumerate(models)}


@dataclass(frozen=True)
class _SeveralLevels:
    """A labeller whose layers are its ``own`` level's confidence, and the labels of the ``others``."""

    own: Labeller
    others: list[Labeller]
    at_once: int  # levels

    @property
    def n_classes(self) -> int:
        return self.own.n_classes

    @property
    def halo(self) -> Shape:
        return self.own.halo

    @property
    def alignment(self) -> Shape:
        return self.own.alignment

    @property
    def bytes_per_pixel(self) -> int:
        return self.own.bytes_per_pixel

    @property
    def summary(self) -> dict[str, Any]:
        return self.own.summary

    def label(self, window: Window, extractor: Extractor, details: bool) -> Labelling:
        def level(labeller: Labeller) -> Labelling:
            # What a window remembers of its last labelling is not to be shared between threads.
            own_window = window if self.at_once == 1 else window.repainted(window.source)
            return labeller.label(own_window, extractor, details=labeller is self.own)

        window.features(extractor, self.alignment)  # once for all
        found, *others = parallel_map(level, [self.own, *self.others], self.at_once)
        labels = np.stack([other.labels for other in others])
        assert found.confidence is not None
        return replace(found, layers={"confidence": found.confidence[None], "labels": labels})
