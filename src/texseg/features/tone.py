"""What the fine reading sees: each pixel's tone or colour, smoothed just enough to quiet the noise."""

import math
from dataclasses import dataclass, replace

import numpy as np

from texseg.arrays import Array, Shape, median
from texseg.features.base import FeatureBlock
from texseg.features.planes import mixed, plane_mixing
from texseg.numerics.bands import CUBE_BANDS
from texseg.numerics.otsu import separability
from texseg.numerics.raster import Raster, gaussian_taps
from texseg.study.pixels import sample_near
from texseg.study.study import Study

_SAMPLE_PIXELS, _SAMPLES = 1 << 21, 4000
_BRIGHTNESS = 0.5  # shadows and glare change a colour picture's brightness more than its hue
_LAG = {2: 24, 3: 8}  # what changes over this many pixels is mostly variation within a phase
_RIDGE = 0.5
_FLOOR = 0.4  # of the logarithm: it spreads dark tones, and leaves black in reach
_FENCE = 6.0  # interquartile ranges above the upper quartile, beyond which a band's values are outliers
_LEAST_BULK = 0.25  # of a band's range, since the bulk may be a mere background
# The noise that smoothing leaves, over the signal's spread. Phases that a threshold already parts need less.
_NOISE_LEFT_BY_SEPARABILITY = (0.79, 0.86), (0.05, 0.25)
_WIDEST_SIGMA = {2: 3.0, 3: 1.0}


@dataclass(frozen=True)
class ToneExtractor:
    """A logarithm of each channel, mixed into planes and smoothed."""

    mixing: Array  # (planes, channels)
    taps: tuple[Array, ...]  # a Gaussian for each axis
    floor: float | Array = _FLOOR  # for all the channels, or for each

    @classmethod
    def of(cls, study: Study) -> "ToneExtractor":
        rng = np.random.default_rng(study.seed)
        mixing = plane_mixing(study, rng).copy()
        mixing[0] *= _BRIGHTNESS if study.colour else 1
        floor = _FLOOR * _bulks(study) if study.n_channels >= CUBE_BANDS else _FLOOR
        plain = cls(mixing, (np.ones(1),) * study.ndim, floor)
        study.budget_for(plain)
        windows = study.windows(_SAMPLE_PIXELS, 256 if study.ndim == 2 else 64)
        lags = [round(_LAG[study.ndim] / step) for step in study.steps]
        offsets = np.vstack([np.zeros(study.ndim, int), np.eye(study.ndim, dtype=int), np.diag(lags)])
        values = plain.planes(sample_near(windows, _SAMPLES, rng, offsets))
        points, changes = values[:, 0], values[:, 1:] - values[:, :1]
        noise, drift = (part.reshape(len(part), -1) for part in np.split(changes, 2, axis=1))
        covariance = np.atleast_2d(np.cov(drift))
        ridge = _RIDGE * covariance.trace() / len(mixing) + 1e-9
        whiten = np.linalg.inv(np.linalg.cholesky(covariance + ridge * np.eye(len(mixing))))
        sigma = _sigma(whiten @ points, whiten @ noise, study.ndim) * (study.scale or 1)
        taps = tuple(gaussian_taps(sigma / step) for step in study.steps)
        return replace(plain, mixing=(whiten @ mixing).astype(np.float32), taps=taps)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"tone{plane}" for plane in range(len(self.mixing)))

    @property
    def halo(self) -> Shape:
        return tuple(len(taps) // 2 for taps in self.taps)

    @property
    def alignment(self) -> Shape:
        return (1,) * len(self.taps)

    @property
    def bytes_per_pixel(self) -> int:
        return 12 * len(self.mixing) + 4 * self.mixing.shape[1]

    def planes(self, pixels: Array) -> Array:
        logs = np.maximum(pixels, 0)
        logs += np.asarray(self.floor, np.float32).reshape(-1, *[1] * (pixels.ndim - 1))
        return mixed(self.mixing, np.log(logs, out=logs))

    def compute(self, pixels: Array) -> FeatureBlock:
        planes = Raster(self.planes(pixels), self.alignment, self.halo)
        return FeatureBlock.of(planes.filtered(self.taps, self.alignment).values)


def _bulks(study: Study) -> Array:
    """The share of each band's range that is not outliers. Clouds squeeze the land more in some bands."""
    lower, upper = study.quartiles
    bulks = np.clip(upper + _FENCE * (upper - lower), _LEAST_BULK, 1)
    return bulks / bulks.max()  # where every band has such a tail, that is the subject, as stained cells are


def _sigma(points: Array, changes: Array, ndim: int) -> float:
    """The Gaussian that would leave a set share of the noise, were it white. ``changes`` span one pixel."""
    noise = float(median(np.square(changes).sum(axis=0)))  # for one plane, about the noise's variance
    signal = max(points.var(axis=1).sum() - noise, 1e-12)
    averaged_pixels = noise / signal / np.interp(separability(points[0]), *_NOISE_LEFT_BY_SEPARABILITY) ** 2
    return min(averaged_pixels ** (1 / ndim) / (2 * math.sqrt(math.pi)), _WIDEST_SIGMA[ndim])
