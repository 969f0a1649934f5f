"""The fine reading: phases that differ in tone or colour, measured beside their boundaries."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.base.cached import cached_property
from texseg.base.threads import checkpoint
from texseg.features.tone import ToneExtractor
from texseg.methods.adaptive.phase_labeller import PhaseLabeller, Phases
from texseg.methods.base import class_order
from texseg.methods.levels import chosen_count, kept_counts
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.confidence import Probability
from texseg.methods.refiner.cores import Cores, solidity
from texseg.methods.refiner.regularisers import MeanField
from texseg.methods.sample import Sample
from texseg.numerics.codebooks import codebook
from texseg.numerics.neighbours import least_index
from texseg.numerics.raster import gaussian_taps
from texseg.numerics.vectors import Vectors
from texseg.numerics.ward import ward_levels
from texseg.study.extractor import features_at
from texseg.study.pixels import moved
from texseg.study.study import Study

DISTINCT = 2.7  # Ashman's D, from median spreads. The slices of one hump have about 2.2
_SAMPLES = {2: 8000, 3: 32_000}  # a volume's phases grade into each other, so chance moves them further
_PROTOTYPES = 32
_REACH = {2: 20, 3: 10}  # pixels: a class is measured within this of its boundaries
_FAR_WEIGHT = 0.02  # of the pixels beyond that
# A hot lesion fills far less of a loose box than of a picture, and must outrank the outline of the body.
_SIZE_POWER = {2: 1.0, 3: 0.5}
_FLAT = 0.01  # of the mean squared slope: flatter pixels, such as air, count for less
_RARE = 0.5  # of the largest class: a smaller one pays for its rarity, as in a Gaussian mixture
_RAREST = 0.02  # of that share, below which it pays no more
_ITERATIONS, _BOUNDARY_ITERATIONS = 8, 6
_MOST_PHASES = 8  # with more, nearly every pixel is near a boundary, and no two are distinct
_NEIGHBOURHOOD = {2: 2.0, 3: 1.2}  # σ, in pixels
_COUPLING = 6.0  # at smoothness 1
_CLEAR = 4.0  # a separation at which pixels speak for themselves
_CLEAR_SMOOTHNESS, _CLEAR_LINING = 0.3, 12.0
_LEAST_REGION = 4
_GRADED = 3.0  # a separation below that of any even body, however blurred its rim
_SOLID = 0.4  # of its ellipsoid, that one body fills
_PERSISTENT = 0.9  # an intricacy below which two classes hold from place to place
_MEDIAN_OF_CHI_SQUARED = 0.455
_LEAST_VARIANCE = 0.01  # of a class, over the pooled one
_LEAST_SPREAD = 0.05  # of two classes, over their distance
_RULE = "The score is the number of classes where all are distinct in tone, and otherwise under 2."


@dataclass(frozen=True)
class Clustering:
    phases: Phases
    separation: float  # of the two most alike classes
    intricacy: float  # how often pixels half a reach apart differ in class, over chance


class Tones:
    """A sample of a study's tones, and their clusterings. Each is worked out when first needed."""

    def __init__(self, study: Study, n_classes: int | None) -> None:
        self.study, self.n_classes = study, n_classes
        self._clusterings: dict[int, Clustering] = {}

    @cached_property
    def extractor(self) -> ToneExtractor:
        return ToneExtractor.of(self.study)

    @cached_property
    def sample(self) -> Sample:
        self.study.budget_for(self.extractor)
        return Sample.of(self.study, self.extractor, count=_SAMPLES[self.study.ndim])

    @cached_property
    def _measured(self) -> tuple[Array, Array, Array, Array]:
        """The tones ``(planes, n)``, those round each ``(planes, partners * n)``, weights and brightness."""
        study, sample, pixel = self.study, self.sample, (1,) * self.study.ndim
        reach, parts = _REACH[study.ndim] * (study.scale or 1), []
        offsets = [
            np.diag([max(1, round(far / step)) for step in study.steps]) for far in (1, reach / 2, reach)
        ]
        offsets = [
            np.zeros(study.ndim, int),
            *(sign * way for ways in offsets for sign in (1, -1) for way in ways),
        ]
        for window, points in zip(sample.windows, sample.points, strict=True):
            # Not kept in the window, where the texture's features may be waiting.
            maps = features_at(self.extractor, pixel, window).maps
            parts.append(np.stack([maps[:, *moved(window, points, offset)] for offset in offsets], axis=1))
        here, ahead, behind, around = np.split(
            np.concatenate(parts, axis=2), 1 + study.ndim * np.arange(3), axis=1
        )
        slopes = np.square((ahead - behind) / np.array(study.steps)[:, None]).sum(axis=(0, 1))
        weights = slopes / (slopes + _FLAT * slopes.mean() + 1e-20) + _FAR_WEIGHT
        return here[:, 0].copy(), around.reshape(len(around), -1), weights, sample.brightness

    @cached_property
    def _starts(self) -> dict[int, tuple[Array, Array]]:
        """For each number of classes, centres and their hinted labels."""
        tones, _, weights, _ = self._measured
        centres = codebook(
            tones, max(_PROTOTYPES, 2 * (self.n_classes or 1)), np.random.default_rng(self.study.seed)
        )
        sizes = np.bincount(Vectors.of(tones).nearest(centres)[0], weights, len(centres))
        centres, sizes, names = centres[sizes > 0], sizes[sizes > 0], np.zeros(np.count_nonzero(sizes), int)
        hinted, anchors = self.sample.strokes(tones)
        if anchors:
            centres, names = np.vstack([anchors.means, centres]), np.r_[hinted, names]
            sizes = np.r_[np.full(len(hinted), sizes.sum() / len(hinted)), sizes]
        return ward_levels(centres, sizes, names, _SIZE_POWER[self.study.ndim])

    @property
    def counts(self) -> list[int]:
        """The numbers of classes that can be had."""
        return sorted(k for k in self._starts if k >= max(self.study.hint_labels, default=1))

    def clustering(self, n_classes: int) -> Clustering:
        if n_classes not in self._clusterings:
            self._clusterings[n_classes] = self._clustered(*self._starts[n_classes])
        return self._clusterings[n_classes]

    def _clustered(self, start: Array, names: Array) -> Clustering:
        """Lloyd's iteration, in whose later rounds only the pixels near a boundary count.

        So a threshold lies midway between its two sides, however much of each the image holds.
        """
        checkpoint()
        (tones, partners, all_weights, brightness), count = self._measured, len(start)
        points, around = Vectors.of(tones), Vectors.of(partners)
        centres, penalties, crossings = start.copy(), np.zeros((count, 1), np.float32), np.zeros((1, 1))
        for turn in range(_ITERATIONS + _BOUNDARY_ITERATIONS * (1 < count <= _MOST_PHASES)):
            distances, weights = points.distances(centres), all_weights
            labels = least_index(distances + penalties)
            if turn >= _ITERATIONS:
                crossings = (
                    least_index(around.distances(centres) + penalties).reshape(-1, len(labels)) != labels
                )
                weights = weights * (_FAR_WEIGHT + crossings.any(axis=0))
            squares = weights * np.take_along_axis(distances, labels[None], 0)[0]
            sizes, pooled = np.bincount(labels, weights, count), squares.sum() / weights.sum() + 1e-6
            if turn >= _ITERATIONS:
                rarity = np.clip(sizes / sizes.max() / _RARE, _RAREST, 1)
                penalties[:, 0] = -2 * pooled / len(tones) * np.log(rarity)
            sums = np.array([np.bincount(labels, weights * plane, count) for plane in tones]).T
            centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
            centres[names > 0] = (centres[names > 0] + start[names > 0]) / 2
        # Between one variance for all and each class's own, which would give blurred edges to the wider.
        variances = np.sqrt(
            pooled * (np.bincount(labels, squares, count) / sizes.clip(1e-9) + _LEAST_VARIANCE * pooled)
        )
        members = np.bincount(labels, minlength=count)
        order = class_order(np.bincount(labels, brightness, count) / members.clip(1), names)
        phases = Phases(
            *(
                values[order].astype(np.float32)
                for values in (centres, variances, penalties[:, 0] / (2 * pooled))
            )
        )
        chance = 1 - np.square(members / len(labels)).sum() + 1e-9
        intricacy = crossings[: 2 * self.study.ndim].mean() / chance
        return Clustering(phases, _separation(tones, centres, labels), float(intricacy))

    def _cores(self) -> Cores | None:
        """For a volume that holds one bright body, whose uneven tone grades into that of its surroundings."""
        study = self.study
        if study.ndim == 2 or study.n_channels > 1 or study.hint_labels or 2 not in self.counts:
            return None
        found, windows, points = self.clustering(2), self.sample.windows, self.sample.points
        uneven = found.phases.variances[1] > found.phases.variances[0] and found.separation < _GRADED
        if not uneven or not set(windows) <= set(study.whole_windows()):  # a part shows no body's shape
            return None
        inside = Vectors.of(self._measured[0]).nearest(found.phases.centres)[0] == 1
        chosen = np.split(inside, np.cumsum([len(at.T) for at in points])[:-1])
        if np.median(list(map(solidity, windows, points, chosen))) < _SOLID:
            return None
        return Cores(tuple(round(_REACH[3] * (study.scale or 1) / step) for step in study.steps))

    def _score(self, n_classes: int) -> float:
        found = self.clustering(n_classes)
        if n_classes == 1 or found.separation > DISTINCT:
            return n_classes
        # Two classes that hold from place to place are worth having, even if one grades into the other.
        return 1.5 if n_classes == 2 and found.intricacy < _PERSISTENT else found.separation / DISTINCT

    def labeller(self, smoothness: float | None, reason: str | None) -> PhaseLabeller:
        study = self.study
        separation = max((self.clustering(count).separation for count in self.counts[:3]), default=0)
        clarity = float(np.interp(separation, (DISTINCT, _CLEAR), (0, 1)))
        smoothness = round(1 - clarity * (1 - _CLEAR_SMOOTHNESS), 3) if smoothness is None else smoothness
        scores = {
            k: self._score(k) for k in kept_counts(self.counts, min(self.n_classes or 1, len(self._starts)))
        }
        chosen = chosen_count(scores, self.n_classes, study)
        summary = {
            "detail": "fine",
            "scale": study.scale or 1.0,
            "smoothness": smoothness,
            "class_scores": [[k, round(score, 3)] for k, score in scores.items()],
            "class_rule": _RULE,
        } | ({"reason": reason} if reason else {})
        sigma = _NEIGHBOURHOOD[study.ndim] * (study.scale or 1)
        regulariser = MeanField(
            _COUPLING * smoothness, tuple(gaussian_taps(sigma / step) for step in study.steps)
        )
        refiner = Refiner(regulariser, Probability(), least_region=_LEAST_REGION, cores=self._cores())
        return PhaseLabeller(
            {k: self.clustering(k).phases for k in scores}, chosen, refiner, summary, clarity * _CLEAR_LINING
        )


def _separation(tones: Array, centres: Array, labels: Array) -> float:
    """The least Ashman's D: two centres' distance over the classes' spread along the line between them."""
    if not 1 < len(centres) <= _MOST_PHASES or len(np.unique(labels)) < len(centres):
        return 0.0
    squares = Vectors.of(centres.T).distances(centres)
    offsets = [
        (tones.T[labels == label] - centre) @ (centres - centre).T for label, centre in enumerate(centres)
    ]
    variances = np.array([np.median(np.square(along), axis=0) for along in offsets]) / _MEDIAN_OF_CHI_SQUARED
    spreads = np.sqrt((variances + variances.T) / 2) + _LEAST_SPREAD * squares + 1e-12
    return float((squares / spreads)[np.triu_indices(len(centres), 1)].min())
