"""What a method hands to the refiner, and what the refiner's steps hand to each other."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from texseg.arrays import Array, Shape
from texseg.study.window import Window

FORBIDDEN = 1e3  # a cost that no saving in boundary makes up for


@dataclass(frozen=True)
class ClassCosts:
    """Unary costs: how badly each class suits each block of ``pitch`` pixels in a window."""

    window: Window
    values: Array  # (classes, *blocks)
    pitch: Shape
    # For positions (ndim, n): the costs that single pixels give, (terms, n, classes), and their colours.
    at_pixels: Callable[[Array], tuple[Array, Array]] | None = None

    @property
    def n_classes(self) -> int:
        return len(self.values)

    def of_hints(self, pitch: Shape, chosen: Array) -> Array:
        """``(chosen blocks, classes)``: what it costs to go against a stroke."""
        stated = self.window.block_hints(pitch)[chosen][:, None]
        return FORBIDDEN * ((stated > 0) & (stated != np.arange(1, self.n_classes + 1)))


@dataclass(frozen=True)
class Decision:
    """Labels from 0, with what is known of how they came about."""

    labels: Array
    layers: dict[str, Array] = field(default_factory=dict)
    band: Array | None = None  # the flat indices of the pixels near a boundary that was moved
    beliefs: Array | None = None  # what each class would cost: (band, classes), or else (classes, *shape)
