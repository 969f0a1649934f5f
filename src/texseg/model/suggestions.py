"""Where to paint next: doubtful places, each typical of many others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base import boxes
from texseg.base.threads import parallel_map
from texseg.execution.recent import RecentWindows
from texseg.features.cells import cell_of, cell_windows
from texseg.model.fitted import Fitted
from texseg.numerics.codebooks import codebook, words_of
from texseg.numerics.neighbours import near_boundary, window_total
from texseg.numerics.raster import block_means
from texseg.study.source import Source
from texseg.study.study import Study
from texseg.study.window import Window

_DOUBTFUL = 0.8  # the confidence below which a cell is in doubt
_LEAST_SHARE = 0.002  # of the image, that a place must stand for
_LOOKS = 12  # into which the doubtful cells are sorted, unless more places are wanted
_SAMPLE = 3000
_ROOM = 2  # cells on each side of a place, which a stroke would cover
_BOUNDARY = 0.9  # of the doubt beside a boundary is discounted: there is always some, and no room to paint
_APART = 10  # cells between two places


def places_to_paint(
    model: Fitted, sources: Sequence[Source], memory: int, recent: RecentWindows, count: int
) -> list[dict[str, Any]]:
    study = Study(
        sources,
        seed=model.recipe.seed,
        memory=memory,
        most_classes=model.n_classes,
        measured=recent.copies_for(sources),
        scaling=model.scaling,
    )
    scale = model.summary.get("scale", 1)
    windows, cell = cell_windows(study, model.extractor, scale), cell_of(study.steps, scale)
    labels, confidences, doubts, rows = zip(
        *parallel_map(lambda w: _doubt(model, w, cell), windows, 2), strict=True
    )
    table = np.concatenate(rows, axis=1)
    if not table.size:
        return []
    table = (table - table.mean(axis=1, keepdims=True)) / (table.std(axis=1, keepdims=True) + 1e-9)
    rng = np.random.default_rng(study.seed)
    looks = words_of(
        table, codebook(table[:, rng.integers(table.shape[1], size=_SAMPLE)], max(_LOOKS, count), rng)
    )
    grids = [np.full(doubt.shape, -1) for doubt in doubts]
    for grid, doubt, own in zip(
        grids, doubts, np.split(looks, np.cumsum([r.shape[1] for r in rows])), strict=False
    ):
        grid[doubt > 0] = own
    shares = np.bincount(looks) / sum(np.count_nonzero(window.valid_blocks(cell)) for window in windows)
    weights = np.bincount(looks, np.concatenate([doubt[doubt > 0] for doubt in doubts]))

    places: list[dict[str, Any]] = []
    for look in np.argsort(-weights, kind="stable"):
        index, at, room = _roomiest(
            [doubt * (grid == look) for doubt, grid in zip(doubts, grids, strict=True)]
        )
        if room and shares[look] >= _LEAST_SHARE and len(places) < count:
            window, pixel = windows[index], _pixel_in(windows[index], at, cell)
            position = tuple(span.start + offset for span, offset in zip(window.region, pixel, strict=True))
            places.append(
                {
                    "position": window.source.index_of(position),
                    "class": int(labels[index][pixel]),
                    "confidence": round(float(confidences[index][pixel]), 3),
                    "share": round(float(shares[look]), 4),
                }
            )
            doubts[index][tuple(slice(max(0, c - _APART), c + _APART + 1) for c in at)] = 0
    return places


def _doubt(model: Fitted, window: Window, cell: Shape) -> tuple[Array, Array, Array, Array]:
    """The pixels' labels and confidence, each cell's doubt or 0, and the features of the cells in doubt."""
    found = model.labeller.label(window, model.extractor, details=True)
    assert found.confidence is not None
    confidence = block_means(found.confidence, cell)
    doubtful = (confidence < _DOUBTFUL) & window.valid_blocks(cell) & (window.block_hints(cell) == 0)
    rows = window.features(model.extractor, cell).stacked()[:, doubtful]
    beside = block_means(near_boundary(found.labels, cell, window.valid), cell)
    return found.labels, found.confidence, (1 - confidence) * doubtful * (1 - _BOUNDARY * beside), rows


def _roomiest(doubts: list[Array]) -> tuple[int, Shape, float]:
    """The window and the doubtful cell that has the most doubt round it, and how much that is."""
    rooms = [window_total(doubt, (_ROOM,) * doubt.ndim, None) * (doubt > 0) for doubt in doubts]
    index = int(np.argmax([room.max() for room in rooms]))
    at = np.unravel_index(rooms[index].argmax(), rooms[index].shape)
    return index, tuple(map(int, at)), float(rooms[index][at])


def _pixel_in(window: Window, at: Shape, cell: Shape) -> Shape:
    """A valid pixel of a cell."""
    corner = np.multiply(at, cell)
    box = boxes.overlap(boxes.shifted(boxes.whole(cell), corner.tolist()), boxes.whole(window.shape))
    pixels = np.argwhere(np.ones(boxes.region_shape(box)) if window.valid is None else window.valid[box])
    return tuple((corner + pixels[len(pixels) // 2]).tolist())
