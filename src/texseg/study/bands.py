"""A cube's faulty bands. One that a whole fit lacks is left out, and one that a plane lacks is rebuilt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Region
from texseg.numerics.bands import CUBE_BANDS, regression, soundness
from texseg.study.adjustment import BandRepair, Prediction
from texseg.study.patches import Patches
from texseg.study.scaling import Scaling
from texseg.study.source import Source
from texseg.study.survey import scattered, spread_boxes

_BOXES, _PAIRS, _LEAST_PAIRS = 4, 4096, 256
_SOUND = 0.5  # the least soundness of a band that is kept
_NOISIER = 4.0  # than in the fit, in variance. A stain that one image lacks is all noise too, but no louder
_PREDICTABLE = 0.8  # the share of a band's variance that the others must explain


@dataclass(frozen=True)
class BandCheck:
    """What one plane shows of each band."""

    is_faulty: Array
    noise: Array  # the variance between neighbours

    @classmethod
    def of(cls, source: Source) -> "BandCheck | None":
        """``None`` unless it is a cube, with enough valid pixels to tell."""
        if source.image.n_channels < CUBE_BANDS:
            return None
        found = [_diagonal_pairs(source, box) for box in spread_boxes(source, _BOXES)[0]]
        if sum(pairs.shape[-1] for pairs in found) < _LEAST_PAIRS:
            return None
        pairs = np.concatenate(found, axis=-1)
        scaling, scaled = Scaling.of(pairs[:, 0], colour=False), np.empty(pairs.shape, np.float32)
        scaling.apply(pairs, scaled)  # which keeps one hot pixel from condemning its band
        values, neighbours = scaled[:, 0], scaled[:, 1]
        noise = np.square(values - neighbours).mean(axis=1) / 2 * scaling.span**2
        return cls(soundness(values, neighbours) < _SOUND, noise)


def _diagonal_pairs(source: Source, box: Region) -> Array:
    """``(bands, 2, n)``: valid pixels all over a box, each with the one diagonally next to it."""
    values, valid = source.read(box)
    valid = np.ones(values.shape[1:], bool) if valid is None else valid
    usable = valid[(slice(-1),) * len(box)] & valid[(slice(1, None),) * len(box)]
    places = np.flatnonzero(usable)
    positions = np.array(np.unravel_index(places[scattered(len(places), _PAIRS)], usable.shape))
    return np.stack([values[:, *positions], values[:, *(positions + 1)]], axis=1)


def faulty_throughout(checks: Sequence[BandCheck | None]) -> tuple[int, ...]:
    """The bands that are of no use in any of these planes."""
    found = [check.is_faulty for check in checks if check]
    return tuple(np.flatnonzero(np.all(found, axis=0)).tolist()) if found else ()


def flat_bands(patches: Patches) -> tuple[int, ...]:
    """The bands of a cube that were dead in a fit, or were left out of it."""
    is_cube = len(patches.variance) >= CUBE_BANDS
    return tuple(np.flatnonzero(patches.variance == 0).tolist()) if is_cube else ()


def repair_of(check: BandCheck | None, left_out: tuple[int, ...], sound: Patches | None) -> BandRepair | None:
    """``sound`` are patches in which every band that is not ``left_out`` is whole."""
    rebuilt = tuple(_predictions(check, left_out, sound)) if check and sound else ()
    return BandRepair(left_out, rebuilt) if left_out or rebuilt else None


def _predictions(check: BandCheck, left_out: tuple[int, ...], sound: Patches) -> list[Prediction]:
    usable = np.setdiff1d(np.flatnonzero(~check.is_faulty), left_out)
    if not len(usable):
        return []
    loudness, found = check.noise / (sound.grains.mean(axis=0) + 1e-30), []
    is_broken = check.is_faulty & ((check.noise == 0) | (loudness > _NOISIER * np.median(loudness[usable])))
    for band in np.setdiff1d(np.flatnonzero(is_broken), left_out).tolist():
        weights, offset, explained = regression(sound.tones, band, usable)
        if explained > _PREDICTABLE:
            found.append(Prediction(band, weights, offset))
    return found
