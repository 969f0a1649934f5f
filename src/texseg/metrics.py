"""Scores of a label map against the truth, as fractions of 1.

The numbers that name the classes do not matter. Pixels whose truth is ``ignore`` (0, "unlabelled", unless
the truth is boolean) are left out; pass ``ignore=None`` where 0 is a class.
"""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from texseg.arrays import Array
from texseg.base.errors import TexsegError

MAX_LABELS = 4096  # in either map, since the table of overlaps is dense
_BLOCK = 1 << 18  # pixels counted at once, so that the temporaries stay in the cache
_REGION_OVERLAP = 0.75  # the Prague benchmark's threshold


def accuracy(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> float:
    """The share of pixels that are right after the best one-to-one matching of labels to classes."""
    return _matched(overlaps(labels, truth, ignore=ignore))["accuracy"]


def mean_iou(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> float:
    """Intersection over union with the matched label, averaged over the true classes."""
    return _matched(overlaps(labels, truth, ignore=ignore))["mean_iou"]


def dice(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> float:
    """Dice with the matched label, averaged over the true classes; of two boolean masks, their Dice."""
    labels, truth = _pair(labels, truth)
    if labels.dtype == truth.dtype == bool:
        total = np.count_nonzero(labels) + np.count_nonzero(truth)
        return float(2 * np.count_nonzero(labels & truth) / total) if total else 1.0
    return _matched(overlaps(labels, truth, ignore=ignore))["dice"]


def adjusted_rand(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> float:
    """The adjusted Rand index: 1 for the same partition, about 0 for a random one."""
    return _adjusted_rand(overlaps(labels, truth, ignore=ignore))


def prague(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> dict[str, float]:
    """The Prague texture benchmark's ``cs``, ``os``, ``us``, ``gce`` and ``lce``.

    The first three are the shares of pixels in classes that are found correctly, split and merged, by
    Hoover's rules at 75% overlap. The last two are Martin's global and local consistency errors.
    """
    return _prague(overlaps(labels, truth, ignore=ignore))


def boundary_f(labels: ArrayLike, truth: ArrayLike, *, tolerance: float = 2, ignore: int | None = 0) -> float:
    """The F-score of boundary pixels, which count as found within ``tolerance`` pixels of the other map's."""
    labels, truth = _pair(labels, truth)
    known = _known(truth, ignore)
    found, true = (np.pad(_boundaries(classes, known), int(tolerance)) for classes in (labels, truth))
    if not (found.any() and true.any()):
        return float(found.any() == true.any())
    precision, recall = _share_near(found, true, tolerance), _share_near(true, found, tolerance)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def score(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> dict[str, float]:
    """Every score of this module, by name."""
    table = overlaps(labels, truth, ignore=ignore)
    return {
        **_matched(table),
        "adjusted_rand": _adjusted_rand(table),
        "boundary_f": boundary_f(labels, truth, ignore=ignore),
        **_prague(table),
    }


def overlaps(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> Array:
    """Pixel counts, with a row for each label present and a column for each true class, in rising order."""
    labels, truth = _pair(labels, truth)
    (rows, row_values), (columns, column_values) = _numbered(labels), _numbered(truth)
    counts = np.zeros(len(row_values) * len(column_values), np.int64)
    step = max(_BLOCK, counts.size)
    for start in range(0, rows.size, step):
        cells = rows[start : start + step].astype(np.intp)
        cells *= len(column_values)
        cells += columns[start : start + step]
        counts += np.bincount(cells, minlength=counts.size)
    table = counts.reshape(len(row_values), -1)[:, _known(column_values, ignore)]
    if not table.any():
        raise TexsegError(f"the truth has no labelled pixels: all are {ignore}")
    return table[table.any(axis=1)][:, table.any(axis=0)]


def _pair(labels: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
    labels, truth = np.asarray(labels), np.asarray(truth)
    if labels.shape != truth.shape:
        raise TexsegError(f"the labels have shape {labels.shape} and the truth has shape {truth.shape}")
    if not labels.size:
        raise TexsegError("the labels have no pixels")
    return labels, truth


def _known(truth: Array, ignore: int | None) -> Array:
    return np.ones(truth.shape, bool) if ignore is None or truth.dtype == bool else truth != ignore


def _numbered(classes: Array) -> tuple[Array, Array]:
    """Each pixel's index into a sorted list of values. Small integers are their own index, with no sort."""
    flat = classes.ravel()
    if flat.dtype == bool:
        return flat.view(np.uint8), np.array([False, True])
    if flat.dtype.kind in "iu" and flat.min() >= 0 and flat.max() < 256:
        return flat.astype(np.uint8, copy=False), np.arange(int(flat.max()) + 1)
    values = np.unique(flat)
    if not np.array_equal(values, np.round(values)):
        raise TexsegError("a label map holds whole numbers, and this one has fractions or NaN")
    if len(values) > MAX_LABELS:
        raise TexsegError(f"a label map may hold {MAX_LABELS} different values, not {len(values)}")
    return np.searchsorted(values, flat), values


def _matched(table: Array) -> dict[str, float]:
    rows, columns = linear_sum_assignment(table, maximize=True)
    shared = table[rows, columns]
    areas = table.sum(axis=1)[rows] + table.sum(axis=0)[columns]
    return {
        "accuracy": float(shared.sum() / table.sum()),
        "mean_iou": float((shared / (areas - shared)).sum() / table.shape[1]),
        "dice": float((2 * shared / areas).sum() / table.shape[1]),
    }


def _adjusted_rand(table: Array) -> float:
    def pairs(counts: Array) -> int:  # as Python integers, whose products cannot overflow
        return sum(n * (n - 1) // 2 for n in counts[counts > 1].tolist())

    both, found, true = pairs(table), pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    every = pairs(table.sum(keepdims=True))
    spread = every * (found + true) - 2 * found * true
    return 2 * (every * both - found * true) / spread if spread else 1.0


def _prague(table: Array) -> dict[str, float]:
    total = table.sum()
    of_label, of_class = table / table.sum(axis=1, keepdims=True), table / table.sum(axis=0)
    correct = np.minimum(of_label, of_class) >= _REGION_OVERLAP
    return {
        "cs": float(table[correct].sum() / total),
        "os": float(_split_pixels(table) / total),
        "us": float(_split_pixels(table.T) / total),
        "gce": float(min((table * (1 - of_label)).sum(), (table * (1 - of_class)).sum()) / total),
        "lce": float((table * (1 - np.maximum(of_label, of_class))).sum() / total),
    }


def _split_pixels(table: Array) -> int:
    """Pixels in the columns that are mostly covered by two or more rows, each lying mostly within them."""
    parts = table * (table >= _REGION_OVERLAP * table.sum(axis=1, keepdims=True))
    covered = parts.sum(axis=0)
    split = (np.count_nonzero(parts, axis=0) > 1) & (covered >= _REGION_OVERLAP * table.sum(axis=0))
    return int(covered[split].sum())


def _boundaries(classes: Array, known: Array) -> Array:
    """Known pixels that differ from the next known pixel along some axis."""
    edges = np.zeros(classes.shape, bool)
    for axis in range(classes.ndim):
        here, beyond = ((slice(None),) * axis + (part,) for part in (slice(-1), slice(1, None)))
        edges[here] |= (classes[here] != classes[beyond]) & known[here] & known[beyond]
    return edges


def _share_near(edges: Array, others: Array, tolerance: float) -> float:
    """The share of ``edges`` within ``tolerance`` of ``others``. Both are padded by that much."""
    reach = range(-int(tolerance), int(tolerance) + 1)
    strides = np.cumprod((1, *edges.shape[:0:-1]))[::-1]
    flat, lonely = others.ravel(), np.flatnonzero(edges)
    count = len(lonely)
    # Nearest first, as those settle most pixels.
    for shift in sorted(itertools.product(reach, repeat=edges.ndim), key=lambda shift: math.hypot(*shift)):
        if math.hypot(*shift) <= tolerance:
            lonely = lonely[~flat[lonely + np.dot(shift, strides)]]
    return 1 - len(lonely) / count
