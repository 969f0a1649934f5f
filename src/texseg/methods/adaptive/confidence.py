"""How surely each pixel belongs to its class."""

import numpy as np

from texseg.arrays import Array, Shape
from texseg.methods.adaptive.boundaries import Placed
from texseg.numerics.neighbours import coverage, near_boundary, window_total
from texseg.numerics.raster import Raster

_RADII = {2: (3, 7), 3: (2, 4)}  # near and far, in cells


def confidence(
    placed: Placed, valid: Array | None, cells: Array, active: Array, costs: Array, cell: Shape
) -> Array:
    """High where a cell and those round it prefer their class, and low where boundaries crowd.

    ``placed`` and ``valid`` are the pixels', ``cells`` and ``active`` the cells', and ``costs`` is
    ``(*cells, classes)``.
    """
    labels, touching = placed.labels, (1,) * len(cell)
    near, far = ((radius,) * len(cell) for radius in _RADII[len(cell)])

    def mean(values: Array, radii: Shape) -> Array:
        return window_total(values, radii, active) / coverage(values.shape, radii, active)

    own = np.take_along_axis(costs, cells[..., None], -1)[..., 0]
    rivals = costs.copy()
    np.put_along_axis(rivals, cells[..., None], np.inf, -1)
    lead = np.arcsinh(rivals.min(axis=-1) - own)
    edge = near_boundary(cells, touching, active).astype(np.float32)
    odds = 2.4 + 0.5 * lead - 3 * mean(edge, near) + mean(0.8 * lead - 4.5 * edge, far)
    odds = Raster(np.pad(odds, 1, "edge"), cell, cell).interpolated(labels.shape)
    beside = window_total(near_boundary(labels, touching, valid), (2,) * len(cell), None)
    odds = odds - 1.8 * np.sqrt(beside.clip(0))
    best, second = np.sort(placed.beliefs, axis=1)[:, :2].T
    odds.put(placed.band, odds.take(placed.band) - 2 * np.exp((best - second) / 5))
    return (1 / (1 + np.exp(-odds))).astype(np.float32)
