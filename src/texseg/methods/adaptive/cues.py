"""The evidence that two parts are different textures.

Every cue is a ratio, so none grows with the image. The logarithms of the cues are weighted and summed.
"""

import numpy as np

from texseg.arrays import Array
from texseg.methods.adaptive.parts import Partitioner
from texseg.methods.adaptive.tally import Tally

# Columns: the cost of a merge among few classes, and among many; the cost by appearance alone; and the
# log odds that the two parts differ. The manual says how the weights were fitted.
_WEIGHTS = {
    "distance": (0.9, 0.6, 1.0, 1.0),  # between the means, squared, in the features' own units
    "metric distance": (-1.25, 0.0, 0.0, -1.5),  # the same in the learnt metric
    "separation": (1.35, 0.4, 0.0, 0.0),  # and against the spread within the parts
    "size": (1.3, 1.5, 0.7, 1.9),  # n₁n₂ / (n₁ + n₂), as a share of the image
    "joint size": (0.4, 0.0, 0.0, 0.7),
    "thickness": (-0.5, 0.3, 0.0, 1.1),  # that size over the like mean of their perimeters
    "contact": (0.3, -1.0, 0.0, -1.6),  # the share of that perimeter which they have in common
    "surroundings": (1.9, 1.0, 0.0, 1.1),  # how unlike the mixes of parts round them are
    "abruptness": (0.15, 0.3, 1.0, 1.75),  # the share of their difference that arises at their boundary
    "edge": (1.3, 0.3, 0.0, 2.1),  # the squared change across it
    "confusion": (-0.35, -0.4, 0.0, 0.4),  # how often a node of one looks like the other
    "overlap": (0.0, 0.0, 0.0, -2.45),  # their variances along the line between them, over its squared length
    "straightness": (0.0, 0.0, 0.0, 2.0),  # how far each reaches back from their boundary
}
FEW, MANY, APPEARANCE, _ODDS = np.array(list(_WEIGHTS.values())).T
_ODDS_OFFSET = -6.2
_ODDS_OF_COUNT = 2.05  # offsets the size cue, since each of many classes is small
_ENTROPIES = (1.0, 1.7)  # as of three equal classes, and of five or six


def in_context(tally: Tally) -> Array:
    """The weights of the usual cost. Among few classes all touch, so contact then says little."""
    entropy = -tally.shares @ np.log(tally.shares)
    return FEW + (MANY - FEW) * np.interp(entropy, _ENTROPIES, (0, 1))


def by_appearance(tally: Tally) -> Array:
    """The weights of a cost that keeps a thin phase which always lies beside another."""
    return APPEARANCE


def log_odds(evidence: Array, count: int) -> float:
    """That the most alike two of ``count`` classes are different textures, given their cues."""
    return float(evidence @ _ODDS + _ODDS_OF_COUNT * np.log(count) + _ODDS_OFFSET)


def cues(cutter: Partitioner, tally: Tally) -> Array:
    """Logarithms, ``(parts, parts, cues)``."""
    sizes, total = tally.sizes, tally.sizes.sum()
    means = tally.points / sizes[:, None]
    crossings = tally.crossings * (1 - np.eye(len(tally)))[..., None]
    links, edges = (crossings[..., column] + crossings[..., column].T for column in (0, 1))
    jumps = np.einsum("ijd,ijd->ij", crossings[..., 2:], means[:, None] - means)
    rims = links.sum(axis=1) + 1
    rim, size, apart = _harmonic(rims), _harmonic(sizes), _squared_distances(means)
    # Where two parts hardly touch, their boundary is taken to be like the usual one.
    imagined = 0.05 * rim + 1
    mixes = np.sqrt(tally.neighbours / (tally.neighbours.sum(axis=1, keepdims=True) + 1))
    whiten = cutter.whitening(sizes, means)
    separations = _squared_distances(means @ whiten)
    spreads = (
        _spreads(tally.squares / sizes[:, None, None], means, means @ whiten @ whiten.T) / separations**2
    )
    found = [
        _squared_distances(tally.vectors / sizes[:, None]),
        apart,
        separations,
        size / total,
        np.add.outer(sizes, sizes) / total,
        size / rim,
        links / rim + 0.1,
        1.01 - mixes @ mixes.T,
        np.maximum(((jumps + jumps.T) / apart + 0.7 * imagined) / (links + imagined), 0.05),
        (edges + (edges.sum() + 1e-6) / rims.sum() * imagined) / (links + imagined),
        (tally.confusions + tally.confusions.T) / size + 0.05,
        spreads + spreads.T + 0.002,
        (tally.neighbours + 6) / (links + 3),
    ]
    return np.log(found).transpose(1, 2, 0)


def _spreads(squares: Array, means: Array, axes: Array) -> Array:
    """``[i, j]``: the variance of part ``i`` along ``axes[i] - axes[j]``."""
    lines = axes[:, None] - axes
    covariances = squares - means[:, :, None] * means[:, None]
    return np.einsum("ijd,ijd->ij", lines @ covariances, lines).clip(0)


def _squared_distances(rows: Array) -> Array:
    products = rows @ rows.T
    lengths = products.diagonal()
    return np.maximum(lengths[:, None] + lengths - 2 * products, 1e-9)


def _harmonic(values: Array) -> Array:
    inverses = 1 / values
    return 1 / (inverses[:, None] + inverses)
