"""Telling the faulty bands of a cube, and predicting one band from the others."""

import numpy as np

from texseg.arrays import Array

CUBE_BANDS = 5  # from so many, a pixel has a spectrum, and a faulty band can be told from the rest
_LEAST_LIVE = 3
_MOST_FLAGS, _FLAT = 2, 0.7  # bands of flags, and the share of their neighbours that are equal
_CODES, _CODED = 4, 0.7  # so many values cover that share of what such a band flags
_FAULTY = (0.15, 0.4)  # of the usual band's coherence, between which a band's weight rises from 0 to 1
_PREDICTORS = 8


def soundness(values: Array, neighbours: Array) -> Array:
    """1 for a good band. 0 if dead, for flags, and for noise, stripes or spikes that neighbours do not share.

    ``values`` are ``(bands, n)``, and ``neighbours`` those of the places diagonally next to them.
    """
    is_live = np.ptp(values, axis=1) > 0
    if len(values) < CUBE_BANDS or np.count_nonzero(is_live) < _LEAST_LIVE:
        return np.ones(len(values), np.float32)
    coherences = 1 - np.square(values - neighbours).mean(axis=1) / (2 * values.var(axis=1) + 1e-12)
    usual = np.median(coherences[is_live])
    # Where all is noise, the classes may differ in just that.
    weights = np.interp(coherences / usual, _FAULTY, (0, 1)) if usual > _FAULTY[0] else np.ones(len(values))
    # A scene's quality band would outshout its measurements.
    are_flags = is_live & (np.mean(values == neighbours, axis=1) > _FLAT)
    for band in np.flatnonzero(are_flags):  # a sparse stain is mostly flat too, but takes many values
        counts = np.sort(
            np.unique(values[band][values[band] != np.median(values[band])], return_counts=True)[1]
        )
        are_flags[band] = counts[-_CODES:].sum() >= _CODED * counts.sum()
    weights = weights * is_live
    return weights * ~are_flags if np.count_nonzero(are_flags) <= _MOST_FLAGS else weights


def regression(spectra: Array, band: int, usable: Array) -> tuple[Array, float, float]:
    """Of one band of ``(n, bands)`` spectra on the few ``usable`` ones that follow it most closely.

    It gives a weight for every band, an offset, and the share of the variance that they explain.
    """
    means, spreads = spectra.mean(axis=0), spectra.std(axis=0) + 1e-30
    scores = (spectra - means) / spreads
    chosen = usable[np.argsort(-abs(scores[:, band] @ scores[:, usable]), kind="stable")[:_PREDICTORS]]
    slopes = np.linalg.lstsq(scores[:, chosen], scores[:, band], rcond=1e-3)[0]
    weights = np.zeros(len(means))
    weights[chosen] = slopes * spreads[band] / spreads[chosen]
    return weights, float(means[band] - weights @ means), float(np.var(scores[:, chosen] @ slopes))
