"""Examples of the classes that nobody painted, taken from a clustering that followed the strokes."""

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.threads import parallel_map
from texseg.features.base import Extractor
from texseg.methods.base import Labeller
from texseg.numerics.neighbours import near_boundary
from texseg.numerics.sampling import spread_indices
from texseg.study.window import Window

_EXAMPLES = 600  # of each class
_DEEP_SHARE = 0.2  # a class with less of it clear of its boundaries is thin, and has no inside to sample


def with_examples(
    windows: list[Window],
    clustering: Labeller,
    extractor: Extractor,
    painted: tuple[int, ...],
    cell: Shape,
    seed: int,
) -> list[Array]:
    """Each window's hints, with scattered pixels from the inside of every class's regions.

    A ``painted`` class that has no inside gets none, since its strokes show it better.
    """

    def labelled(window: Window) -> tuple[Array, Array]:
        labels = clustering.label(window, extractor, details=False).labels
        labels = labels if window.valid is None else labels * window.valid
        return labels, labels * ~near_boundary(labels, cell, window.valid)

    found, rng = parallel_map(labelled, windows, at_once=2), np.random.default_rng(seed)
    sizes, deep_sizes = np.sum(
        [[np.bincount(each.ravel(), minlength=256) for each in pair] for pair in found], axis=0
    )
    paintings = []
    for window, (labels, deep) in zip(windows, found, strict=True):
        examples = np.zeros(window.shape, np.uint8)
        for label in 1 + np.flatnonzero(sizes[1:]):
            has_inside = deep_sizes[label] > _DEEP_SHARE * sizes[label]
            if has_inside or label not in painted:
                places = np.flatnonzero((deep if has_inside else labels) == label)
                count = -(-_EXAMPLES * len(places) // (deep_sizes if has_inside else sizes)[label])
                examples.put(places[spread_indices(len(places), count, rng)], label)
        paintings.append(examples if window.hints is None else np.where(window.hints, window.hints, examples))
    return paintings
