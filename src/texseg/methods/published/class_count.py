"""How many classes a sample holds, by how well a pixel's class holds some way off.

Splitting one texture in two makes classes that change at random from place to place, which leaves the
sum of the classes' chances of holding as it was. Telling two textures apart adds nearly 1 to it. Only
shares enter, so the image's size does not.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.methods.published.decorrelation import decorrelation
from texseg.methods.sample import Sample
from texseg.numerics.kmeans import cluster
from texseg.numerics.vectors import Vectors

_RULE = (
    "The score adds up each class's chance of still holding beyond the features' reach, "
    "less {price} for each class after the first."
)
_PRICE = 0.5
_PAIRS = 4000
_PLANE_LAGS = np.array([8, 11, 16, 23, 32, 45, 64, 90, 128])  # finest pixels; every second one doubles
_LAGS = {2: _PLANE_LAGS, 3: _PLANE_LAGS / 2}  # a volume's regions are fewer pixels across
_LEVEL = 1.4  # differences that grow by less than this when the lag doubles have levelled off
_WIDTHS = {2: (1, 13, 33), 3: (1, 7, 13)}
_PATIENCE = 3
_MOST = 40


def count_classes(sample: Sample, rng: np.random.Generator) -> tuple[int, dict[str, Any]]:
    """The best number of classes, and the scores behind it for a model's summary."""
    ndim = len(sample.windows[0].shape)
    lags = _LAGS[ndim]
    paired, inside = _with_partners(sample, lags, rng)
    least = max(1, int(sample.hints.max()))
    ends = np.cumsum([points.shape[1] for points in paired.points])[:-1]
    raw, searches = paired.table(), []
    for width in _WIDTHS[ndim]:  # noisy features show classes only when smoothed
        table = paired.table(width)
        transform = decorrelation(raw, table)
        parts = np.split(table if transform is None else transform @ table, ends, axis=1)
        vectors = np.concatenate([part.reshape(len(part), 1 + len(lags), -1) for part in parts], axis=2)
        lag = _levelling_lag(vectors, inside, int(lags.searchsorted(width / 2)))
        searches.append(_search(vectors, inside, lag, least, rng))
    scores = max(searches, key=lambda scores: max(scores.values()))
    summary = {
        "class_scores": [[k, round(score, 3)] for k, score in scores.items()],
        "class_rule": _RULE.format(price=_PRICE),
    }
    return max(scores, key=scores.__getitem__), summary


def _with_partners(sample: Sample, lags: Array, rng: np.random.Generator) -> tuple[Sample, Array]:
    """Some of the pixels, then a partner for each at every lag; and which partners are valid pixels."""
    share = _PAIRS / sum(points.shape[1] for points in sample.points)
    paired, inside = [], []
    for window, points in zip(sample.windows, sample.points, strict=True):
        origins = points[:, None, rng.random(points.shape[1]) < share]
        shape, steps = np.reshape(window.shape, (-1, 1, 1)), np.reshape(window.steps, (-1, 1, 1))
        directions = rng.normal(size=origins.shape) * (shape * steps > lags[0])  # none across a thin slab
        directions /= np.linalg.norm(directions, axis=0) + 1e-12
        wanted = origins + np.rint(directions * lags[:, None] / steps).astype(np.int64)
        partners = wanted.clip(0, shape - 1)
        usable = (partners == wanted).all(axis=0) & directions.any(axis=0)
        inside.append(usable if window.valid is None else usable & window.valid[*partners])
        paired.append(np.concatenate([origins, partners], axis=1).reshape(len(points), -1))
    return replace(sample, points=paired), np.concatenate(inside, axis=1)


def _search(
    vectors: Array, inside: Array, lag: int | None, least: int, rng: np.random.Generator
) -> dict[int, float]:
    """Scores for rising K, until they stop improving. ``vectors`` is ``(entries, 1 + lags, pairs)``."""
    origins = np.ascontiguousarray(vectors[:, 0])
    if lag is None:
        return {least: 1 - _PRICE * (least - 1)}
    partners = Vectors.of(vectors[:, 1 + lag, inside[lag]])
    scores: dict[int, float] = {}
    for k in range(least, max(least, _MOST) + 1):
        found = cluster(origins, k, rng, restarts=2, max_iterations=30, tolerance=0.02)
        here, there = found.labels[inside[lag]], partners.nearest(found.centres)[0]
        holding = np.bincount(here[here == there], minlength=k) / np.bincount(here, minlength=k).clip(1)
        scores[k] = float(holding.sum()) - _PRICE * (k - 1)
        if len(found.centres) < k or k - max(scores, key=scores.__getitem__) >= _PATIENCE:
            break
    return scores


def _levelling_lag(vectors: Array, inside: Array, first: int) -> int | None:
    """The index of the least lag at which features no longer share pixels, if the windows hold any lag.

    Lags before ``first`` lie within the smoothing window. Medians leave out the pairs that straddle a
    boundary.
    """
    usable = int(np.count_nonzero(inside.mean(axis=1) >= 0.25))
    differences = [
        np.median(np.square(vectors[:, 1 + lag] - vectors[:, 0]).sum(axis=0)[inside[lag]])
        for lag in range(usable)
    ]
    for lag in range(first, usable - 2):
        if differences[lag + 2] <= _LEVEL * differences[lag]:
            return lag
    return max(usable - 3, first) if usable > first else None
