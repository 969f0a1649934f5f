"""The default method with hints: classifiers that learn from the strokes, and then from the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import both, parallel_map
from texseg.features.base import Extractor
from texseg.features.cells import CELL_SIDE, cell_windows
from texseg.methods.base import Labeller
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.confidence import Probability
from texseg.methods.refiner.regularisers import Potts, WindowMean, softmin
from texseg.methods.taught.checks import HeldOut
from texseg.methods.taught.experts import Experts, Opinions
from texseg.methods.taught.labeller import TaughtLabeller
from texseg.methods.taught.scales import crispness_of, smoothness_of, thinness_of
from texseg.methods.taught.self_training import self_trained
from texseg.methods.taught.senses import Senses
from texseg.methods.taught.strokes import Strokes
from texseg.methods.taught.unpainted import with_examples
from texseg.methods.taught.weights import BLEND, BLEND_WITH_NETWORK
from texseg.numerics.raster import gaussian_taps
from texseg.study.study import Study
from texseg.study.window import Window

_BOUNDARY_PRICE = {2: 2.6, 3: 1.2}  # at smoothness 1, for each side of a cell
_HALO_CELLS = {2: 14, 3: 4}
_PIXEL_SIGMA = {2: 1.0, 3: 0.6}
_FLATNESS = 0.2  # of the variance of the brightness
_STROKE_BOX_CELLS = {2: 32, 3: 16}
_FINE_WEIGHT = 5.0  # what the fine reading adds to the weight of the pixels, which exposure misleads
_CRISP_WEIGHT = 1.0  # what crisp pixels add to it unasked
_CRISP_RELIEF = 0.7  # and the share that they take off the smoothness
_LEAST_REGION = 8


def fit_taught(
    study: Study,
    senses: Senses,
    clustering: tuple[Extractor, Labeller] | None,
    detail: str,
    smoothness: float | None,
) -> TaughtLabeller:
    """Learn the painted classes, and any others that a ``clustering`` found beside them."""
    scale, cell, seed = study.feature_scale, senses.cell, study.seed % 2**32
    n_classes = clustering[1].n_classes if clustering else max(study.hint_labels)
    windows = cell_windows(study, senses.extractor, scale)
    strokes = _strokes(study, senses, windows, clustering)
    experts, held_out = Experts.of(strokes, senses, n_classes, seed), HeldOut(strokes, n_classes, seed)
    confused, opinions = both(
        lambda: held_out.confused(study.hint_labels),
        lambda: parallel_map(lambda window: experts.opinions(window, senses), windows),
    )
    actives = [window.valid_blocks(cell) for window in windows]
    thinness, crispness = np.zeros(n_classes, np.float32), 0.0
    if detail != "coarse":
        thinness = thinness_of(windows, opinions, held_out, cell)
        crispness = 1.0 if detail == "fine" else crispness_of(held_out)
    if smoothness is None:  # where single pixels can be trusted, a small region is real
        smoothness = smoothness_of(opinions, actives) * (1 - _CRISP_RELIEF * crispness)
    halo = tuple(_HALO_CELLS[study.ndim] * side for side in cell)
    potts = Potts(_BOUNDARY_PRICE[study.ndim] * smoothness, halo)
    log_shares = _log_shares(opinions, actives)
    logits = [(each.logits.T + np.float32(TaughtLabeller.share_weight) * log_shares).T for each in opinions]
    # Where classes have no strokes, being far from them says nothing.
    looks = self_trained(windows, logits, senses, potts, 0 if clustering else smoothness, seed)
    summary = {
        "scale": scale,
        "smoothness": round(smoothness, 3),
        "thinness": thinness.astype(float).round(2).tolist(),
        "confused": [list(pair) for pair in confused],
    } | ({} if detail == "auto" else {"detail": detail})
    pixel_taps = tuple(gaussian_taps(_PIXEL_SIGMA[study.ndim] * scale / step) for step in study.steps)
    # A thin line's pixels may touch only at their corners, and would all pass for specks.
    least_region = 0 if thinness.any() else _LEAST_REGION
    refiner = Refiner(WindowMean((0,) * study.ndim), Probability(), least_region=least_region)
    flatness = _FLATNESS * _brightness_variance(windows, senses)
    blend = (BLEND_WITH_NETWORK if experts.network else BLEND).tempered(potts.price)
    crisp_weight = _FINE_WEIGHT if detail == "fine" else _CRISP_WEIGHT * crispness
    return TaughtLabeller(
        n_classes,
        cell,
        experts,
        log_shares,
        looks,
        potts,
        thinness,
        replace(blend, pixels=blend.pixels + crisp_weight),
        pixel_taps,
        flatness,
        refiner,
        summary,
    )


def _strokes(
    study: Study, senses: Senses, windows: list[Window], clustering: tuple[Extractor, Labeller] | None
) -> Strokes:
    """From the sample's windows, and in a large study from boxes round the strokes that those leave out."""
    side = round(_STROKE_BOX_CELLS[study.ndim] * CELL_SIDE[study.ndim] * study.feature_scale)
    hints: Sequence[Array | None] = [window.hints for window in windows]
    if clustering:
        extractor, labeller = clustering
        hints = with_examples(windows, labeller, extractor, study.hint_labels, senses.cell, study.seed)
    others = study.painted_windows(side, senses.extractor.alignment, beyond=windows)
    paintings = zip([*windows, *others], [*hints, *(window.hints for window in others)], strict=True)
    painted = [(window, labels) for window, labels in paintings if labels is not None and labels.any()]
    return Strokes.of(painted, senses, set(windows), study.seed)


def _log_shares(opinions: list[Opinions], actives: list[Array]) -> Array:
    rows = [softmin(-2 * each.logits[:, active]) for each, active in zip(opinions, actives, strict=True)]
    return np.log(np.concatenate(rows, axis=1).mean(axis=1) + 1e-3).astype(np.float32)


def _brightness_variance(windows: list[Window], senses: Senses) -> float:
    every = tuple(slice(None, None, side) for side in senses.cell)
    samples = [senses.of_pixels(window)[0][every][window.valid_blocks(senses.cell)] for window in windows]
    return float(np.concatenate(samples).var()) + 1e-9
