"""The confidence and the probabilities of labels from which small regions were removed."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from texseg.arrays import Array, Region
from texseg.execution.job import Job
from texseg.methods.base import with_rivals
from texseg.study.window import Window


@dataclass(frozen=True, eq=False)
class SievedJob(Job):
    """Each tile is labelled again, to find the pixels that the sieve gave to another class."""

    sieved: Any = field(kw_only=True)  # the whole image's final labels

    @classmethod
    def of(cls, job: Job, sieved: Any) -> "SievedJob":
        return cls(**{each.name: getattr(job, each.name) for each in fields(job)}, sieved=sieved)

    @property
    def _details(self) -> tuple[str, ...]:
        return "labels", "confidence", "probabilities"

    def _on_own_grid(self, window: Window, own: Region, valid: Array | None) -> dict[str, Array]:
        final = np.asarray(self.image.upright_view(self.sieved)[(*window.source.plane, *own)], np.uint8)
        return {self.product: _following(final, **super()._on_own_grid(window, own, valid))[self.product]}


def _following(final: Array, labels: Array, confidence: Array, probabilities: Array) -> dict[str, Array]:
    """A pixel that was given to another class is only as sure as that class was likely.

    Its probabilities put that class first by the least margin, as they do for any label in doubt.
    """
    moved = (final != labels) & (final > 0)
    classes, odds = final[moved] - 1, probabilities[:, moved]
    confidence, probabilities = confidence.copy(), probabilities.copy()
    confidence[moved] = np.take_along_axis(odds, classes[None], 0)[0]
    probabilities[:, moved] = with_rivals(classes, confidence[moved], odds)
    return {"confidence": confidence, "probabilities": probabilities}
