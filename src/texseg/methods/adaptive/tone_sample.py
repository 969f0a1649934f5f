"""A sample of tones, each with those round it, and its clustering into phases."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, at_places, median
from texseg.base.threads import checkpoint
from texseg.methods.adaptive.phase_labeller import Phases
from texseg.methods.base import class_order
from texseg.methods.sample import Sample
from texseg.numerics.vectors import separations
from texseg.study.extractor import features_at
from texseg.study.pixels import places_near

MOST_PHASES = 8  # with more, nearly every pixel is near a boundary, and no two are distinct
_FAR_WEIGHT = 0.02  # of the pixels that are not near a boundary
_FLAT = 0.01  # of the mean squared slope: flatter pixels, such as air, count for less
_RARE = 0.5  # of the largest class: a smaller one pays for its rarity, as in a Gaussian mixture
_RAREST = 0.02  # of that share, below which it pays no more
_ITERATIONS, _BOUNDARY_ITERATIONS = 8, 6
_MEDIAN_OF_CHI_SQUARED = 0.455
_LEAST_VARIANCE = 0.01  # of a class, over the pooled one
_LEAST_SPREAD = 0.05  # of two classes, over their distance


@dataclass(frozen=True)
class Clustering:
    phases: Phases
    separation: float  # of the two most alike classes
    intricacy: float  # how often pixels half a reach apart differ in class, over chance


@dataclass(frozen=True)
class ToneSample:
    """It holds no window, so a model may keep it for the numbers of classes that it has not worked out."""

    # (planes, places, n): at each pixel, and then along each axis both ways, at half the reach and at all.
    around: Array
    weights: Array
    brightness: Array

    @classmethod
    def of(cls, sample: Sample, reach: float) -> "ToneSample":
        """A class is measured within ``reach`` pixels of its boundaries."""
        steps, parts = sample.windows[0].steps, []
        lags = [np.diag([max(1, round(far / step)) for step in steps]) for far in (reach / 2, reach, 1)]
        offsets = np.vstack([np.zeros(len(steps), int), *(sign * lag for lag in lags for sign in (1, -1))])
        for window, points in zip(sample.windows, sample.points, strict=True):
            # Not kept in the window, where the texture's features may be waiting.
            maps = features_at(sample.extractor, (1,) * len(steps), window).maps
            parts.append(at_places(maps, places_near(window, points, offsets)))
        around, ahead, behind = np.split(np.concatenate(parts, axis=2), [-2 * len(steps), -len(steps)], 1)
        slopes = np.square((ahead - behind) / np.array(steps)[:, None]).sum(axis=(0, 1))
        weights = slopes / (slopes + _FLAT * slopes.mean() + 1e-20) + _FAR_WEIGHT
        return cls(around.copy(), weights, sample.brightness)

    @property
    def tones(self) -> Array:
        """``(planes, n)``."""
        return self.around[:, 0]

    def clustered(self, start: Array, names: Array) -> Clustering:
        """Lloyd's iteration, in whose later rounds only the pixels near a boundary count.

        So a threshold lies midway between its two sides, however much of each the image holds.
        """
        from texseg.kernels.phases import tally_phases

        checkpoint()
        count, hinted, (planes, all_places, _) = len(start), np.flatnonzero(names), self.around.shape
        centres, penalties = start.astype(np.float32), np.zeros(count, np.float32)
        for places in [1] * _ITERATIONS + [all_places] * _BOUNDARY_ITERATIONS * (1 < count <= MOST_PHASES):
            labels, sums, crossings = tally_phases(
                self.around, places, self.weights, _FAR_WEIGHT, centres, penalties
            )
            squares, sizes = sums[:, -2], sums[:, -1]
            pooled = squares.sum() / sizes.sum() + 1e-6
            if places > 1:
                penalties[:] = -2 * pooled / planes * np.log((sizes / (_RARE * sizes.max())).clip(_RAREST, 1))
            np.divide(sums[:, :planes], sizes[:, None], out=centres, where=sizes[:, None] > 0)
            centres[hinted] = (centres[hinted] + start[hinted]) / 2
        # Between one variance for all and each class's own, which would give blurred edges to the wider.
        variances = np.sqrt(pooled * (squares / sizes.clip(1e-9) + _LEAST_VARIANCE * pooled))
        members = np.bincount(labels, minlength=count)
        order = class_order(np.bincount(labels, self.brightness, count) / members.clip(1), names)
        fitted = centres, variances, penalties / (2 * pooled)
        phases = Phases(*(values[order].astype(np.float32) for values in fitted))
        if not 1 < count <= MOST_PHASES:
            return Clustering(phases, 0.0, 0.0)
        chance = 1 - np.square(members / len(labels)).sum() + 1e-9
        intricacy = crossings[1 : 1 + all_places // 2].mean() / len(labels) / chance
        return Clustering(phases, self._separation(centres, labels) if members.all() else 0.0, intricacy)

    def _separation(self, centres: Array, labels: Array) -> float:
        """The least Ashman's D: two centres' distance over the classes' spread along the line between."""
        squares, variances = separations(centres), []
        for label, centre in enumerate(centres):
            offsets = self.tones.compress(labels == label, axis=1) - centre[:, None]
            variances.append(median(np.square((centres - centre) @ offsets)) / _MEDIAN_OF_CHI_SQUARED)
        spreads = np.sqrt((variances + np.transpose(variances)) / 2) + _LEAST_SPREAD * squares + 1e-12
        return float((squares / spreads)[~np.eye(len(centres), dtype=bool)].min())
