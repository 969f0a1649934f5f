"""Chan-Vese's regions for given class means.

With two classes the problem is convex once each pixel may be inside in part. Any threshold of the relaxed
optimum is an exact optimum (Chan, Esedoḡlu and Nikolova), so unlike a level set it has no local minima.
"""

import math

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.threads import checkpoint
from texseg.numerics.potts import Lattice, neighbourhood

_TURN = 10  # iterations between looks at the labels
_STILL = 2e-5  # the share of pixels that may change sides in a turn once the contour has settled
_ITERATIONS_A_SWEEP = 10
_FIRST_SWEEPS = 8


def boundary_length(labels: Array, steps: tuple[float, ...], valid: Array | None) -> float:
    """The length, or in a volume the area, of the boundaries between valid pixels."""
    total = 0.0
    for offset, length in zip(*neighbourhood(steps), strict=True):
        here, there = (
            tuple(slice(max(by, 0), n + min(by, 0)) for by, n in zip(shift, labels.shape, strict=True))
            for shift in (-offset, offset)
        )
        cut = labels[here] != labels[there]
        total += float(length) * np.count_nonzero(cut if valid is None else cut & valid[here] & valid[there])
    return total


class Contour:
    """A solver that keeps its state, so that it follows slowly changing costs in a few iterations."""

    def __init__(
        self, shape: Shape, smoothness: float, steps: tuple[float, ...], valid: Array | None
    ) -> None:
        active = np.pad(np.ones(shape, bool) if valid is None else valid, 1)
        offsets, lengths = neighbourhood(steps)
        self._grid, self._inner = active.shape, (slice(1, -1),) * len(shape)
        self._jumps, self._weights = offsets @ active.strides, lengths * np.float32(smoothness)
        self._active = active.astype(np.float32).ravel()
        self._pull = np.zeros(self._grid, np.float32)
        self._inside, self._ahead = np.full((2, active.size), 0.5, np.float32)
        self._flows = np.zeros((len(offsets), active.size), np.float32)

    def advance(self, costs: Array, iterations: int) -> Array:
        """Labels 0 and 1 after at most this many more iterations, under ``costs`` of ``(2, *shape)``."""
        from texseg.kernels.cut import BLOCK, relax

        np.subtract(costs[0], costs[1], out=self._pull[self._inner])
        problem = self._pull.ravel(), self._active, self._jumps, self._weights
        state = self._inside, self._ahead, self._flows, np.empty(BLOCK, np.float32)
        for _ in range(math.ceil(iterations / _TURN)):
            checkpoint()
            before = self._inside > 0.5
            relax(*problem, _TURN, *state)
            if np.count_nonzero(before != (self._inside > 0.5)) <= _STILL * before.size:
                break
        return (self._inside.reshape(self._grid)[self._inner] > 0.5).view(np.uint8)


class Contours:
    """The same for more than two classes, by the Potts regulariser."""

    def __init__(
        self, shape: Shape, smoothness: float, steps: tuple[float, ...], valid: Array | None
    ) -> None:
        self._active = np.ones(shape, bool) if valid is None else valid
        self._lattice, self._smoothness = Lattice.over(self._active, steps), smoothness
        self._messages: Array | None = None

    def advance(self, costs: Array, iterations: int) -> Array:
        """Labels 0..K-1 under ``costs`` of ``(K, *shape)``, with the effort of ``iterations``."""
        sweeps = 2 * max(iterations // (2 * _ITERATIONS_A_SWEEP), 1)
        if self._messages is None:
            self._messages, sweeps = self._lattice.initial_messages(len(costs)), max(sweeps, _FIRST_SWEEPS)
        checkpoint()
        nodes = costs.reshape(len(costs), -1).compress(self._active.ravel(), axis=1).T
        beliefs = self._lattice.beliefs(nodes, self._smoothness, sweeps, self._messages)
        labels = np.zeros(self._active.shape, np.uint8)
        labels[self._active] = beliefs.argmin(axis=1)
        return labels
