"""Giving a body its core, which may have the tone of its surroundings: a tumour's is often dead."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape, trim
from texseg.numerics.neighbours import opened
from texseg.study.window import Window


@dataclass(frozen=True)
class Cores:
    """Of two classes, the second takes each voxel that lies between its own along two axes or more."""

    reach: Shape  # half of the widest gap

    @property
    def halo(self) -> Shape:
        return tuple(2 * reach for reach in self.reach)

    def filled(self, labels: Array, valid: Array | None) -> Array:
        """``labels`` are 0 and 1."""
        outside = labels == 0 if valid is None else (labels == 0) | ~valid
        outside = np.pad(outside, [(reach, reach) for reach in self.reach], constant_values=True)
        enclosing_axes = np.zeros(outside.shape, np.uint8)
        for widths in 1 + np.diag(self.halo):
            enclosing_axes += ~opened(outside, tuple(widths))
        return (trim(enclosing_axes, self.reach) >= 2).view(np.uint8)


def solidity(window: Window, points: Array, inside: Array) -> float:
    """How much of its own ellipsoid a class fills: 1 for a ball, and little for grains or a network.

    ``points`` ``(3, n)`` are an even sample of the window, of which those ``inside`` are the class's.
    """
    if inside.sum() <= len(points):
        return 0.0
    volume = inside.mean() * np.count_nonzero(window.valid_blocks((1, 1, 1)))
    # Along each of its axes, a solid ellipsoid's variance is a fifth of the squared radius.
    radii = np.sqrt(5 * np.linalg.eigvalsh(np.cov(points[:, inside])).clip(1e-6))
    return float(volume / (4 / 3 * np.pi * radii.prod()))
