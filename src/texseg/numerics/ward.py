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
    levels = {}
    while True:
        levels[len(centres)] = centres, names
        allowed = np.triu(np.outer(names, names) == 0, 1)
        if not allowed.any():
            return levels
        size_power = last_power if len(centres) == 3 else 1
        costs = separations(centres) * (np.outer(sizes, sizes) / np.add.outer(sizes, sizes)) ** size_power
        pair = list(divmod(int(np.where(allowed, costs, np.inf).argmin()), len(centres)))
        merged = np.average(centres[pair], axis=0, weights=sizes[pair]), sizes[pair].sum(), names[pair].max()
        centres, sizes, names = (
            np.insert(np.delete(values, pair, axis=0), pair[0], joint, axis=0)
            for values, joint in zip((centres, sizes, names), merged, strict=True)
        )
