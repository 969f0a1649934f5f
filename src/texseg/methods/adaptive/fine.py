"""The fine reading: phases that differ in tone or colour, measured beside their boundaries."""

from functools import partial

import numpy as np

from texseg.arrays import Array
from texseg.base.cached import cached_property
from texseg.base.threads import parallel_map
from texseg.features.tone import ToneExtractor
from texseg.methods.adaptive.phase_labeller import PhaseLabeller, Phases
from texseg.methods.adaptive.tone_sample import MOST_PHASES, Clustering, ToneSample
from texseg.methods.levels import LazyLevels, chosen_count, kept_counts
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.confidence import Probability
from texseg.methods.refiner.cores import Cores, solidity
from texseg.methods.refiner.regularisers import MeanField
from texseg.methods.sample import Sample
from texseg.numerics.codebooks import codebook
from texseg.numerics.raster import gaussian_taps
from texseg.numerics.vectors import Vectors
from texseg.numerics.ward import ward_levels
from texseg.study.study import Study

DISTINCT = 2.7  # Ashman's D, from median spreads. The slices of one hump have about 2.2
_SAMPLES = {2: 8000, 3: 32_000}  # a volume's phases grade into each other, so chance moves them further
_PROTOTYPES = 32
_REACH = {2: 20, 3: 10}  # pixels: a class is measured within this of its boundaries
# A hot lesion fills far less of a loose box than of a picture, and must outrank the outline of the body.
_SIZE_POWER = {2: 1.0, 3: 0.5}
_NEIGHBOURHOOD = {2: (3.0, 2.0), 3: (1.2, 1.2)}  # σ in pixels, among faint phases and among clear ones
_COUPLING = 6.0  # at smoothness 1
_CLEAR = 4.0  # a separation at which pixels speak for themselves
_CLEAR_SMOOTHNESS, _CLEAR_LINING = 0.3, 12.0
_LEAST_REGION = 4
_GRADED = 3.0  # a separation below that of any even body, however blurred its rim
_SOLID = 0.4  # of its ellipsoid, that one body fills
_PERSISTENT = 0.9  # an intricacy below which two classes hold from place to place
_RULE = "The score is the number of classes where all are distinct in tone, and otherwise under 2."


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
    def _measured(self) -> ToneSample:
        return ToneSample.of(self.sample, _REACH[self.study.ndim] * (self.study.scale or 1))

    @cached_property
    def _starts(self) -> dict[int, tuple[Array, Array]]:
        """For each number of classes, centres and their hinted labels."""
        tones, weights = self._measured.tones, self._measured.weights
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
            self._clusterings[n_classes] = self._measured.clustered(*self._starts[n_classes])
        return self._clusterings[n_classes]

    def _cores(self) -> Cores | None:
        """For a volume that holds one bright body, whose uneven tone grades into that of its surroundings."""
        study = self.study
        if study.ndim == 2 or study.n_channels > 1 or study.hint_labels or 2 not in self.counts:
            return None
        found, windows, points = self.clustering(2), self.sample.windows, self.sample.points
        uneven = found.phases.variances[1] > found.phases.variances[0] and found.separation < _GRADED
        if not uneven or not set(windows) <= set(study.whole_windows()):  # a part shows no body's shape
            return None
        inside = Vectors.of(self._measured.tones).nearest(found.phases.centres)[0] == 1
        chosen = np.split(inside, np.cumsum([len(at.T) for at in points])[:-1])
        if np.median(list(map(solidity, windows, points, chosen))) < _SOLID:
            return None
        return Cores(tuple(round(_REACH[3] * (study.scale or 1) / step) for step in study.steps))

    def _score(self, n_classes: int) -> float:
        if not 1 < n_classes <= MOST_PHASES:
            return float(n_classes == 1)
        found = self.clustering(n_classes)
        if found.separation > DISTINCT:
            return n_classes
        # Two classes that hold from place to place are worth having, even if one grades into the other.
        return 1.5 if n_classes == 2 and found.intricacy < _PERSISTENT else found.separation / DISTINCT

    def labeller(self, smoothness: float | None, reason: str | None) -> PhaseLabeller:
        study = self.study
        separation = max((self.clustering(count).separation for count in self.counts[:3]), default=0)
        clarity = float(np.interp(separation, (DISTINCT, _CLEAR), (0, 1)))
        smoothness = round(1 - clarity * (1 - _CLEAR_SMOOTHNESS), 3) if smoothness is None else smoothness
        counts = kept_counts(self.counts, min(self.n_classes or 1, len(self._starts)))
        scores = dict(zip(counts, parallel_map(self._score, counts), strict=True))
        chosen = chosen_count(scores, self.n_classes, study)
        summary = {
            "detail": "fine",
            "scale": study.scale or 1.0,
            "smoothness": smoothness,
            "class_scores": [[k, round(score, 3)] for k, score in scores.items()],
            "class_rule": _RULE,
        } | ({"reason": reason} if reason else {})
        sigma = float(np.interp(clarity, (0, 1), _NEIGHBOURHOOD[study.ndim])) * (study.scale or 1)
        regulariser = MeanField(
            _COUPLING * smoothness, tuple(gaussian_taps(sigma / step) for step in study.steps)
        )
        refiner = Refiner(regulariser, Probability(), least_region=_LEAST_REGION, cores=self._cores())
        levels = LazyLevels(counts, partial(_phases, self._measured, self._starts, self._clusterings))
        levels[chosen]
        return PhaseLabeller(levels, chosen, refiner, summary, clarity * _CLEAR_LINING)


def _phases(
    sample: ToneSample, starts: dict[int, tuple[Array, Array]], known: dict[int, Clustering], n_classes: int
) -> Phases:
    return (known.get(n_classes) or sample.clustered(*starts[n_classes])).phases
