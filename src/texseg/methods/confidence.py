"""How surely a pixel belongs to its class."""

import numpy as np

from texseg.arrays import Array, Shape
from texseg.numerics.neighbours import coverage, window_totals


def margin_confidence(
    distances: Array, labels: Array, separations: Array, radii: Shape, valid: Array | None
) -> Array:
    """0.5 midway between a pixel's centre and its closest rival, rising to 0.98 at its own centre.

    ``distances`` and the centres' ``separations`` are squared. With ``radii``, a pixel stands for the
    mean feature vector of its window.
    """
    maps = window_totals(distances, radii, valid) if any(radii) else list(distances)
    apart = separations.clip(np.finfo(np.float32).tiny)
    own = np.zeros(labels.shape, np.float32)
    for label, distance in enumerate(maps):
        np.copyto(own, distance, where=labels == label)
    margin = np.full(labels.shape, np.inf, np.float32)
    indices = labels.astype(np.intp)
    with np.errstate(over="ignore"):
        for rival, distance in enumerate(maps):
            lead = (distance - own) / apart[rival].take(indices)
            np.minimum(margin, lead, out=margin, where=labels != rival)
        if any(radii):
            margin /= coverage(labels.shape, radii, valid)
        return 1 / (1 + np.exp(-4 * margin))
