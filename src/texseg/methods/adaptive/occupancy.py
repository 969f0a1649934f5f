"""Making sure that every class has pixels."""

import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegWarning
from texseg.base.threads import parallel_map
from texseg.features.base import Extractor
from texseg.methods.levels import KEPT_LEVELS, LazyLevels
from texseg.methods.refined import Levelled
from texseg.study.window import Window

_MORE_LEVELS = 4


def without_empty_classes(
    labeller: Levelled, extractor: Extractor, windows: list[Window], asked: bool
) -> Levelled:
    """A class can lose all its pixels to its neighbours. A level with more classes then gives another."""

    def emptied(trial: Any) -> Levelled:
        """The trial, less the classes that get no pixels in the windows."""
        while len(used := _used_classes(trial, extractor, windows)) < trial.n_classes:
            level = trial.levels[trial.n_classes]
            kept = replace(level, **{field.name: getattr(level, field.name)[used] for field in fields(level)})
            trial = replace(trial, levels=_with_level(labeller.levels, len(used), kept), n_classes=len(used))
        return trial

    wanted, best = labeller.n_classes, emptied(labeller)
    # Among very many classes, another level loses as many again.
    tries = _MORE_LEVELS if asked and wanted <= KEPT_LEVELS else 0
    for count in range(wanted + 1, wanted + 1 + tries):
        if best.n_classes < wanted and count in labeller.levels:
            trial = emptied(labeller.with_classes(count))
            best = trial if best.n_classes < trial.n_classes <= wanted else best
    if asked and best.n_classes < wanted:
        message = f"only {best.n_classes} can be told apart, so there are fewer classes than {wanted}"
        warnings.warn(message, TexsegWarning, 2)
    return best


def _with_level(levels: Mapping[int, Any], count: int, level: Any) -> Mapping[int, Any]:
    return LazyLevels(sorted({*levels, count}), lambda wanted: level if wanted == count else levels[wanted])


def _used_classes(labeller: Levelled, extractor: Extractor, windows: list[Window]) -> Array:
    unseen = set(range(labeller.n_classes))

    def look_in(window: Window) -> None:
        if unseen:
            labels = labeller.label(window, extractor, details=False).labels
            labels = labels if window.valid is None else labels * window.valid
            unseen.difference_update([index for index in tuple(unseen) if (labels == index + 1).any()])

    parallel_map(look_in, windows, at_once=2)
    return np.delete(np.arange(labeller.n_classes), list(unseen))
