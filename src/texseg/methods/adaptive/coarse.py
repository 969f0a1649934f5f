"""The coarse reading: learn a metric from the image, cut it into many parts, and merge them."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from texseg.arrays import Array
from texseg.base.cached import cached_property
from texseg.base.threads import both
from texseg.features.base import Extractor
from texseg.methods.adaptive.batches import without_batch_effects
from texseg.methods.adaptive.cell_sample import CellSample, PixelSample
from texseg.methods.adaptive.ensemble import Ensemble
from texseg.methods.adaptive.graph import Graph, covariance
from texseg.methods.adaptive.labeller import AdaptiveLabeller, Level
from texseg.methods.adaptive.merging import CONFUSED
from texseg.methods.adaptive.metric import class_sums, projected, region_size, steadiness, unevenness
from texseg.methods.adaptive.parts import Points
from texseg.methods.adaptive.weights import MERGING, SPLITTING
from texseg.methods.base import class_order
from texseg.methods.levels import LazyLevels, chosen_count, kept_counts
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.boundaries import BoundaryPlacer
from texseg.methods.refiner.confidence import Surroundings
from texseg.methods.refiner.regularisers import Potts
from texseg.study.study import Study

_SMOOTHNESS_BY_SIZE = (0.35, 0.9, 1.15), (0.6, 0.95, 2.3)
_SMALL_REGIONS = 0.6  # below this region size, each cell is a node
_CELLS_APART = 4  # whose features do not overlap
_STEADY = 0.26  # nodes that are less steady than this are noisy, and need more smoothing
_COUNTING_MEMBERS = 16  # of the ensemble, whose evidence chooses the number of classes
_MOST_KEPT_NODES = 40_000  # that a model holds on to, for the levels that it has not yet worked out
_LEAST_UNEVENNESS = 0.02
_BOUNDARY_PRICE = 3.2  # at smoothness 1, for each side of a cell
_HALO_CELLS = {2: 16, 3: 6}
_CONFIDENCE_RADII = {2: (3, 7), 3: (2, 4)}
_RULE = "Each further class adds the log odds that it is a texture of its own, and not part of another."


@dataclass(frozen=True)
class Cells:
    """A study's cells as a graph, whose nodes suit the size of its regions."""

    sample: CellSample
    graph: Graph
    points: Array  # the nodes in the learnt metric
    effects: Array  # what was taken from the vectors of each image
    lag_factor: float  # the regions' size by the plain features, which sets the lag of the metric
    region_size: float  # and by the metric
    smoothness: float

    @classmethod
    def of(cls, sample: CellSample) -> "Cells":
        graph, effects = without_batch_effects(
            sample.graph(), _CELLS_APART * sample.cell[-1] // sample.node[-1]
        )
        rough_size = region_size(graph, graph.vectors)
        if rough_size < _SMALL_REGIONS and sample.node != sample.cell:
            return cls.of(replace(sample, fine=True))
        points = projected(graph, rough_size)
        size, steady = region_size(graph, points), np.clip(steadiness(graph, points), _STEADY / 2, _STEADY)
        return cls(
            sample,
            graph,
            points,
            effects,
            rough_size,
            size,
            float(np.interp(size, *_SMOOTHNESS_BY_SIZE) * _STEADY / steady),
        )


class Regions:
    """The hierarchies of a study's textures. They are made when first needed."""

    def __init__(
        self, study: Study, extractor: Extractor, n_classes: int | None, smoothness: float | None
    ) -> None:
        self.study, self.n_classes, self._smoothness = study, n_classes, smoothness
        self.cells = Cells.of(CellSample.of(study, extractor))

    @property
    def smoothness(self) -> float:
        return self.cells.smoothness if self._smoothness is None else self._smoothness

    @cached_property
    def ensemble(self) -> Ensemble:
        least = max(self.n_classes or 1, *self.study.hint_labels, 1)
        ensemble, sample = self._ensemble(least), self.cells.sample
        # Strokes that name classes which the nodes blur are probably on thin ones.
        if self.study.hint_labels and sample.node != sample.cell and ensemble.confusion(least) > CONFUSED:
            self.cells = Cells.of(replace(sample, fine=True))
            return self._ensemble(least)
        return ensemble

    def _ensemble(self, least: int) -> Ensemble:
        points = Points.of(self.cells.graph, self.cells.points, self.cells.sample.hints())
        return Ensemble(points, self.smoothness, least, self.study.seed)

    def confusion(self, n_classes: int) -> float:
        return self.ensemble.confusion(n_classes)

    @cached_property
    def counts(self) -> list[int]:
        """The numbers of classes that can be had."""
        named = max(self.study.hint_labels, default=1)
        return sorted({k for member in self.ensemble.members() for k in member.in_context if k >= named})

    def split_cues(self) -> dict[int, dict[str, float]]:
        """For each number of classes but the least, what tells whether its last split is a real one."""
        members = self.ensemble.members() if self.n_classes else self.ensemble.members(_COUNTING_MEMBERS)
        uneven, found = np.log(max(unevenness(self.cells.graph), _LEAST_UNEVENNESS)), {}
        for k in self.counts[1:]:
            cues = [member.in_context[k].evidence for member in members if k in member.in_context]
            evidence = np.mean([each for each in cues if each is not None], axis=0)
            first = {"first": float(k == 2), "unevenness": uneven * (k == 2), "count": math.log(k)}
            found[k] = dict(zip(MERGING, evidence.tolist(), strict=True)) | first
        return found

    def scores(self) -> dict[int, float]:
        """The running sum of the splits' log odds."""
        odds = [sum(w * cues[name] for name, w in SPLITTING.items()) for cues in self.split_cues().values()]
        return dict(zip(self.counts, np.cumsum([0, *odds]).tolist(), strict=False))

    def labeller(self) -> AdaptiveLabeller:
        study, ensemble = self.study, self.ensemble
        sample, graph, effects = self.cells.sample, self.cells.graph, self.cells.effects
        scores, pixels = both(self.scores, lambda: sample.pixels(np.random.default_rng(study.seed)))
        chosen = chosen_count(scores, self.n_classes, study)
        # The effects' mean is 0, so these too are less their mean.
        vectors = graph.vectors + effects[graph.planes] if effects.any() else graph.vectors
        levels = LazyLevels(kept_counts(scores, chosen), partial(_level, ensemble, vectors, pixels))
        levels[chosen]
        summary = {
            "detail": "coarse",
            "scale": sample.scale,
            "smoothness": round(self.smoothness, 3),
            "class_scores": [[k, round(scores[k], 3)] for k in levels],
            "class_rule": _RULE,
        }
        halo = tuple(_HALO_CELLS[study.ndim] * side for side in sample.cell)
        near, far = ((radius,) * study.ndim for radius in _CONFIDENCE_RADII[study.ndim])
        refiner = Refiner(
            Potts(_BOUNDARY_PRICE * self.smoothness, halo),
            Surroundings(near, far),
            BoundaryPlacer(pixels.contrast),
            least_region=min(int(np.prod(sample.cell)), 256),
        )
        return AdaptiveLabeller(
            levels if len(graph) <= _MOST_KEPT_NODES else dict(levels),
            chosen,
            graph.mean,
            covariance(vectors) if effects.any() else graph.covariance,
            sample.cell,
            pixels.vocabulary,
            sample.fringes,
            refiner,
            summary,
        )


def _level(ensemble: Ensemble, vectors: Array, pixels: PixelSample, n_classes: int) -> Level:
    """The classes in their final order."""
    classes = ensemble.consensus(n_classes)
    sizes = np.bincount(classes.labels)
    order = class_order(np.bincount(classes.labels, pixels.brightness) / sizes, classes.tags)
    means = (class_sums(vectors, classes.labels, n_classes) / sizes[:, None]).astype(np.float32)
    return Level(
        sizes[order] / sizes.sum(), means[order], pixels.word_counts(classes.labels, n_classes)[order]
    )
