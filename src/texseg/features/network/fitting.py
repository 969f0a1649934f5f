"""Fitting a network's extractor to a study: its pitch, its colours and its principal components."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import boxes
from texseg.base.threads import parallel_map
from texseg.features.network.extractor import LEAST_AT_ONCE, Encoder, NetworkExtractor
from texseg.features.network.position import position_directions
from texseg.features.network.runtime import network_of
from texseg.features.network.views import PATCH, Views
from texseg.numerics.raster import Raster, pitch_of
from texseg.study.pixels import sample_pixels
from texseg.study.source import Source
from texseg.study.study import Study
from texseg.study.window import Window

_ENTRIES = 64
_SAMPLE_VIEWS = 24
_OFFSET_SHARE = 16  # at most one direction in this many is dropped for the views' offsets
_SAMPLE_PIXELS = 3000
# A plane with a shorter side is enlarged. A volume has many planes, and each then costs four times as much.
_SMALL_SIDE = {2: 336, 3: 168}
_LEAST_VARIANCE = 1e-3  # in all the tokens of a blank image
# The colours of the first three principal components of many bands, for one standard deviation of each.
_COMPONENT_COLOURS = np.array([[0.2, 0.2, 0.2], [0.1, 0, -0.1], [-0.05, 0.1, -0.05]])
_FAINTEST_COMPONENT = (
    0.05  # of the first one's spread: any less is mostly noise, and is not stretched further
)


def fit_network(study: Study, encoder: Encoder, windows: list[Window], spread: float) -> NetworkExtractor:
    """An extractor whose entries have a total variance of ``spread`` squared in the ``windows``."""
    network = network_of(encoder.weights, encoder.quantised)
    views = Views(_pitch(study), *_colouring(study))
    seen = _seen_views(encoder, views, windows)
    mean, covariance = _moments(seen)
    unwanted = np.vstack([position_directions(network, views.side), *_view_offsets(seen)])
    basis = np.linalg.svd(unwanted.astype(float))[2][len(unwanted) :].T  # of all the other directions
    variances, axes = np.linalg.eigh(basis.T @ covariance @ basis)
    variances, axes = variances[::-1][:_ENTRIES], basis @ axes[:, ::-1][:, :_ENTRIES]
    axes *= np.where(axes.sum(axis=0) < 0, -1, 1)  # the sign would otherwise be the library's choice
    gain = spread / math.sqrt(max(variances.sum(), _LEAST_VARIANCE))
    return NetworkExtractor(encoder, views, mean.astype(np.float32), (gain * axes).astype(np.float32), spread)


def _pitch(study: Study) -> Shape:
    """A volume is sliced across its coarsest axis."""
    across = int(np.argmax(study.steps)) if study.ndim == 3 else None
    plane = [axis for axis in range(study.ndim) if axis != across]
    shapes = [source.shape for source in study.sources]
    side = np.median([math.prod(shape[a] * study.steps[a] for a in plane) for shape in shapes]) ** 0.5
    small = side / study.feature_scale <= _SMALL_SIDE[study.ndim]
    halves = pitch_of(study.feature_scale * (1 if small else 2), study.steps)
    return tuple(PATCH // 2 * count if axis in plane else 1 for axis, count in enumerate(halves))


def _colouring(study: Study) -> tuple[Array, Array]:
    """The mixing and offset that show three bands as they are, and more by their principal components."""
    if study.n_channels <= 3:
        mixing = {1: np.ones((3, 1)), 2: np.array([[1, 0], [0, 1], [0.5, 0.5]]), 3: np.eye(3)}
        return mixing[study.n_channels].astype(np.float32), np.zeros(3, np.float32)
    windows, pixel, no_halo = study.windows(1 << 16, 32), (1,) * study.ndim, (0,) * study.ndim
    places = zip(
        windows, sample_pixels(windows, _SAMPLE_PIXELS, np.random.default_rng(study.seed)), strict=True
    )
    values = np.concatenate(
        [Raster(w.pixels(no_halo), pixel, no_halo).at(where) for w, where in places], axis=1
    )
    variances, axes = np.linalg.eigh(np.cov(values.clip(0, 1)))
    spreads, axes = np.sqrt(variances[:-4:-1].clip(1e-12)), axes.T[:-4:-1]
    axes *= np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1)
    colours = _COMPONENT_COLOURS.T @ (axes / np.maximum(spreads, _FAINTEST_COMPONENT * spreads[0])[:, None])
    return colours.astype(np.float32), (0.5 - colours @ values.clip(0, 1).mean(axis=1)).astype(np.float32)


class _SeenView(NamedTuple):
    source: Source
    view: Region
    tokens: Array  # (*view, width)
    valid: Array


def _seen_views(encoder: Encoder, views: Views, windows: list[Window]) -> list[_SeenView]:
    """Views that are spread over the windows."""

    def see(job: tuple[Window, Region]) -> _SeenView:
        window, view = job
        picture, shape = views.picture(window, view), boxes.region_shape(view)
        assert picture is not None
        tokens = encoder.tokens(picture).reshape(*shape, -1)
        return _SeenView(window.source, view, tokens, picture.valid.reshape(shape))

    jobs = _views_in(windows, views)
    turns = np.unique(np.linspace(0, len(jobs) - 1, _SAMPLE_VIEWS).round().astype(int))
    return parallel_map(see, [jobs[turn] for turn in turns], LEAST_AT_ONCE)


def _view_offsets(seen: list[_SeenView]) -> list[Array]:
    """The main directions in which overlapping views differ about the same patches.

    A token holds something of its whole view, and a method would take those steps for boundaries.
    """
    offsets = []
    for first, second in itertools.combinations(seen, 2):
        shared = boxes.overlap(first.view, second.view)
        if first.source is second.source and boxes.size_of(shared):
            here, there = (boxes.within(shared, each.view) for each in (first, second))
            differences = first.tokens[here].astype(float) - second.tokens[there]
            offsets.append(differences[first.valid[here]].sum(axis=0))
    if not offsets:
        return []
    _, sizes, directions = np.linalg.svd(np.array(offsets), full_matrices=False)
    return list(directions[sizes > 1e-6 * sizes[0]][: directions.shape[1] // _OFFSET_SHARE])


def _moments(seen: list[_SeenView]) -> tuple[Array, Array]:
    """The mean and covariance of the tokens of valid patches."""
    tables = [each.tokens[each.valid] for each in seen]
    count = sum(map(len, tables))
    mean = np.sum([table.sum(axis=0, dtype=float) for table in tables], axis=0) / count
    centred = (table - mean.astype(np.float32) for table in tables)
    return mean, sum((table.T @ table for table in centred), np.zeros((len(mean), len(mean)))) / count


def _views_in(windows: list[Window], views: Views) -> list[tuple[Window, Region]]:
    """Each view that holds a valid pixel of some window, once."""
    found = {}
    for window in windows:
        for view in views.touching(views.patches_in(window.region), window.image_shape):
            shared = boxes.overlap(views.pixels_in(view), window.region)
            if window.valid is None or window.valid[boxes.within(shared, window.region)].any():
                found[window.source, boxes.key_of(view)] = window, view
    return list(found.values())
