"""The default method: learn a metric from the image, cut it into many parts, and merge them."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError, TexsegWarning, check_range
from texseg.base.threads import both
from texseg.features.base import Extractor
from texseg.methods.adaptive.cell_sample import CellSample
from texseg.methods.adaptive.graph import Graph
from texseg.methods.adaptive.labeller import AdaptiveLabeller, Level
from texseg.methods.adaptive.merging import CONFUSED, hierarchy
from texseg.methods.adaptive.metric import projection, region_size, unevenness
from texseg.methods.adaptive.parts import Partition, Partitioner
from texseg.methods.adaptive.tally import Tally
from texseg.methods.base import class_order
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.boundaries import BoundaryPlacer
from texseg.methods.refiner.confidence import Surroundings
from texseg.methods.refiner.regularisers import Potts
from texseg.study.study import Study

_LEAST_PARTS = 27
_SMOOTHNESS_BY_SIZE = (0.35, 0.9, 1.15), (0.6, 0.95, 2.3)
_SMALL_REGIONS = 0.6  # below this region size, each cell is a node
_EVEN, _UNEVEN_ODDS = 0.04, 12  # the unevenness of one texture, and what more adds to the first split's odds
_GRADED_SPLITS, _GRADED_ODDS = 3, 2.2  # the further splits that share in that, and the most that they gain
_KEPT_LEVELS = 20
_BOUNDARY_PRICE = 3.2  # at smoothness 1, for each side of a cell
_HALO_CELLS = {2: 16, 3: 6}
_CONFIDENCE_RADII = {2: (3, 7), 3: (2, 4)}
_RULE = "Each further class adds the log odds that it is a texture of its own, and not part of another."


@dataclass(frozen=True)
class Adaptive:
    """Merges an over-segmentation in a metric learnt from the image, and places boundaries to the pixel."""

    smoothness: float | Literal["auto"] = field(
        default="auto",
        metadata={"help": "The price of boundaries: 0.5 keeps thin regions, and 2 suits large ones."},
    )

    def __post_init__(self) -> None:
        if self.smoothness != "auto":
            check_range("smoothness", self.smoothness, 0, 100)

    def fit(self, study: Study, extractor: Extractor, n_classes: int | None) -> AdaptiveLabeller:
        return self._fit(study, CellSample.of(study, extractor), n_classes)

    def _fit(self, study: Study, sample: CellSample, n_classes: int | None) -> AdaptiveLabeller:
        named = max(study.hint_labels, default=1)
        least = max(n_classes or 1, named)
        graph = sample.graph()
        size = region_size(graph, graph.vectors)
        if size < _SMALL_REGIONS and sample.node != sample.cell:
            return self._fit(study, replace(sample, fine=True), n_classes)

        def cut() -> tuple[Partitioner, Partition]:
            partitioner = self._partitioner(graph, size, sample.hints())
            return partitioner, partitioner.start(
                max(_LEAST_PARTS, least + min(least, _LEAST_PARTS)), least, np.random.default_rng(study.seed)
            )

        found, pixels = both(cut, lambda: sample.pixels(np.random.default_rng(study.seed)))
        smoothness = found[0].smoothness
        tallies, odds = hierarchy(*found, pixels.counts)
        counts = sorted(k for k in tallies if k >= named)
        if not counts:
            raise TexsegError(f"the hints name class {named}, but only {max(tallies)} can be told apart")
        scores = dict(zip(counts, _scores([odds[k] for k in counts[1:]], graph), strict=True))
        chosen = n_classes or max(counts, key=scores.__getitem__)
        if chosen not in counts:
            chosen = max(k for k in counts if k < chosen)
            warnings.warn(
                f"only {chosen} can be told apart, so there are fewer classes than {n_classes}",
                TexsegWarning,
                2,
            )
        elif study.hint_labels and tallies[chosen].confusion > CONFUSED and sample.node != sample.cell:
            # The strokes name classes that the nodes blur, so they are probably thin.
            return self._fit(study, replace(sample, fine=True), n_classes)
        kept = [k for k in counts if k <= _KEPT_LEVELS or abs(k - chosen) <= 2]
        summary = {
            "scale": sample.scale,
            "smoothness": round(smoothness, 3),
            "class_scores": [[k, round(scores[k], 3)] for k in kept],
            "class_rule": _RULE,
        }
        halo = tuple(_HALO_CELLS[study.ndim] * side for side in sample.cell)
        near, far = ((radius,) * study.ndim for radius in _CONFIDENCE_RADII[study.ndim])
        regulariser = Potts(_BOUNDARY_PRICE * smoothness, halo)
        refiner = Refiner(regulariser, Surroundings(near, far), BoundaryPlacer(pixels.contrast))
        levels = {k: _level(tallies[k]) for k in kept}
        return AdaptiveLabeller(
            levels, chosen, graph.mean, graph.covariance, sample.cell, pixels.vocabulary, refiner, summary
        )

    def _partitioner(self, graph: Graph, size: float, hints: Array) -> Partitioner:
        points = graph.vectors @ projection(graph, size)
        automatic = np.interp(region_size(graph, points), *_SMOOTHNESS_BY_SIZE)
        return Partitioner(
            graph, points, hints, float(automatic if self.smoothness == "auto" else self.smoothness)
        )


def _scores(odds: list[float], graph: Graph) -> list[float]:
    """A score for each number of classes, from the log odds of each split after the first class."""
    scores = np.cumsum([0, *odds])
    if odds and not scores.argmax():
        # Land cover or tissue may grade from one kind into the next, yet is plainly not one texture.
        lift = _UNEVEN_ODDS * (unevenness(graph) - _EVEN)
        if odds[0] + lift > 0:
            scores[1:] += lift + min(lift, _GRADED_ODDS) * np.minimum(np.arange(len(odds)), _GRADED_SPLITS)
    return scores.tolist()


def _level(tally: Tally) -> Level:
    """The classes in their final order. Parts that hints give one label are one class."""
    names = np.where(tally.tags > 0, tally.tags, -1 - np.arange(len(tally.tags)))
    names, classes = np.unique(names, return_inverse=True)
    members = (classes == np.arange(len(names))[:, None]).astype(float)
    sizes, sums, words = (members @ v for v in (tally.sizes, tally.vectors, tally.words))
    order = class_order(words[:, -1] / sizes, names.clip(0))
    means = (sums / sizes[:, None]).astype(np.float32)
    return Level(sizes[order] / sizes.sum(), means[order], words[order, :-1].astype(np.float32))
