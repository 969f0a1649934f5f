"""Which numbers of classes a model that holds several keeps, and which it uses."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from texseg.base.errors import TexsegError, TexsegWarning
from texseg.study.study import Study

KEPT_LEVELS = 20

Level = TypeVar("Level")


class LazyLevels(Mapping[int, Level]):
    """The classes for each K, worked out when first asked for. Most runs use only one."""

    def __init__(self, counts: Iterable[int], make: Callable[[int], Level]) -> None:
        self._counts, self._make = list(counts), make
        self._made: dict[int, Level] = {}

    def __getitem__(self, count: int) -> Level:
        if count not in self._counts:
            raise KeyError(count)
        if count not in self._made:
            self._made[count] = self._make(count)
        return self._made[count]

    def __contains__(self, count: object) -> bool:
        return count in self._counts

    def __iter__(self) -> Iterator[int]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the levels, which are far smaller than what they are made from."""
        return dict, (list(self.items()),)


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
