"""Ways to label a raster of class costs so that neighbours tend to agree."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from texseg.arrays import Array, Shape, columns_of
from texseg.base.threads import parallel_map
from texseg.methods.refiner.costs import ClassCosts, Decision
from texseg.numerics.contour import Contour, Contours
from texseg.numerics.neighbours import least_index, majority, near_boundary, window_radii, window_totals
from texseg.numerics.potts import Lattice, padded_count, relative_steps
from texseg.numerics.raster import blurred
from texseg.study.window import Window


class Regulariser(Protocol):
    @property
    def halo(self) -> Shape:
        """The pixels round a tile that its labels depend on."""

    def bytes_per_sample(self, n_classes: int) -> int: ...

    def __call__(self, costs: ClassCosts) -> Decision: ...


@dataclass(frozen=True)
class WindowMean:
    """The class with the least mean cost within ``halo``, which is K-means on smoothed features."""

    halo: Shape

    def bytes_per_sample(self, n_classes: int) -> int:
        return 40 + 12 * n_classes

    def __call__(self, costs: ClassCosts) -> Decision:
        means = window_totals(costs.values, self.halo, costs.window.valid) if any(self.halo) else costs.values
        return Decision(least_index(means))


@dataclass(frozen=True)
class ShrinkingWindows:
    """Charalampidis's rounds: each relabels, in a smaller window, the pixels that lie near a boundary."""

    widths: tuple[int, ...]
    steps: tuple[float, ...]

    @property
    def halo(self) -> Shape:
        radii = np.array([window_radii(width, self.steps) for width in self.widths])
        # The first smoothing, then a vote and a search for boundaries in each round.
        return tuple((radii[0] + 2 * radii.sum(axis=0)).tolist())

    def bytes_per_sample(self, n_classes: int) -> int:
        return 48 + 12 * n_classes + 2 * len(self.widths)

    def __call__(self, costs: ClassCosts) -> Decision:
        shape, valid = costs.window.shape, costs.window.valid
        labels, ambiguous = np.zeros(shape, np.uint8), np.ones(shape, bool)
        rounds, unsettled = [], []
        for width in self.widths:
            radii = window_radii(width, self.steps)
            labels = np.where(ambiguous, least_index(window_totals(costs.values, radii, valid)), labels)
            labels = np.where(ambiguous, majority(labels, costs.n_classes, radii, valid), labels)
            ambiguous = ambiguous & near_boundary(labels, radii, valid)
            rounds.append(labels + 1)
            unsettled.append(ambiguous)
        return Decision(labels, {"rounds": np.array(rounds), "ambiguous": np.array(unsettled, np.uint8)})


def contour_bytes(ndim: int, n_classes: int) -> int:
    """What a ``ShortestContour`` takes for each pixel."""
    links = ndim**2
    return 80 + 4 * links if n_classes <= 2 else 20 * links + (4 * links + 24) * padded_count(n_classes)


@dataclass(frozen=True)
class ShortestContour:
    """Chan and Vese's regions: the least weighted cost plus ``smoothness`` times the boundary's length."""

    weights: Array  # each class's λ over the features' variance
    smoothness: float
    steps: tuple[float, ...]
    iterations: int  # the most that a contour takes
    stroke_price: float = 100  # in units of the smoothness: more than any boundary round one pixel costs

    @property
    def halo(self) -> Shape:
        return tuple(math.ceil(self.iterations / 6 / step) for step in self.steps)

    def bytes_per_sample(self, n_classes: int) -> int:
        return contour_bytes(len(self.steps), n_classes)

    def __call__(self, costs: ClassCosts) -> Decision:
        return Decision(self.solver(costs.window)(self.weighted(costs), self.iterations))

    def weighted(self, costs: ClassCosts) -> Array:
        """Strokes bind, so that the contour is drawn round them."""
        values, hints = costs.values * self.weights.reshape(-1, *[1] * len(self.steps)), costs.window.hints
        if hints is not None:
            wrong = hints[hints > 0] != np.arange(1, costs.n_classes + 1)[:, None]
            values[:, hints > 0] = wrong * (1 + self.stroke_price * self.smoothness)
        return values

    def solver(self, window: Window) -> Callable[[Array, int], Array]:
        """A function from a window's weighted costs and a number of iterations to its labels."""
        if len(self.weights) == 1 or self.smoothness == 0:
            return lambda costs, _: least_index(costs)
        kind = Contour if len(self.weights) == 2 else Contours
        return kind(window.shape, self.smoothness, self.steps, window.valid).advance


@dataclass(frozen=True)
class Potts:
    """The least cost plus ``price`` for each block's side of boundary, by message passing."""

    price: float
    halo: Shape
    sweeps: int = 6

    def bytes_per_sample(self, n_classes: int) -> int:
        links = len(self.halo) ** 2  # each holds a message, with a float for each class
        return 4 * padded_count(n_classes) * (links + 4) + 40 * links

    def __call__(self, costs: ClassCosts) -> Decision:
        window, pitch = costs.window, costs.pitch
        active, steps = window.valid_blocks(pitch), relative_steps(np.multiply(pitch, window.steps))
        unary = columns_of(costs.values, active).T
        if window.hints is not None:
            unary = unary + costs.of_hints(pitch, active)
        lattice = window.cached(("lattice", pitch), lambda: Lattice.over(active, steps))
        labels = np.zeros(active.shape, np.uint8)
        labels[active] = lattice.beliefs(unary, self.price, self.sweeps).argmin(axis=1)
        return Decision(labels)


@dataclass(frozen=True)
class MeanField:
    """Each pixel's class probabilities, which its neighbours' raise by ``coupling`` in the logarithm.

    This is the mean-field approximation to a Potts model with Gaussian links.
    """

    coupling: float
    taps: tuple[Array, ...]  # the links along each axis
    iterations: int = 3

    @property
    def halo(self) -> Shape:
        return tuple(self.iterations * (len(taps) // 2) for taps in self.taps)

    def bytes_per_sample(self, n_classes: int) -> int:
        return 32 + 12 * n_classes

    def __call__(self, costs: ClassCosts) -> Decision:
        window, ones = costs.window, costs.pitch
        if window.hints is not None:
            costs.values[:, window.hints > 0] += np.transpose(costs.of_hints(ones, window.hints > 0))
        energies = costs.values.copy()

        def update(label: int) -> None:
            np.subtract(costs.values[label], blurred(energies[label], self.taps), out=energies[label])

        for _ in range(self.iterations):
            weights = softmin(energies)
            weights *= (
                np.float32(self.coupling)
                if window.valid is None
                else window.valid * np.float32(self.coupling)
            )
            parallel_map(update, range(costs.n_classes))
        return Decision(least_index(energies), beliefs=energies)


def softmin(energies: Array) -> Array:
    """Probabilities along the first axis, written over the energies."""
    np.subtract(energies.min(axis=0), energies, out=energies)
    np.exp(energies, out=energies)
    energies /= energies.sum(axis=0)
    return energies
