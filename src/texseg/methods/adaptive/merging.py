"""Merging parts two at a time, which gives the classes for every K."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.execution.threads import both, checkpoint
from texseg.methods.adaptive import cues
from texseg.methods.adaptive.parts import Partition, Partitioner
from texseg.methods.adaptive.tally import Tally

T = dict(at=(16, 10, 6, 4, 3, 2), at2=(10,), ratio=0.55, floor=0.04, rec=None)


@dataclass(frozen=True)
class Stage:
    tally: Tally
    evidence: Array | None  # the cues of the merge that follows, if one can
    labels: Array


def hierarchy(cutter: Partitioner, parts: Partition, words: Array) -> tuple[dict[int, Tally], dict[int, float]]:
    """For each number of classes, their sums, and the log odds that the two most alike differ."""
    start = Tally.of(cutter, parts, words)
    usual, plain = both(
        lambda: descend(cutter, parts, start, words, cues.in_context, T["at"]),
        lambda: descend(cutter, parts, start, words, cues.by_appearance, T["at2"]),
    )
    tallies = {count: stage.tally for count, stage in usual.items()}
    for count in usual.keys() & plain.keys():
        if tallies[count].confusion > max(T["floor"], plain[count].tally.confusion / T["ratio"]):
            tallies[count] = plain[count].tally
    if T["rec"] is not None:
        T["rec"].append((cutter, parts, words, usual, plain))
    odds = {k: float(s.evidence @ cues.ODDS + cues.ODDS_OFFSET) for k, s in usual.items() if s.evidence is not None}
    return tallies, odds


def descend(
    cutter: Partitioner,
    parts: Partition,
    tally: Tally,
    words: Array,
    weights: Callable[[Tally], Array],
    tidy_at: tuple[int, ...],
) -> dict[int, Stage]:
    stages, owners = {}, np.arange(len(parts))
    while True:
        checkpoint()
        allowed = np.triu(np.outer(tally.tags, tally.tags) == 0, 1)
        if not allowed.any():
            return stages | {tally.n_classes: Stage(tally, None, owners[parts.labels])}
        evidence = cues.cues(cutter, tally)
        kept, gone = divmod(int(np.where(allowed, evidence @ weights(tally), np.inf).argmin()), len(tally))
        stages[tally.n_classes] = Stage(tally, evidence[kept, gone], owners[parts.labels])
        tally = tally.merged(kept, gone)
        owners = np.where(owners == gone, kept, owners - (owners > gone))
        if len(tally) in tidy_at:
            parts = cutter.tidied(Partition(owners[parts.labels], tally.tags), tally.n_classes)
            tally, owners = Tally.of(cutter, parts, words), np.arange(len(parts))
