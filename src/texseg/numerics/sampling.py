"""Even samples of indices."""

import numpy as np

from texseg.arrays import Array


def spread_indices(size: int, count: int, rng: np.random.Generator) -> Array:
    """Up to ``count`` rising indices below ``size``: one at random from each of as many equal stretches.

    A fixed stride would beat with a periodic texture.
    """
    if count >= size:
        return np.arange(size)
    bounds = np.linspace(0, size, count + 1).astype(np.int64)
    return bounds[:-1] + (rng.random(count) * np.diff(bounds)).astype(np.int64)
