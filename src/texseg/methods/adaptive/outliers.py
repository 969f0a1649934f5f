"""Bounding what a scale bar, a hair or a glint can do. Each is small or thin, and far from the usual."""

import numpy as np

from texseg.arrays import Array, Shape, median
from texseg.numerics.neighbours import opened, window_total
from texseg.numerics.vectors import Vectors

_WIDEST = {2: 36, 3: 8}  # pixels, at scale 1: a wider region stays as it is, however much it stands out
_USUAL, _OUTLYING = 0.9, 1.5  # a quantile of the distances from the median, and the factor on it
_WEIGHT = 0.05  # of an outlier, in the size of its part
_PLAIN = 0.01  # the usual distance over the largest, on a plain ground
_EXTREME_TONE = 0.48  # from the middle of the range: black or white
_EXTREME_SHARE = 0.2  # of a node's pixels


def are_extreme(brightness: Array) -> Array:
    return np.abs(brightness - np.float32(0.5)) > _EXTREME_TONE


def tame(table: Array, active: Array, extreme: Array, sides: tuple[float, ...]) -> Array:
    """Draw the outliers in ``(entries, nodes)`` towards the median, and give how much each node is to count.

    ``extreme`` is the share of black or white pixels at each place of the grid ``active``, and ``sides``
    are those of a node.
    """
    widths: Shape = tuple(int(_WIDEST[len(sides)] / side) | 1 for side in sides)
    centre = median(table[:, :: 1 + table.shape[1] // 512])[:, None]
    radii = np.zeros(active.shape, np.float32)
    radii[active] = own = np.sqrt(Vectors.of(table).distances(centre.T)[0])
    usual = np.quantile(own, _USUAL)
    if usual <= _PLAIN * radii.max():  # on a plain ground, the outliers are all there is to see
        return np.ones(len(own))
    limits = _OUTLYING * np.maximum(opened(radii, widths), np.float32(usual))
    far = np.flatnonzero(own > limits[active])
    table[:, far] = centre + (table[:, far] - centre) * (limits[active][far] / own[far])
    burnt = extreme > _EXTREME_SHARE
    blemishes = (radii > limits) | (burnt & ~opened(burnt, widths) & (radii > usual))
    beside = window_total(blemishes, (1,) * active.ndim, None)[active] > 1e-6
    return np.where(beside, _WEIGHT, 1)
