"""Scores of a label map against the truth, as fractions of 1.

The numbers that name the classes do not matter. Pixels whose truth is ``ignore`` (0, "unlabelled", unless
the truth is boolean) are left out; pass ``ignore=None`` where 0 is a class.
"""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array
from texseg.base.errors import TexsegError

MAX_LABELS = 4096  # in either map, since the table of overlaps is dense
_BLOCK = 1 << 18  # pixels counted at once, so that the temporaries stay in the cache
_REGION_OVERLAP = 0.75  # the Prague benchmark's threshold


def accuracy(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> float:
    """The share of pixels that are right after the best one-to-one matching of labels to classes.

    Parameters
    ----------
    labels, truth : array_like of int or bool
        Class numbers, of one shape with any number of axes.
    ignore : int or None, default 0
        Pixels with this truth are left out. ``None`` scores them all, as does a boolean truth.

    Returns
    -------
    float
        From 0 to 1. Labels and classes that are left without a match count as wrong.

    Examples
    --------
    >>> accuracy([2, 2, 1, 1], [1, 1, 1, 2])
    0.75
    """
    return _matching_scores(overlaps(labels, truth, ignore=ignore))["accuracy"]


def mean_iou(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> float:
    """Intersection over union with the matched label, averaged over the true classes.

    The matching is that of `accuracy`.

    Parameters
    ----------
    labels, truth : array_like of int or bool
        Class numbers, of one shape with any number of axes.
    ignore : int or None, default 0
        Pixels with this truth are left out. ``None`` scores them all, as does a boolean truth.

    Returns
    -------
    float
        From 0 to 1. A class without a match scores 0.

    Examples
    --------
    >>> mean_iou([1, 1, 1, 1], [1, 1, 2, 2])  # a half for one class, and 0 for the other
    0.25
    """
    return _matching_scores(overlaps(labels, truth, ignore=ignore))["mean_iou"]


def dice(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> float:
    """The Dice coefficient with the matched label, averaged over the true classes.

    The matching is that of `accuracy`. Two boolean masks are not matched: their true pixels are compared.

    Parameters
    ----------
    labels, truth : array_like of int or bool
        Class numbers, of one shape with any number of axes.
    ignore : int or None, default 0
        Pixels with this truth are left out. ``None`` scores them all, as does a boolean truth.

    Returns
    -------
    float
        From 0 to 1. It is 1 for two empty masks.

    Examples
    --------
    >>> dice([True, True, False], [True, False, True])
    0.5
    """
    labels, truth = _as_arrays(labels, truth)
    if labels.dtype == truth.dtype == bool:
        total = np.count_nonzero(labels) + np.count_nonzero(truth)
        return float(2 * np.count_nonzero(labels & truth) / total) if total else 1.0
    return _matching_scores(overlaps(labels, truth, ignore=ignore))["dice"]


def adjusted_rand(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> float:
    """The adjusted Rand index: how often pairs of pixels are grouped alike, corrected for chance.

    Parameters
    ----------
    labels, truth : array_like of int or bool
        Class numbers, of one shape with any number of axes.
    ignore : int or None, default 0
        Pixels with this truth are left out. ``None`` scores them all, as does a boolean truth.

    Returns
    -------
    float
        1 for the same partition, about 0 for a random one, and negative for a worse one.

    Examples
    --------
    >>> adjusted_rand([7, 7, 3, 3], [1, 1, 2, 2])
    1.0
    """
    return _adjusted_rand(overlaps(labels, truth, ignore=ignore))


def prague(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> dict[str, float]:
    """The region and consistency scores of the Prague texture segmentation benchmark.

    Parameters
    ----------
    labels, truth : array_like of int or bool
        Class numbers, of one shape with any number of axes.
    ignore : int or None, default 0
        Pixels with this truth are left out. ``None`` scores them all, as does a boolean truth.

    Returns
    -------
    dict of str to float
        Each from 0 to 1. ``cs``, ``os`` and ``us`` are the shares of pixels in classes that are found
        correctly, over-segmented and under-segmented, by Hoover's rules at 75% overlap. ``gce`` and ``lce``
        are Martin's global and local consistency errors, which are 0 where one map refines the other.

    Examples
    --------
    >>> prague([1, 2, 3, 3], [1, 1, 2, 2])["os"]  # the first class is split in two
    0.5
    """
    return _prague(overlaps(labels, truth, ignore=ignore))


def boundary_f(labels: ArrayLike, truth: ArrayLike, *, tolerance: float = 2, ignore: int | None = 0) -> float:
    """The F-score of boundary pixels, which count as found when near a boundary of the other map.

    Parameters
    ----------
    labels, truth : array_like of int or bool
        Class numbers, of one shape with any number of axes.
    tolerance : float, default 2
        The greatest distance that counts as near, in pixels.
    ignore : int or None, default 0
        Pixels with this truth are left out. ``None`` scores them all, as does a boolean truth.

    Returns
    -------
    float
        The harmonic mean of precision and recall, from 0 to 1. It is 1 if neither map has a boundary.

    Examples
    --------
    >>> boundary_f([1, 2, 2, 2], [1, 1, 1, 2]), boundary_f([1, 2, 2, 2], [1, 1, 1, 2], tolerance=1)
    (1.0, 0.0)
    """
    labels, truth = _as_arrays(labels, truth)
    known = _known(truth, ignore)
    found, true = (np.pad(boundaries(classes, known), int(tolerance)) for classes in (labels, truth))
    if not (found.any() and true.any()):
        return float(found.any() == true.any())
    precision, recall = _share_near(found, true, tolerance), _share_near(true, found, tolerance)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def score(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> dict[str, float]:
    """Every score of this module.

    Parameters
    ----------
    labels, truth : array_like of int or bool
        Class numbers, of one shape with any number of axes.
    ignore : int or None, default 0
        Pixels with this truth are left out. ``None`` scores them all, as does a boolean truth.

    Returns
    -------
    dict of str to float
        ``accuracy``, ``mean_iou``, ``dice``, ``adjusted_rand``, ``boundary_f`` and the keys of `prague`.

    Examples
    --------
    >>> scores = score([2, 2, 1, 1], [1, 1, 1, 2])
    >>> scores["accuracy"], scores["adjusted_rand"]
    (0.75, 0.0)
    """
    table = overlaps(labels, truth, ignore=ignore)
    return {
        **_matching_scores(table),
        "adjusted_rand": _adjusted_rand(table),
        "boundary_f": boundary_f(labels, truth, ignore=ignore),
        **_prague(table),
    }


def overlaps(labels: ArrayLike, truth: ArrayLike, *, ignore: int | None = 0) -> Array:
    """The contingency table of labels against true classes.

    Parameters
    ----------
    labels, truth : array_like of int or bool
        Class numbers, of one shape with any number of axes.
    ignore : int or None, default 0
        Pixels with this truth are left out. ``None`` scores them all, as does a boolean truth.

    Returns
    -------
    ndarray of int64, shape (labels present, true classes)
        Pixel counts. Rows and columns are in rising order of their numbers.

    Raises
    ------
    TexsegError
        If the shapes differ, no pixel has a truth, or a map has fractions or over 4,096 different values.

    Examples
    --------
    >>> overlaps([2, 2, 1, 1], [1, 1, 1, 2]).tolist()
    [[1, 1], [2, 0]]
    """
    labels, truth = _as_arrays(labels, truth)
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


def boundaries(labels: Array, known: Array | None = None) -> Array:
    """The pixels whose label differs from the next one along some axis.

    Parameters
    ----------
    labels : ndarray
        Class numbers, with any number of axes.
    known : ndarray of bool, optional
        Of the same shape. Only two neighbours that are both known have a boundary between them.

    Returns
    -------
    ndarray of bool
        Of the same shape. A boundary is one pixel wide, and lies on the side of the lower index.
    """
    edges = np.zeros(labels.shape, bool)
    for axis in range(labels.ndim):
        leading = (slice(None),) * axis
        here, following = (*leading, slice(-1)), (*leading, slice(1, None))
        differs = labels[here] != labels[following]
        edges[here] |= differs if known is None else differs & known[here] & known[following]
    return edges


def _as_arrays(labels: ArrayLike, truth: ArrayLike) -> tuple[Array, Array]:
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


def _matching_scores(table: Array) -> dict[str, float]:
    from scipy.optimize import linear_sum_assignment  # slow to import, and an overlay needs only boundaries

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
    denominator = every * (found + true) - 2 * found * true
    return 2 * (every * both - found * true) / denominator if denominator else 1.0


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


def _share_near(edges: Array, others: Array, tolerance: float) -> float:
    """The share of ``edges`` within ``tolerance`` of ``others``. Both are padded by that much."""
    reach = range(-int(tolerance), int(tolerance) + 1)
    strides = [math.prod(edges.shape[axis + 1 :]) for axis in range(edges.ndim)]  # in the flat array
    flat, unmatched = others.ravel(), np.flatnonzero(edges)
    count = len(unmatched)
    # Nearest first, as those settle most pixels.
    for shift in sorted(itertools.product(reach, repeat=edges.ndim), key=lambda shift: math.hypot(*shift)):
        if math.hypot(*shift) <= tolerance:
            unmatched = unmatched[~flat[unmatched + np.dot(shift, strides)]]
    return 1 - len(unmatched) / count
