"""Which numbers of classes a model that holds several keeps, and which it uses."""

import warnings
from collections.abc import Iterable

from texseg.base.errors import TexsegError, TexsegWarning
from texseg.study.study import Study

KEPT_LEVELS = 20


def chosen_count(scores: dict[int, float], n_classes: int | None, study: Study) -> int:
    """The number asked for, or as near as can be had; or else that with the highest score."""
    if not scores:
        raise TexsegError(f"the hints name class {max(study.hint_labels)}, but fewer can be told apart")
    if n_classes is None:
        return max(scores, key=scores.__getitem__)
    chosen = max(k for k in scores if k <= n_classes)
    if chosen < n_classes:
        message = f"only {chosen} can be told apart, so there are fewer classes than {n_classes}"
        warnings.warn(message, TexsegWarning, 2)
    return chosen


def kept_counts(counts: Iterable[int], chosen: int) -> list[int]:
    return [k for k in counts if k <= KEPT_LEVELS or abs(k - chosen) <= 2]
