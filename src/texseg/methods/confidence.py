"""How surely a pixel belongs to its class."""

import numpy as np

from texseg.arrays import Array, Shape
from texseg.methods.neighbours import coverage, window_totals
from texseg.methods.vectors import separations


def margin_confidence(
    distances: Array, labels: Array, centres: Array, radii: Shape = (), valid: Array | None = None
) -> Array:
    """0.5 midway between a pixel's centre and its closest rival, rising to 0.98 at its own centre.

    With ``radii``, that is judged from the mean feature vector of the pixel's window.
    """
    maps = window_totals(distances, radii, valid) if radii else list(distances)
    apart = separations(centres).clip(np.finfo(np.float32).tiny)
    own = np.zeros(labels.shape, np.float32)
    for label, distance in enumerate(maps):
        np.copyto(own, distance, where=labels == label)
    margin = np.full(labels.shape, np.inf, np.float32)
    indices = labels.astype(np.intp)
    with np.errstate(over="ignore"):
        for rival, distance in enumerate(maps):
            lead = (distance - own) / apart[rival].take(indices)
            np.minimum(margin, lead, out=margin, where=labels != rival)
        if radii:
            margin /= coverage(labels.shape, radii, valid)
        return 1 / (1 + np.exp(-4 * margin))
