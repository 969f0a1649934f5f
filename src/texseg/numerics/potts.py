"""The spatial regulariser: the labels with the least total cost plus boundary length."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from texseg.arrays import Array, trim


def padded_count(classes: int) -> int:
    """The floats that the kernel keeps for so many classes."""
    from texseg.kernels.messages import LANES

    return -(-classes // LANES) * LANES


def relative_steps(sides: Iterable[float]) -> tuple[float, ...]:
    """The sides of a block, in units of its shortest."""
    sides = tuple(sides)
    return tuple(round(side / min(sides), 3) for side in sides)


@lru_cache
def neighbourhood(steps: tuple[float, ...], diagonals: bool = True) -> tuple[Array, Array]:
    """Offsets to the later neighbours along axes and any face diagonals, and what cutting each link costs.

    The costs are fitted so that a flat boundary at any angle costs its area, for each unit of pixel volume.
    """
    ndim = len(steps)
    later = (o for o in itertools.product((-1, 0, 1), repeat=ndim) if o > (0,) * ndim)
    offsets = np.array([offset for offset in later if np.count_nonzero(offset) <= 1 + diagonals])
    normals = np.random.default_rng(0).normal(size=(200, ndim))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    normals = np.concatenate([normals[:, order] for order in itertools.permutations(range(ndim))])
    mirrored = np.concatenate([normals * signs for signs in itertools.product((-1, 1), repeat=ndim)])
    links = offsets * np.array(steps)
    costs = np.linalg.norm(links, axis=1) ** -(ndim + 1.0)
    crossings = np.abs(mirrored @ links.T)
    for _ in range(30):  # multiplicative least squares, which keeps every cost positive
        costs *= crossings.sum(0) / (crossings.T @ (crossings @ costs))
    return offsets, costs.astype(np.float32)


@dataclass(frozen=True)
class Lattice:
    """The links between the active pixels of a grid. Nodes are those pixels in C order."""

    edges: Array  # (nodes, 2 * directions): each node's links to later nodes, then to earlier ones
    later: Array  # (nodes, directions): the node at the far end of a link, or the node itself
    lengths: Array  # (nodes, directions): the boundary that cutting a link makes; 0 where there is none
    outer_lengths: Array  # of each node's links to pixels that are not active

    @classmethod
    def over(cls, active: Array, steps: tuple[float, ...], diagonals: bool = True) -> "Lattice":
        """Without ``diagonals`` it is far quicker, and boundaries lean towards the axes."""
        from texseg.kernels.messages import link

        offsets, costs = neighbourhood(tuple(steps), diagonals)
        padded = np.zeros([side + 2 for side in active.shape], bool)
        trim(padded, (1,) * active.ndim)[...] = active
        return cls(*link(np.flatnonzero(padded), padded.size, offsets @ padded.strides, costs))

    @property
    def trust(self) -> float:
        """The share of a node's belief that it passes on. Any more, and the first sweep floods regions."""
        return 1 / self.later.shape[1]

    def weights(self, prices: Array | float) -> Array:
        """The cost of cutting each link, and a last 0 for those that are missing."""
        return np.append(self.lengths * np.asarray(prices, np.float32), np.float32(0))

    def initial_messages(self, classes: int) -> Array:
        """The messages before any has been passed."""
        return np.zeros((self.lengths.size + 1, padded_count(classes)), np.float32)

    def beliefs(
        self, costs: Array, prices: Array | float, sweeps: int, messages: Array | None = None
    ) -> Array:
        """Each node's cost for each class once its neighbours have had their say; the least wins.

        ``costs`` is (nodes, classes). ``prices`` is the cost of a unit of boundary, or one for each link.
        Given ``messages`` are updated in place, so that a call with even ``sweeps`` can be carried on.
        """
        from texseg.kernels.messages import IMPOSSIBLE, pass_messages

        nodes, classes = costs.shape
        messages = self.initial_messages(classes) if messages is None else messages
        padded = np.full((nodes, messages.shape[1]), IMPOSSIBLE, np.float32)
        padded[:, :classes] = costs
        beliefs = np.empty_like(padded)
        pass_messages(padded, self.edges, self.weights(prices), self.trust, sweeps, messages, beliefs)
        return beliefs[:, :classes]
