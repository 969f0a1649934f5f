"""What every method provides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from texseg.arrays import Array, Shape
from texseg.features.base import Extractor
from texseg.study.study import Study
from texseg.study.window import Window

_LIKELIEST = np.float32(0.501)


@dataclass(frozen=True)
class Labelling:
    """A window's classes. The caller crops the halo and blanks masked pixels."""

    labels: Array  # 1..K, uint8
    confidence: Array | None = None  # float32, 0..1
    layers: dict[str, Array] = field(default_factory=dict)  # each (n, *shape): "memberships", "rounds"
    probabilities: Callable[[], Array] | None = None  # gives float32 (classes, *shape)

    def class_probabilities(self, n_classes: int) -> Array:
        """Where a method gives none, the confidence, with the rest spread evenly over the others."""
        if self.probabilities:
            return self.probabilities()
        assert self.confidence is not None
        return with_rivals(
            self.labels - 1, self.confidence, np.ones((n_classes, *self.labels.shape), np.float32)
        )

    @classmethod
    def uniform(cls, shape: Shape) -> "Labelling":
        return cls(np.ones(shape, np.uint8), np.ones(shape, np.float32))


def with_rivals(labels: Array, confidence: Array, rivals: Array) -> Array:
    """Probabilities in which each pixel's own class, from 0, comes first, with its confidence if it can.

    The others divide the rest in proportion to ``rivals`` ``(classes, *shape)``, which is overwritten.
    """
    own = np.maximum(confidence, _LIKELIEST) if len(rivals) > 1 else 1
    np.put_along_axis(rivals, labels[None], 0, 0)
    rivals *= (1 - own) / np.maximum(rivals.sum(axis=0), np.float32(1e-30))
    np.put_along_axis(rivals, labels[None], own, 0)
    return rivals


class Labeller(Protocol):
    """A method fitted to a study: a frozen dataclass of numbers and arrays, saved in the model."""

    @property
    def n_classes(self) -> int: ...

    @property
    def halo(self) -> Shape:
        """Pixels of features round a tile that its labels depend on."""

    @property
    def alignment(self) -> Shape:
        """Windows start at multiples of this. It is the pitch at which ``label`` reads the features."""

    @property
    def bytes_per_pixel(self) -> int:
        """Peak working memory for each pixel of a window, beyond the features'."""

    @property
    def summary(self) -> dict[str, Any]:
        """What the fit found, as JSON values.

        ``"class_scores"``, where K was searched, is ``[[k, score], ...]`` with the highest score at the
        K that "auto" picks, and ``"class_rule"`` says in a sentence what the score is.
        """

    def label(self, window: Window, extractor: Extractor, details: bool) -> Labelling:
        """Label a window with no statistics of that window. Without ``details``, only the labels."""


@runtime_checkable
class Hierarchy(Protocol):
    """A labeller that holds other class counts too."""

    @property
    def class_counts(self) -> tuple[int, ...]: ...

    def with_classes(self, n_classes: int) -> Labeller: ...


class Method(Protocol):
    """A method's settings: a frozen dataclass."""

    def fit(self, study: Study, extractor: Extractor, n_classes: int | None) -> Labeller:
        """Learn the classes, in their final order. ``None`` leaves their number to the method."""


def class_order(brightness: Array, hinted: Array | None = None) -> Array:
    """The fitted class that takes each label 1..K.

    ``hinted`` holds the label that a user's strokes gave each fitted class, or 0. The other classes
    take the free labels by rising ``brightness``.
    """
    order = np.full(len(brightness), -1)
    if hinted is not None:
        order[hinted[hinted > 0] - 1] = np.flatnonzero(hinted)
    rising = np.argsort(brightness, kind="stable")
    order[order < 0] = rising[~np.isin(rising, order)]
    return order
