"""The evidence that two parts are different textures.

No cue grows with the image. The logarithms of the cues are weighted and summed.
"""

import numpy as np

from texseg.arrays import Array
from texseg.methods.adaptive.parts import Partitioner
from texseg.methods.adaptive.tally import Tally

# Columns: the cost of a merge among few classes, and among many; the cost by appearance alone; and two
# estimates of the log odds that the parts differ, of which the higher counts. One suits large regions that
# keep apart, and the other small ones that hardly overlap in their features.
# The manual says how the weights were fitted.
_WEIGHTS = {
    "distance": (0.9, 0.6, 1.0, 1.1, 0.53),  # between the means, squared
    "metric distance": (-1.25, 0.0, 0.0, -1.37, 1.61),  # the same in the learnt metric
    "separation": (1.35, 0.4, 0.0, -0.35, -1.39),  # and against the spread within the parts
    "size": (1.3, 1.5, 0.7, 2.39, 0.86),  # n₁n₂ / (n₁ + n₂), as a share of the image
    "joint size": (0.4, 0.0, 0.0, 1.91, -1.14),
    "thickness": (-0.5, 0.3, 0.0, 0.46, -0.03),  # that size over the like mean of their perimeters
    "contact": (0.3, -1.0, 0.0, -1.41, 1.61),  # the share of that perimeter which they have in common
    "surroundings": (1.9, 1.0, 0.0, 2.67, 0.78),  # how unlike the mixes of parts round them are
    "abruptness": (0.15, 0.3, 1.0, 1.68, 1.7),  # the share of their difference that arises at their boundary
    "edge": (1.3, 0.3, 0.0, 2.14, -1.79),  # the squared change across it
    "confusion": (-0.35, -0.4, 0.0, -0.66, -0.7),  # how often a node of one looks like the other
    "overlap": (0.0, 0.0, 0.0, -1.61, -3.71),  # their spread along the line between them
    "straightness": (0.0, 0.0, 0.0, 1.76, 2.23),  # how far each reaches back from their boundary
    "fewness": (0.0, 0.0, 0.0, -1.67, -1.46),  # in a tiny image, parts differ by chance
}
_TABLE = np.array(list(_WEIGHTS.values()))
FEW, MANY, APPEARANCE = _TABLE[:, :3].T
_ODDS = _TABLE[:, 3:]
_ODDS_OFFSETS = np.array([-5.32, -7.0])
_ODDS_OF_COUNT = np.array([4.59, -0.66])  # offsets the size cues, since each of many classes is small
_AMPLE_NODES = 1300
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
    return float(np.max(evidence @ _ODDS + _ODDS_OF_COUNT * np.log(count) + _ODDS_OFFSETS))


def cues(partitioner: Partitioner, tally: Tally) -> Array:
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
    whiten = partitioner.whitening(sizes, means)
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
        np.full_like(size, max(1, _AMPLE_NODES / total)),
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
