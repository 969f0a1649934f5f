"""Ways to rate, from 0 to 1, how surely each pixel belongs to its class."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from texseg.arrays import Array, Shape
from texseg.methods.refiner.costs import ClassCosts, Decision
from texseg.methods.refiner.regularisers import softmin
from texseg.numerics.memberships import memberships
from texseg.numerics.neighbours import coverage, least_index, near_boundary, window_total, window_totals
from texseg.numerics.raster import Raster

# The terms of the log odds in ``Surroundings``. They rank errors, and decide no label.
_USUAL_ODDS = 2.4
_OWN_LEAD, _FAR_LEAD = 0.5, 0.8
_BOUNDARY_BESIDE, _BOUNDARIES_NEAR, _BOUNDARIES_FAR = 1.8, 3, 4.5
_RIVAL, _RIVAL_RANGE = (
    2,
    5,
)  # for another class that suits the pixel as well, and the cost over which that fades


@dataclass(frozen=True)
class Rating:
    confidence: Array
    probabilities: Array | None = None  # (classes, *shape), where the confidence is the greatest of them
    layers: dict[str, Array] = field(default_factory=dict)


class Confidence(Protocol):
    def __call__(self, costs: ClassCosts, blocks: Array, final: Decision) -> Rating:
        """``blocks`` are the labels on the costs' raster, and ``final`` those of the pixels."""


@dataclass(frozen=True)
class Margin:
    """0.5 midway between a pixel's centre and its closest rival, rising to 0.98 at its own centre."""

    separations: Array  # squared distances between the centres, as the costs are from them
    radii: Shape  # a pixel stands for the mean feature vector of this window

    def __call__(self, costs: ClassCosts, blocks: Array, final: Decision) -> Rating:
        labels, radii, valid = final.labels, self.radii, costs.window.valid
        maps = window_totals(costs.values, radii, valid) if any(radii) else list(costs.values)
        apart = self.separations.clip(np.finfo(np.float32).tiny)
        own = np.zeros(labels.shape, np.float32)
        for label, distance in enumerate(maps):
            np.copyto(own, distance, where=labels == label)
        margin = np.full(labels.shape, np.inf, np.float32)
        indices = labels.astype(np.intp)
        with np.errstate(over="ignore"):
            for rival, distance in enumerate(maps):
                lead = (distance - own) / apart[rival].take(indices)
                np.minimum(margin, lead, out=margin, where=labels != rival)
            if any(radii):
                margin /= coverage(labels.shape, radii, valid)
            return Rating(1 / (1 + np.exp(-4 * margin)))


@dataclass(frozen=True)
class Membership:
    """The largest of the pixel's fuzzy memberships."""

    fuzziness: float

    def __call__(self, costs: ClassCosts, blocks: Array, final: Decision) -> Rating:
        shares = memberships(costs.values, self.fuzziness)
        return Rating(shares.max(axis=0), shares, {"memberships": shares})


@dataclass(frozen=True)
class Probability:
    """The probability of the pixel's class, where the beliefs or else the costs are log odds."""

    def __call__(self, costs: ClassCosts, blocks: Array, final: Decision) -> Rating:
        shares = softmin(costs.values if final.beliefs is None else final.beliefs)
        # A speck that went to its neighbours is as surely theirs as it was its own class's.
        labels, likeliest = final.labels[None], least_index(-shares)[None]
        confidence = np.take_along_axis(shares, likeliest, 0)
        np.put_along_axis(shares, likeliest, np.take_along_axis(shares, labels, 0), 0)
        np.put_along_axis(shares, labels, confidence, 0)
        return Rating(confidence[0], shares)


@dataclass(frozen=True)
class Surroundings:
    """High where a block and those round it prefer their class, and low where boundaries crowd."""

    near: Shape  # radii, in blocks
    far: Shape

    def __call__(self, costs: ClassCosts, blocks: Array, final: Decision) -> Rating:
        window, pitch, touching = costs.window, costs.pitch, (1,) * blocks.ndim
        active = window.valid_blocks(pitch)

        def mean(values: Array, radii: Shape) -> Array:
            return window_total(values, radii, active) / coverage(values.shape, radii, active)

        rivals = costs.values.copy()
        own = np.take_along_axis(rivals, blocks[None], 0)[0]
        np.put_along_axis(rivals, blocks[None], np.inf, 0)
        lead = np.arcsinh(rivals.min(axis=0) - own)
        edge = near_boundary(blocks, touching, active).astype(np.float32)
        odds = _USUAL_ODDS + _OWN_LEAD * lead - _BOUNDARIES_NEAR * mean(edge, self.near)
        odds += mean(_FAR_LEAD * lead - _BOUNDARIES_FAR * edge, self.far)
        odds = Raster(np.pad(odds, 1, "edge"), pitch, pitch).interpolated(window.shape)
        beside = window_total(near_boundary(final.labels, touching, window.valid), (2,) * blocks.ndim, None)
        odds = odds - _BOUNDARY_BESIDE * np.sqrt(beside.clip(0))
        if final.band is not None and final.beliefs is not None:
            best, second = np.sort(final.beliefs, axis=1)[:, :2].T
            odds.put(final.band, odds.take(final.band) - _RIVAL * np.exp((best - second) / _RIVAL_RANGE))
        return Rating((1 / (1 + np.exp(-odds))).astype(np.float32))
