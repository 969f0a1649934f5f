"""Merging parts two at a time, which gives the classes for every K."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.base.cached import cached_property
from texseg.methods.adaptive.parts import Partition, Partitioner
from texseg.methods.adaptive.tally import Tally
from texseg.methods.adaptive.weights import BY_APPEARANCE, IN_CONTEXT

CONFUSED = 0.12  # of the nodes: classes with more that look like another are in doubt
_MOST_PHASES = 8
_CLEARER, _LONGER = 0.8, 2.3
TIDY_AT = 10  # the number of classes at which the nodes are assigned afresh


@dataclass(frozen=True)
class Cut:
    """One level of a hierarchy."""

    parts: Partition
    tally: Tally
    owners: Array  # the part that each has been merged into
    evidence: Array | None  # the cues of the next merge

    @cached_property
    def classes(self) -> Partition:
        """Each node's class, as uint8. Parts that hints give one label are one class."""
        tags = np.bincount(self.owners, self.parts.tags).astype(int)[self.owners]
        keys = np.where(tags > 0, tags, -1 - self.owners)
        names = np.array(sorted(set(keys.tolist())))  # for so few, far quicker than np.unique
        return Partition(names.searchsorted(keys).astype(np.uint8).take(self.parts.labels), names.clip(0))

    @property
    def confusion(self) -> float:
        return self.tally.between(self.owners)[0]

    def is_clearer_than(self, other: "Cut") -> bool:
        """Whether the other has cut one texture up, where this one finds real phases.

        A far longer boundary means that those are only the elements of a texture, such as bricks and mortar.
        """
        ours, theirs = self.tally.between(self.owners), other.tally.between(other.owners)
        return ours[0] < _CLEARER * theirs[0] and ours[1] < _LONGER * theirs[1]


class Hierarchy:
    """The classes for each K, from one set of parts."""

    def __init__(self, partitioner: Partitioner, parts: Partition) -> None:
        self._start = partitioner, parts, Tally.of(partitioner.points, parts)
        self.in_context = _descend(*self._start, IN_CONTEXT)
        self._cuts: dict[int, Cut] = {}

    @cached_property
    def _by_appearance(self) -> dict[int, Cut]:
        return _descend(*self._start, BY_APPEARANCE)

    def cut(self, n_classes: int) -> Cut:
        if n_classes not in self._cuts:
            cut = self.in_context[n_classes]
            # A phase that always lies beside another looks, in context, like a part of it.
            in_doubt = n_classes <= _MOST_PHASES and cut.confusion > CONFUSED
            plain = self._by_appearance.get(n_classes) if in_doubt else None
            self._cuts[n_classes] = plain if plain and plain.is_clearer_than(cut) else cut
        return self._cuts[n_classes]


def _descend(partitioner: Partitioner, parts: Partition, tally: Tally, weights: Array) -> dict[int, Cut]:
    cuts, fewest = {}, max(1, len(set(parts.tags.tolist()) - {0}))
    for stop in (TIDY_AT, fewest) if fewest < TIDY_AT < parts.n_classes else (fewest,):
        count = parts.n_classes
        owners, evidence = tally.merges(weights, count - stop)
        for turn, cues in enumerate([*evidence, None]):
            cuts[count - turn] = Cut(parts, tally, owners[turn], cues)
        if stop > fewest:
            tags = np.bincount(owners[-1], parts.tags, len(parts)).astype(int)
            parts = partitioner.tidied(Partition(owners[-1][parts.labels], tags).compact(), stop)
            tally = Tally.of(partitioner.points, parts)
    return cuts
