"""Finding the few places that look unlike the rest, which an even sample of a large study would miss."""

import itertools

import numpy as np

from texseg.arrays import Array, Region, Shape

_CELL = {2: 128, 3: 32}  # a patch lies in the middle of each
_PATCH = {2: 48, 3: 16}
_LAGS = (1, 2, 4)
_RARE_SHARE = 0.03
_UNUSUAL = 2.0  # times the usual distance within which a patch finds that share of the others
_MOST_PATCHES = 2048
_TURNS = 3  # picks of one kind of patch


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
    values = values.astype(np.result_type(values.dtype, np.float32))
    grey = values.mean(axis=1)
    space = tuple(range(1, grey.ndim))
    columns = list(values.mean(axis=tuple(axis + 1 for axis in space)).T)
    for direction, lag in itertools.product(_directions(len(space)), _LAGS):
        shift = [lag * step for step in direction]
        ahead, behind = (
            grey[:, *(slice(max(sign * s, 0), min(sign * s, 0) or None) for s in shift)] for sign in (1, -1)
        )
        columns.append(abs(ahead - behind).mean(axis=space) if ahead.size else np.zeros(len(grey)))
    return np.stack(columns, axis=1, dtype=float)


def rarest(sketches: Array, n_channels: int) -> list[int]:
    """The rows of unusual patches. Those that resemble each other come first, as they may be a class."""
    rows = np.arange(0, len(sketches), 1 + len(sketches) // (_MOST_PATCHES + 1))
    crowd = int(_RARE_SHARE * len(rows))
    if crowd < 3:
        return []
    distances = _distances(sketches[rows], n_channels)
    near, far = np.partition(distances, (2, crowd), axis=1)[:, (2, crowd)].T
    scores = np.where(far > _UNUSUAL * np.median(far), far / (near + np.median(near) + 1e-6), 0)
    turns, picks = np.zeros(len(rows), int), []
    while (worth := scores / 2.0**turns * (turns < _TURNS)).any():
        picks.append(best := int(worth.argmax()))
        turns += distances[best] < far[best] / 2
        scores[best] = 0
    return rows[picks].tolist()


def _directions(ndim: int) -> list[Shape]:
    """The axes and the diagonals between each two."""
    steps = itertools.product((-1, 0, 1), repeat=ndim)
    return [step for step in steps if step > (0,) * ndim and np.count_nonzero(step) <= 2]


def _distances(sketches: Array, n_channels: int) -> Array:
    """Between each two patches, in units of what separates neighbours, which mostly share a texture."""
    means, differences = np.split(sketches, [n_channels], axis=1)
    logs = np.log(differences + (0.01 * differences.mean() or 1))
    contrast = logs.mean(axis=1, keepdims=True)
    points = np.column_stack([means, contrast, logs - contrast])
    points -= points.mean(axis=0)
    noise = np.median(abs(np.diff(points, axis=0)), axis=0) + 0.01 * points.std(axis=0)
    points = (points / np.where(noise > 0, noise, 1)).astype(np.float32)
    lengths = np.square(points).sum(axis=1)
    return np.sqrt(np.maximum(lengths + lengths[:, None] - 2 * points @ points.T, 0))
