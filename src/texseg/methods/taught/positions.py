"""What the strokes' positions say about the cells round them, beyond how those look.

This helps where each class is one large region, and misleads where classes are scattered. So each kind of
evidence counts only as far as it agrees with the experts. It only shapes the training.
"""

import numpy as np

from texseg.arrays import Array, Shape
from texseg.methods.adaptive.ensemble import Ensemble
from texseg.methods.adaptive.graph import Graph
from texseg.methods.adaptive.metric import projected, region_size
from texseg.methods.adaptive.parts import Points
from texseg.metrics import kappa
from texseg.numerics.neighbours import least_index, one_hot
from texseg.numerics.raster import block_means, repeated
from texseg.study.window import Window

_NEARNESS, _MERGING = 1.2, 0.7  # their weights at smoothness 1
_NEAREST, _FARTHEST = 3, 60  # cells, between which nearness fades
_LARGE = 1.0  # the smoothness from which regions are large enough for merging to follow them
_MOST_NODES, _PARTS_SMOOTHNESS = 6000, 2.5


def position_priors(
    windows: list[Window],
    tables: list[Array],
    logits: list[Array],
    pitch: Shape,
    stride: int,
    smoothness: float,
    seed: int,
) -> list[Array]:
    """A bonus for each class, on the raster of the windows' ``tables`` of features and experts' ``logits``.

    Its samples are ``pitch`` pixels, or ``stride`` cells, apart.
    """
    n_classes, actives = len(logits[0]), [window.valid_blocks(pitch) for window in windows]

    def labels_of(scores: list[Array]) -> Array:
        return np.concatenate([least_index(-s)[active] for s, active in zip(scores, actives, strict=True)])

    experts_labels = labels_of(logits)

    def trusted(scores: list[Array], weight: float) -> list[Array]:
        trust = max(0, kappa(labels_of(scores), experts_labels, ignore=None, as_numbered=True)) ** 2
        return [np.float32(weight * smoothness * trust) * each for each in scores]

    priors = trusted(
        [_nearness(window.block_hints(pitch), n_classes, stride) for window in windows], _NEARNESS
    )
    if smoothness <= _LARGE:
        return priors
    merged = trusted(_merged(windows, tables, pitch, n_classes, seed), _MERGING)
    return [near + votes for near, votes in zip(priors, merged, strict=True)]


def _nearness(hints: Array, n_classes: int, stride: int) -> Array:
    """Minus the logarithm of the distance from each class's strokes."""
    from scipy import ndimage

    distances = np.full((n_classes, *hints.shape), _FARTHEST, np.float32)
    for label in np.unique(hints[hints > 0]):
        distances[label - 1] = (stride * ndimage.distance_transform_edt(hints != label)).clip(0, _FARTHEST)
    return -np.log(distances + _NEAREST)


def _merged(
    windows: list[Window], tables: list[Array], pitch: Shape, n_classes: int, seed: int
) -> list[Array]:
    """1 for each sample's class in the coarse reading, which merges parts across weak boundaries."""
    count, factor = sum(table[0].size for table in tables), 1
    while count > _MOST_NODES * factor ** len(pitch):
        factor *= 2
    block, node = (factor,) * len(pitch), tuple(factor * side for side in pitch)
    actives = [window.valid_blocks(node) for window in windows]
    no_extremes = [np.zeros(active.shape) for active in actives]
    sides = tuple(np.multiply(node, windows[0].steps))
    graph = Graph.of([block_means(table, block) for table in tables], actives, no_extremes, sides)
    hints = np.concatenate([w.block_hints(node)[active] for w, active in zip(windows, actives, strict=True)])
    points = Points.of(graph, projected(graph, region_size(graph, graph.vectors)), hints)
    (hierarchy,) = Ensemble(points, _PARTS_SMOOTHNESS, n_classes, seed).members(1)
    classes = hierarchy.cut(min(hierarchy.in_context)).classes
    ends, found = np.cumsum([np.count_nonzero(active) for active in actives[:-1]], dtype=int), []
    for table, active, own in zip(tables, actives, np.split(classes.tags[classes.labels], ends), strict=True):
        grid = np.zeros(active.shape, np.uint8)
        grid[active] = own
        labels = repeated(grid, block)[*map(slice, table.shape[1:])]
        found.append(one_hot(labels, 1 + n_classes)[1:])
    return found
