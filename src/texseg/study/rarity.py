"""Finding the few places that look unlike the rest, which an even sample of a large study would miss."""

import itertools
from functools import lru_cache

import numpy as np

from texseg.arrays import Array, Region, Shape, exact_copy

_CELL = {2: 128, 3: 32}  # a patch lies in the middle of each
_PATCH = {2: 48, 3: 16}
_LAGS = (1, 2, 4)
_RARE_SHARE = 0.03
_UNUSUAL = 2.0  # times the usual distance within which a patch finds that share of the others
_GROUP_SHARE = 0.15  # of the images. An even sample holds enough of a larger group
_RIDGE = 0.05
_GAP = 1.4  # the distance that holds twice a group, over the group's own
_MOST_PATCHES = 2048
_TURNS = 3  # picks of one kind


def patches(shape: Shape) -> list[Region]:
    """Small boxes of one size, spread evenly over a block."""
    axes = []
    for length in shape:
        side, count = min(_PATCH[len(shape)], length), max(1, length // _CELL[len(shape)])
        starts = [(2 * cell + 1) * length // (2 * count) - side // 2 for cell in range(count)]
        axes.append([slice(start, start + side) for start in starts])
    return list(itertools.product(*axes))


def sketch(values: Array) -> Array:
    """A row for each of ``(patches, channels, *shape)``: the channels' means, then mean differences."""
    flat = exact_copy(values).reshape(*values.shape[:2], -1)
    grey, columns = flat.sum(axis=1), list(flat.mean(axis=2).T)
    for jump, weights in _pairs(values.shape[2:]):
        differences = grey[:, jump:] - grey[:, : len(weights)]
        columns.append(np.abs(differences, out=differences) @ weights)
    return np.stack(columns, axis=1, dtype=float)


def rare_rows(sketches: Array, images: Array, n_channels: int) -> list[int]:
    """Patches of unusual ``images``, and unusual patches, in turn. An image's mean is far the less noisy."""
    points = _points(sketches, n_channels)
    _, firsts, owners = np.unique(images, return_index=True, return_inverse=True)
    of_images, of_patches = firsts[_isolated(_image_means(points, owners))].tolist(), _rarest(points)
    turns = itertools.zip_longest(of_images[::3], of_images[1::3], of_images[2::3], of_patches)
    return [row for turn in turns for row in turn if row is not None]


def _image_means(points: Array, owners: Array) -> Array:
    """In units of what varies within an image."""
    means = np.array([np.bincount(owners, column) for column in points.T]).T / np.bincount(owners)[:, None]
    within = (points - means[owners]).T @ (points - means[owners]) / len(points)
    within += np.diag(_RIDGE * within.diagonal() + 1e-3)
    return means @ np.linalg.inv(np.linalg.cholesky(within)).T


def _rarest(points: Array) -> list[int]:
    """The rows of unusual patches. Those that resemble each other come first, as they may be a class."""
    rows = np.arange(0, len(points), 1 + len(points) // (_MOST_PATCHES + 1))
    crowd = int(_RARE_SHARE * len(rows))
    if crowd < 3:
        return []
    distances = _distances(points[rows])
    near, far = np.partition(distances, (2, crowd), axis=1)[:, (2, crowd)].T
    scores = np.where(far > _UNUSUAL * np.median(far), far / (near + np.median(near) + 1e-6), 0)
    return rows[_picks(scores, distances < far[:, None] / 2, fading=0.5)].tolist()


def _isolated(points: Array) -> list[int]:
    """The rows in small groups that a gap parts from all the rest."""
    sizes = np.arange(2, int(_GROUP_SHARE * len(points)))
    if not len(sizes):
        return []
    distances = _distances(points)
    ordered = np.sort(distances, axis=1)
    beyond = ordered[:, 2 * sizes + 2]
    gaps = beyond / (ordered[:, sizes] + np.median(ordered[:, 2]) / 2 + 1e-6)
    scores, reaches = gaps.max(axis=1), beyond[np.arange(len(gaps)), gaps.argmax(axis=1)]
    return _picks(np.where(scores > _GAP, scores, 0), distances < reaches[:, None], fading=0.9)


def _picks(scores: Array, are_alike: Array, fading: float) -> list[int]:
    """The rows with the best scores, which fade with each pick of their like."""
    scores, turns, picks = scores.copy(), np.zeros(len(scores), int), []
    while (worth := scores * fading**turns * (turns < _TURNS)).any():
        picks.append(best := int(worth.argmax()))
        turns += are_alike[best]
        scores[best] = 0
    return picks


@lru_cache(maxsize=8)
def _pairs(shape: Shape) -> list[tuple[int, Array]]:
    """For each lag along the axes and the diagonals between two of them, its jump in a flattened patch.

    With it come weights that average the pairs which do not wrap round the patch's edge.
    """
    steps = itertools.product((-1, 0, 1), repeat=len(shape))
    directions = [step for step in steps if step > (0,) * len(shape) and np.count_nonzero(step) <= 2]
    places, pairs = np.indices(shape).reshape(len(shape), -1).T, []
    for direction, lag in itertools.product(directions, _LAGS):
        partners = places + np.multiply(direction, lag)
        inside = np.logical_and.reduce((partners >= 0) & (partners < shape), axis=1)
        jump = int(np.ravel_multi_index(partners[inside][0], shape) - inside.argmax()) if inside.any() else 0
        pairs.append((jump, (inside[: len(inside) - jump] / max(inside.sum(), 1)).astype(np.float32)))
    return pairs


def _points(sketches: Array, n_channels: int) -> Array:
    """A row for each patch, in units of what separates neighbours, which mostly share a texture."""
    means, differences = np.split(sketches, [n_channels], axis=1)
    logs = np.log(differences + (0.01 * differences.mean() or 1))
    contrast = logs.mean(axis=1, keepdims=True)
    points = np.column_stack([means, contrast, logs - contrast])
    points -= points.mean(axis=0)
    noise = np.median(abs(np.diff(points, axis=0)), axis=0) + 0.01 * points.std(axis=0)
    return (points / np.where(noise > 0, noise, 1)).astype(np.float32)


def _distances(points: Array) -> Array:
    lengths = np.square(points).sum(axis=1)
    return np.sqrt(np.maximum(lengths + lengths[:, None] - 2 * points @ points.T, 0))
