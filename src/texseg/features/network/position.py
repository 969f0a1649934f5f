"""What a network's tokens hold of their position in the view.

It is measured on noise, where nothing else differs from place to place. A regression on the study's own
images would also remove what is real, such as the sky's being at the top.
"""

import itertools

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import parallel_map
from texseg.features.network.caches import kept
from texseg.features.network.runtime import Network
from texseg.features.network.views import PATCH

_SHARE = 16  # one direction in this many is dropped
_GRAINS = (0.7, 2.0, 5.0)  # of the noise, as a Gaussian's standard deviation in pixels
_CONTRAST = 0.15


def position_directions(network: Network, side: int) -> Array:
    """The orthonormal rows along which tokens vary most with their place in a view of ``side`` patches."""

    def measure() -> bytes:
        kinds = list(itertools.product(_GRAINS, (1, 3)))
        tokens = np.mean(parallel_map(lambda kind: network(_noise(PATCH * side, *kind)), kinds, 4), axis=0)
        table = (tokens - tokens.mean(axis=(0, 1))).reshape(-1, network.width)
        return np.linalg.svd(table, full_matrices=False)[2][: network.width // _SHARE].astype("<f4").tobytes()

    return np.frombuffer(kept(f"{network.name}-{side}.position", measure), "<f4").reshape(-1, network.width)


def _noise(side: int, grain: float, n_channels: int) -> Array:
    from scipy import ndimage

    white = np.random.default_rng([round(10 * grain), n_channels]).normal(size=(side, side, n_channels))
    noise = ndimage.gaussian_filter(white, (grain, grain, 0), mode="wrap")
    levels = 255 * (0.5 + _CONTRAST * noise / noise.std()).clip(0, 1)
    return np.broadcast_to(levels, (side, side, 3)).astype(np.uint8)
