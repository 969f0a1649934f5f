"""The fringe of a strong edge, where filters answer to the edge and not to the texture on either side."""

import itertools
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape, trim
from texseg.methods.adaptive.pixels import Pixels
from texseg.numerics.neighbours import neighbour_offsets, opened, window_total
from texseg.numerics.raster import block_means
from texseg.study.window import Window


@dataclass(frozen=True)
class Fringes:
    """Each cell in a fringe takes the features of a cell of its own tone that lies clear of it."""

    reach: int  # of the filters, in cells
    strength: float = 10.0  # of a step in tone, over the changes on its rougher side
    least_step: float = 0.3  # of the image's range
    distance_price: float = 0.01  # in tone, for each cell between a donor and the cell that it stands in for

    def cleared(self, table: Array, window: Window, cell: Shape, pixel_reach: Shape) -> Array:
        """``(entries, *cells)`` with no fringes."""

        def find() -> tuple[Array, Array]:
            return self._donors(
                block_means(Pixels.of(window, pixel_reach).inner, cell), window.valid_blocks(cell)
            )

        takers, donors = window.cached(("fringes", cell, self), find)
        if not len(takers):
            return table
        flat = table.reshape(len(table), -1).copy()
        flat[:, takers] = flat[:, donors]
        return flat.reshape(table.shape)

    def _donors(self, tones: Array, active: Array) -> tuple[Array, Array]:
        """The flat indices of the cells in fringes, and of those that stand in for them."""
        ndim, steps = active.ndim, _steps(tones)
        # Padded with calm, so that an edge near the border is not taken for a rough region.
        roughness = trim(opened(np.pad(_smoothed(steps), 1), (2 * self.reach + 3,) * ndim), (1,) * ndim)
        edges = active & (steps > np.maximum(self.strength * roughness, self.least_step))
        if not edges.any():
            return np.zeros(0, int), np.zeros(0, int)
        fringe = window_total(edges, (self.reach - 2,) * ndim, None) > 1e-6  # a step is seen two cells off
        takers, clear = np.flatnonzero(fringe & active), (active & ~fringe).ravel()
        places, tones = np.array(np.unravel_index(takers, active.shape)), tones.reshape(len(tones), -1)
        # A donor must be nearer in tone than the middle of the step is.
        least, donors = np.maximum(steps.ravel()[takers], self.least_step) / 2, takers.copy()
        for way, distance in itertools.product(neighbour_offsets(ndim), range(1, self.reach + 3)):
            near = np.ravel_multi_index(tuple(places + distance * way[:, None]), active.shape, mode="clip")
            misfit = np.abs(tones[:, near] - tones[:, takers]).mean(axis=0) + self.distance_price * distance
            better = clear[near] & (misfit < least)
            least[better], donors[better] = misfit[better], near[better]
        return takers, donors


def _smoothed(values: Array) -> Array:
    ones = (1,) * values.ndim
    return trim(window_total(np.pad(values, 1, "edge"), ones, None), ones)


def _steps(tones: Array) -> Array:
    """The largest change in tone between the three cells before each and the three after, along any axis."""
    steps = np.zeros(tones.shape[1:], np.float32)
    for channel in tones:
        padded = np.pad(_smoothed(channel), 2, "edge")
        for axis in range(channel.ndim):
            change = np.roll(padded, 2, axis) - np.roll(padded, -2, axis)
            np.maximum(steps, np.abs(trim(change, (2,) * channel.ndim)), out=steps)
    return steps
