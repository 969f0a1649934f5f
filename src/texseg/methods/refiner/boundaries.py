"""Moving the boundaries between blocks to the pixel, in a band that narrows as its samples do."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array, Shape, at_places
from texseg.methods.refiner.costs import ClassCosts, Decision
from texseg.numerics.neighbours import near_boundary
from texseg.numerics.potts import Lattice, relative_steps
from texseg.numerics.raster import repeated


@dataclass(frozen=True)
class BoundaryPass:
    radius: int  # of the band, in samples of the labels so far
    price: float  # of a unit of boundary
    block_weight: float  # of the blocks' costs, beside the pixels'


@dataclass(frozen=True)
class BoundaryPlacer:
    """A Potts model in the band: on the blocks, then at half the pitch, and so on. The last pass repeats."""

    contrast: float  # the usual squared difference in colour between two pixels
    passes: tuple[BoundaryPass, ...] = (
        BoundaryPass(2, 3.5, 0.4),
        BoundaryPass(1, 6, 0.3),
        BoundaryPass(1, 8, 0.3),
    )
    sweeps: int = 6

    def __call__(self, costs: ClassCosts, blocks: Array) -> Decision:
        """The labels of the pixels, from those of the blocks."""
        window, pitch = costs.window, costs.pitch

        def band_of(labels: Array, radius: int) -> Array:
            valid = None if window.valid is None else window.valid_blocks(pitch)
            return near_boundary(labels, (radius,) * labels.ndim, valid)

        first, *later = self.passes
        found = self._moved(costs, blocks.copy(), band_of(blocks, first.radius), pitch, first)
        for step in itertools.chain(later, itertools.repeat(later[-1])):
            if max(pitch) == 1:
                break
            band = band_of(found.labels, step.radius)
            splits = tuple(side if side % 2 else 2 for side in pitch)
            pitch = tuple(side // count for side, count in zip(pitch, splits, strict=True))
            grid = tuple(slice(-(-n // side)) for n, side in zip(window.shape, pitch, strict=True))
            labels = np.ascontiguousarray(repeated(found.labels, splits)[grid])
            found = self._moved(costs, labels, repeated(band, splits)[grid], pitch, step)
        return found

    def _moved(
        self, costs: ClassCosts, labels: Array, band: Array, pitch: Shape, step: BoundaryPass
    ) -> Decision:
        window, price = costs.window, np.float32(step.price)
        band = band if window.valid is None else band & window.valid_blocks(pitch)
        places = np.flatnonzero(band)
        if not len(places):
            return Decision(labels)
        corners = np.array(np.unravel_index(places, band.shape)) * np.array(pitch)[:, None]
        unary, colours = _pixel_evidence(costs, corners, pitch)
        blocks = np.ravel_multi_index(
            tuple(corners // np.array(costs.pitch)[:, None]), costs.values.shape[1:]
        )
        unary += np.float32(step.block_weight) * at_places(costs.values, blocks).T

        lattice = Lattice.over(band, relative_steps(np.multiply(pitch, window.steps)))
        # The samples just outside the band keep their labels, and so hold its rim.
        unary[np.arange(len(places)), labels.take(places)] -= price * lattice.outer_lengths
        if window.hints is not None:
            unary += costs.of_hints(pitch, band)
        changes: Any = sum(np.square(channel.take(lattice.later) - channel[:, None]) for channel in colours)
        prices = price / (1 + changes / np.float32(self.contrast))  # boundaries follow edges
        beliefs = lattice.beliefs(unary, prices, self.sweeps)
        labels.put(places, beliefs.argmin(axis=1))
        return Decision(labels, band=places, beliefs=beliefs)


def _pixel_evidence(costs: ClassCosts, corners: Array, pitch: Shape) -> tuple[Array, Array]:
    """The mean costs ``(samples, classes)`` and colours ``(channels, samples)`` of a few pixels in each."""
    assert costs.at_pixels is not None
    ndim, count = corners.shape
    inside = np.array(list(itertools.product(*(range(p // 4, p, max(1, p // 2)) for p in pitch)))).T
    terms, colours = costs.at_pixels((corners[:, None] + inside[..., None]).reshape(ndim, -1))
    unary = terms.reshape(-1, count, costs.n_classes).sum(axis=0) / np.float32(inside.shape[1])
    return unary, colours.reshape(len(colours), -1, count).mean(axis=1)
