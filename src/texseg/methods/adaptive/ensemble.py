"""Several hierarchies of one graph, each from other parts, and the classes on which they agree.

One hierarchy hangs on a few near ties. The consensus changes far less with the seed or the image's grid.
"""

from dataclasses import dataclass, field

import numpy as np

from texseg.base.threads import parallel_map
from texseg.methods.adaptive.merging import Cut, Hierarchy
from texseg.methods.adaptive.parts import Partition, Partitioner, Points

# Each setting's usual value, and the most that a member multiplies or divides it by.
_PARTS, _SMOOTHING = (22, 1.1), (0.9, 1.4)
_FIRST_MEMBERS, _MOST_MEMBERS = 4, 32
_DOUBT = 0.03  # the members' dissent, over the root of their number, at which no more are made
_WORK = 400_000  # nodes, over all members: a larger graph has less noise, and needs fewer
_MOST_WORK = 1_300_000  # for a study, whose one fit serves many images
_NODES_AT_ONCE = 60_000  # over the members that are at work, which bounds their memory
_VOTING_ROUNDS = 2
_JUDGED_NODES = 512  # in finding the most typical member


@dataclass(frozen=True)
class Ensemble:
    """Members are made as they are needed, and each depends only on its number and the seed."""

    points: Points
    smoothness: float
    least: int  # the number of classes that the parts must reach
    seed: int
    _members: dict[int, Hierarchy] = field(default_factory=dict, init=False)

    @property
    def most_members(self) -> int:
        if self.least > _PARTS[0]:  # with so many classes, little is merged
            return 1
        graph = self.points.graph
        n_images = int(graph.planes[-1]) + 1
        work = min(_WORK * n_images, _MOST_WORK)
        return min(max(1, work // len(graph)), _MOST_MEMBERS)

    def members(self, count: int = _FIRST_MEMBERS) -> list[Hierarchy]:
        """The first so many, or as many as the graph's size allows."""
        numbers = range(min(count, self.most_members))
        missing = [number for number in numbers if number not in self._members]
        self._members.update(zip(missing, parallel_map(self._member, missing, self._at_once), strict=True))
        return [self._members[number] for number in numbers]

    @property
    def _at_once(self) -> int:
        return max(1, _NODES_AT_ONCE // len(self.points.graph))

    def _member(self, number: int) -> Hierarchy:
        # A Kronecker sequence fills the settings' ranges evenly, and starts in their middle.
        powers = [(number * prime**0.5 + 0.5) % 1 * 2 - 1 for prime in (2, 7)]
        settings = zip((_PARTS, _SMOOTHING), powers, strict=True)
        n_parts, smoothing = (usual * factor**power for (usual, factor), power in settings)
        partitioner = Partitioner(self.points, smoothing * self.smoothness)
        count = max(round(n_parts), self.least + min(self.least, _PARTS[0]))
        rng = np.random.default_rng([self.seed, number])
        return Hierarchy(partitioner, partitioner.start(count, self.least, rng))

    def cuts(self, n_classes: int, count: int = _FIRST_MEMBERS) -> list[Cut]:
        """Of those among the first members that have so many classes."""
        members = [member for member in self.members(count) if n_classes in member.in_context]
        return parallel_map(lambda member: member.cut(n_classes), members, self._at_once)

    def confusion(self, n_classes: int) -> float:
        """The share of nodes that, taken alone, look like another of so many classes, if there are any."""
        return float(np.mean([cut.confusion for cut in self.cuts(n_classes)] or 0))

    def consensus(self, n_classes: int) -> Partition:
        """The classes of the most typical member, then put to the vote of all.

        The members are doubled for as long as another draw of them might give other classes.
        """
        from texseg.kernels.consensus import most_typical, vote

        count, skip = _FIRST_MEMBERS, max(1, len(self.points.graph) // _JUDGED_NODES) | 1
        while True:
            cuts = self.cuts(n_classes, count)
            table = np.array([cut.classes.labels for cut in cuts])
            typical, agreement = most_typical(table[:, ::skip].copy(), n_classes)
            if count >= self.most_members or 1 - agreement < _DOUBT * count**0.5:
                break
            count *= 2
        start, labels = cuts[typical].classes, table[typical].copy()
        vote(table, labels, n_classes, _VOTING_ROUNDS)
        voted = Partition(labels, start.tags)
        return voted if len(voted.compact()) == n_classes else start
