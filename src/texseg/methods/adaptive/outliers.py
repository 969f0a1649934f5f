"""Bounding what a scale bar, a hair or a glint can do. Each is small or thin, and far from the usual."""

import numpy as np

from texseg.arrays import Array, Shape
from texseg.numerics.neighbours import opened, window_total

_WIDEST = {2: 36, 3: 8}  # pixels, at scale 1: a wider region stays as it is, however much it stands out
_USUAL, _OUTLYING = 0.9, 1.5  # a quantile of the distances from the median, and the factor on it
_WEIGHT = 0.05  # of an outlier, in the size of its part
_PLAIN = 0.01  # the usual distance over the largest, on a plain ground
_EXTREME_TONE = 0.48  # from the middle of the range: black or white
_EXTREME_SHARE = 0.2  # of a node's pixels


def are_extreme(brightness: Array) -> Array:
    return np.abs(brightness - np.float32(0.5)) > _EXTREME_TONE


def tamed(vectors: Array, active: Array, extreme: Array, sides: tuple[float, ...]) -> tuple[Array, Array]:
    """The nodes' vectors with outliers drawn in towards the median, and how much each node is to count.

    ``extreme`` is the share of black or white pixels at each place of the grid ``active``, and ``sides``
    are those of a node.
    """
    widths: Shape = tuple(int(_WIDEST[len(sides)] / side) | 1 for side in sides)
    centre = np.median(vectors[:: 1 + len(vectors) // 512], axis=0)
    offsets, radii = vectors - centre, np.zeros(active.shape, np.float32)
    radii[active] = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    usual = np.quantile(radii[active], _USUAL)
    if usual <= _PLAIN * radii.max():  # on a plain ground, the outliers are all there is to see
        return vectors, np.ones(len(vectors))
    limits = _OUTLYING * np.maximum(opened(radii, widths), np.float32(usual))
    offsets *= (limits / np.maximum(radii, limits))[active, None]
    burnt = extreme > _EXTREME_SHARE
    blemishes = (radii > limits) | (burnt & ~opened(burnt, widths) & (radii > usual))
    beside = window_total(blemishes, (1,) * active.ndim, None)[active] > 1e-6
    return offsets + centre, np.where(beside, _WEIGHT, 1)
