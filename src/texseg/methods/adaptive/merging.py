"""Merging parts two at a time, which gives the classes for every K."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import checkpoint
from texseg.methods.adaptive import cues
from texseg.methods.adaptive.parts import Partition, Partitioner
from texseg.methods.adaptive.tally import Tally

CONFUSED = 0.12  # of the nodes: classes with more that look like another are in doubt
_MOST_PHASES = 8
_CLEARER = 0.55
_LONGER = 2.3


@dataclass(frozen=True)
class _Rule:
    weights: Callable[[Tally], Array]
    tidy_at: tuple[int, ...]  # numbers of parts


_IN_CONTEXT = _Rule(cues.in_context, (16, 10, 6, 4, 3, 2))
_BY_APPEARANCE = _Rule(cues.by_appearance, (10,))


def hierarchy(
    partitioner: Partitioner, parts: Partition, words: Array
) -> tuple[dict[int, Tally], dict[int, float]]:
    """For each number of classes, their sums, and the log odds that the two most alike differ."""
    start = Tally.of(partitioner, parts, words)
    tallies, odds = _descend(partitioner, parts, start, words, _IN_CONTEXT)
    confused = [k for k, tally in tallies.items() if k <= _MOST_PHASES and tally.confusion > CONFUSED]
    if confused:
        plain = _descend(partitioner, parts, start, words, _BY_APPEARANCE)[0]
        tallies |= {k: plain[k] for k in confused if k in plain and _is_clearer(plain[k], tallies[k])}
    return tallies, odds


def _is_clearer(plain: Tally, usual: Tally) -> bool:
    """Whether merging in context has cut one texture up, while appearance alone finds real phases.

    A far longer boundary means that those are only the elements of a texture, such as bricks and mortar.
    """
    return plain.confusion < _CLEARER * usual.confusion and plain.boundary < _LONGER * usual.boundary


def _descend(
    partitioner: Partitioner, parts: Partition, tally: Tally, words: Array, rule: _Rule
) -> tuple[dict[int, Tally], dict[int, float]]:
    tallies: dict[int, Tally] = {}
    odds: dict[int, float] = {}
    owners = np.arange(len(parts))
    while True:
        checkpoint()
        count = tally.n_classes
        tallies[count] = tally
        allowed = np.triu(np.outer(tally.tags, tally.tags) == 0, 1)  # hinted parts stay apart
        if not allowed.any():
            return tallies, odds
        evidence = cues.cues(partitioner, tally)
        kept, gone = divmod(
            int(np.where(allowed, evidence @ rule.weights(tally), np.inf).argmin()), len(tally)
        )
        odds[count] = cues.log_odds(evidence[kept, gone], count)
        tally = tally.merged(kept, gone)
        owners = np.where(owners == gone, kept, owners - (owners > gone))
        if len(tally) in rule.tidy_at:
            parts = partitioner.tidied(Partition(owners[parts.labels], tally.tags), count - 1)
            tally, owners = Tally.of(partitioner, parts, words), np.arange(len(parts))
