"""Ward's agglomerative clustering of a few weighted points."""

import numpy as np

from texseg.arrays import Array
from texseg.numerics.vectors import separations


def ward_levels(
    centres: Array, sizes: Array, names: Array, last_power: float = 1
) -> dict[int, tuple[Array, Array]]:
    """For each number of clusters, their centres and names. Two whose names are not 0 are never merged.

    A ``last_power`` under 1, on the sizes in the choice of the last two, keeps a small one that stands out.
    """
    centres, sizes, names = centres.copy(), sizes.astype(float), names.copy()
    present = np.ones(len(centres), bool)
    levels: dict[int, tuple[Array, Array]] = {}
    barred = (names[:, None] * names != 0) | np.eye(len(names), dtype=bool)
    costs = np.where(barred, np.inf, separations(centres) / (1 / sizes[:, None] + 1 / sizes))
    while True:
        count = len(centres) - len(levels)
        levels[count] = centres[present], names[present]
        if count == 3:
            costs *= (1 / sizes[:, None] + 1 / sizes) ** (1 - last_power)
        kept, gone = sorted(divmod(int(costs.argmin()), len(costs)))
        if costs[kept, gone] == np.inf:
            return levels
        centres[kept] += (centres[gone] - centres[kept]) * (sizes[gone] / (sizes[kept] + sizes[gone]))
        sizes[kept] += sizes[gone]
        names[kept], present[gone] = max(names[kept], names[gone]), False
        rises = np.square(centres - centres[kept]).sum(axis=1) / (1 / sizes + 1 / sizes[kept])
        costs[kept] = costs[:, kept] = np.where(present & (names * names[kept] == 0), rises, np.inf)
        costs[gone] = costs[:, gone] = costs[kept, kept] = np.inf
