"""Regions of one class, which spread what the strokes say to the unpainted cells round them."""

import math
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.threads import parallel_map
from texseg.methods.refiner.costs import ClassCosts
from texseg.methods.refiner.regularisers import Potts
from texseg.methods.taught.looks import Looks
from texseg.methods.taught.senses import Senses
from texseg.numerics.neighbours import least_index
from texseg.numerics.sampling import spread_indices
from texseg.study.window import Window

EXPERTS_WEIGHT = 0.5  # of their logits, beside the distances from the looks
_ROUNDS = 3
_AMPLE_CELLS = 30_000  # with more, every second one along each axis is enough to learn from
_LEARNT_CELLS = 4000
_NEARNESS = 0.6  # the weight of being near a class's stroke, at smoothness 1, where position tells all
_NEAREST, _FARTHEST = 3, 60  # cells, between which that fades


def self_trained(
    windows: list[Window], logits: list[Array], senses: Senses, potts: Potts, smoothness: float, seed: int
) -> Looks:
    """Label the cells in smooth regions, learn the classes' looks from all of them, and repeat.

    ``logits`` are the experts' for each window, and ``potts`` is the smoothing that the labeller will use.
    """
    n_classes, cell, rng = len(logits[0]), senses.cell, np.random.default_rng(seed)
    stride = 1 + (sum(each[0].size for each in logits) > _AMPLE_CELLS)
    pitch, every = tuple(stride * side for side in cell), (slice(None, None, stride),) * len(cell)
    n_entries = len(senses.chosen.names)
    tables = [np.ascontiguousarray(senses.of_cells(window)[:n_entries, *every]) for window in windows]
    nodes = _Nodes(windows, pitch, [window.valid_blocks(pitch) for window in windows])
    priors = [each[:, *every] for each in logits]
    nearness = _nearness(nodes, priors, stride, _NEARNESS * smoothness)
    learnt = nodes.sample(rng)
    rows = np.concatenate(
        [table.reshape(n_entries, -1)[:, at].T for table, at in zip(tables, learnt, strict=True)]
    )
    gains = _gains(rows, senses.network_entries)

    def looks_from(costs: list[Array], price: float) -> Looks:
        smoothing = Potts(price / stride, potts.halo)
        found = parallel_map(
            lambda i: smoothing(ClassCosts(windows[i], costs[i], pitch)), range(len(windows))
        )
        labels = np.concatenate([each.labels.take(at) for each, at in zip(found, learnt, strict=True)])
        return Looks.of(rows, labels.astype(np.intp), n_classes, gains, rng)

    looks = looks_from([-prior - near for prior, near in zip(priors, nearness, strict=True)], potts.price / 2)
    for _ in range(_ROUNDS - 1):
        terms = zip(tables, priors, nearness, strict=True)
        looks = looks_from(
            [looks.distances(t) - EXPERTS_WEIGHT * p - near for t, p, near in terms], potts.price
        )
    return looks


@dataclass(frozen=True)
class _Nodes:
    windows: list[Window]
    pitch: Shape
    actives: list[Array]

    def sample(self, rng: np.random.Generator) -> list[Array]:
        """Flat indices in each window: an even sample of the nodes, and another of the painted ones."""
        hints = [window.block_hints(self.pitch) for window in self.windows]
        chosen = []
        for grids, wanted in ((self.actives, _LEARNT_CELLS), (hints, _LEARNT_CELLS // 4)):
            places = [np.flatnonzero(grid) for grid in grids]
            share = wanted / max(1, sum(map(len, places)))
            chosen.append([at[spread_indices(len(at), math.ceil(share * len(at)), rng)] for at in places])
        return [np.concatenate(pair) for pair in zip(*chosen, strict=True)]


def _nearness(nodes: _Nodes, logits: list[Array], stride: int, weight: float) -> list[Array]:
    """A bonus for the classes whose strokes are near, as far as the experts' labels follow the strokes.

    They do where each class is one region, and do not where the classes are scattered.
    """
    from scipy import ndimage

    n_classes, bonuses = len(logits[0]), []
    agreement = np.zeros((n_classes, n_classes))
    for window, active, logit in zip(nodes.windows, nodes.actives, logits, strict=True):
        hints, distances = window.block_hints(nodes.pitch), np.full(logit.shape, _FARTHEST, np.float32)
        for label in np.unique(hints[hints > 0]):
            distances[label - 1] = (stride * ndimage.distance_transform_edt(hints != label)).clip(
                0, _FARTHEST
            )
        bonuses.append(-np.log(distances + _NEAREST))
        pairs = least_index(distances)[active].astype(np.intp) * n_classes + least_index(-logit)[active]
        agreement += np.bincount(pairs, minlength=n_classes**2).reshape(n_classes, n_classes)
    agreement /= agreement.sum()
    chance = agreement.sum(axis=0) @ agreement.sum(axis=1)
    kappa = max(0, (agreement.trace() - chance) / (1 - chance + 1e-9))  # Cohen's
    return [np.float32(weight * kappa**2) * bonus for bonus in bonuses]


def _gains(rows: Array, network_entries: Array) -> Array:
    """What gives a network's entries as much of the variance as all the others have."""
    gains, variances = np.ones(rows.shape[1], np.float32), rows.var(axis=0)
    network = variances[network_entries].sum()
    gains[network_entries] = np.sqrt((variances.sum() - network + 1e-12) / (network + 1e-12))
    return gains
