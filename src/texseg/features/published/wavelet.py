"""The shift-invariant wavelet tree of each pixel (Chen and Frey).

Transforming the image once for each pixel's shift gives samples of the undecimated bands. So the bands are
computed once, and the tree's entries are shifted views of them.
"""

import itertools
import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array, Shape, trim
from texseg.base.cached import cached_property
from texseg.base.errors import TexsegError, check_range
from texseg.base.threads import parallel_map
from texseg.features.base import FeatureBlock, channel_labels, single_channel
from texseg.features.published.wavelet_filters import analysis_filters
from texseg.study.study import Study

MAX_ENTRIES = 1 << 16  # of one channel's tree: 8 levels in 2-D and 5 in 3-D


@dataclass(frozen=True)
class Wavelet:
    """The wavelet tree centred on each pixel: ``2 ** (levels * ndim)`` coefficients a channel.

    Parameters
    ----------
    wavelet : str
        The paper's "o1", "bio1" or "bio2", or the name of a discrete wavelet in PyWavelets, such as "db4".
    levels : int
        The depth of the tree.
    weight : float
        The paper's w: the coefficients x of the coarsest level become ``sign(x) |x| ** weight``.

    References
    ----------
    J. Chen and E. C. Frey, "Feature-Based Image Clustering and Segmentation Using Wavelets",
    arXiv:1907.03591.
    """

    wavelet: str = field(
        default="bio2", metadata={"help": "Filter pair: o1, bio1, bio2 or a PyWavelets name such as db4."}
    )
    levels: int = field(default=3, metadata={"help": "Depth of the wavelet tree."})
    weight: float = field(
        default=1.0, metadata={"help": "Power w of the low-frequency bands: above 1 they count for more."}
    )

    def __post_init__(self) -> None:
        analysis_filters(str(self.wavelet))
        check_range("levels", self.levels, 1, 16, whole=True)
        check_range("weight", self.weight, 0.05, 6)

    def fit(self, study: Study) -> "WaveletExtractor":
        octaves = tuple(round(math.log2((study.scale or 1) / step)) for step in study.steps)
        return self._extractor(octaves, channel_labels(study))

    def bands(self, image: ArrayLike) -> dict[str, Array]:
        """The undecimated bands of a grey image or volume. The border is mirrored.

        Parameters
        ----------
        image : array of shape (H, W) or (D, H, W)

        Returns
        -------
        dict of ndarray
            ``{"LL3": ..., "LH3": ...}``. Each is float32, of the image's shape and in its units.
        """
        image = np.asarray(single_channel(image), np.float32)
        tree = self._extractor((0,) * image.ndim, ("",))
        maps = np.empty((len(tree.bands), *image.shape), np.float32)
        tree.transform(np.pad(image, [(reach, reach) for reach in tree.reach], "symmetric"), maps)
        return {band.name: values for band, values in zip(tree.bands, maps, strict=True)}

    def _extractor(self, octaves: Shape, channels: tuple[str, ...]) -> "WaveletExtractor":
        size = 2 ** sum(max(self.levels + min(octave, 0), 0) for octave in octaves)
        if size > MAX_ENTRIES:
            raise TexsegError(
                f"a {len(octaves)}-D tree of {self.levels} levels has {size:,} entries, "
                f"and the limit is {MAX_ENTRIES:,}: use fewer levels"
            )
        low, high = analysis_filters(self.wavelet)
        return WaveletExtractor(low, high, self.levels, self.weight, octaves, channels)


class Band(NamedTuple):
    """One undecimated band. Each tuple has a value for each axis."""

    level: int
    letters: str  # L for low-pass and H for high-pass
    before: Shape  # how far its whole filter reaches before the filter's centre
    after: Shape
    offsets: tuple[range, ...]  # where the tree samples it, from the tree's pixel

    @property
    def name(self) -> str:
        return f"{self.letters}{self.level}"


@dataclass(frozen=True)
class WaveletExtractor:
    """``octaves`` is log2 of the distance between the first level's taps on each axis.

    Where it is negative the axis is too coarse for the first levels, and sits them out. Where it is
    positive (a scale above 1), levels that only smooth come before the first.
    """

    low: Array
    high: Array
    levels: int
    weight: float
    octaves: Shape
    channels: tuple[str, ...]

    @cached_property
    def bands(self) -> list[Band]:
        """In the paper's order: the approximation, then the details from coarse to fine."""
        bands = []
        for level in range(self.levels, 0, -1):
            choices = ["LH" if self._dilation(level, octave) else "L" for octave in self.octaves]
            offsets = tuple(self._offsets(level, octave) for octave in self.octaves)
            for letters in map("".join, itertools.product(*choices)):
                if "H" in letters or level == self.levels:
                    before, after = zip(
                        *map(partial(self._extent, level), self.octaves, letters), strict=True
                    )
                    bands.append(Band(level, letters, before, after, offsets))
        return bands

    @cached_property
    def names(self) -> tuple[str, ...]:
        """``LH2_-2_+2`` is the band LH of level 2, two rows up and two columns right."""
        return tuple(
            f"{channel}{band.name}" + "".join(f"_{o:+}" for o in offset if any(offset))
            for channel in self.channels
            for band in self.bands
            for offset in itertools.product(*band.offsets)
        )

    @cached_property
    def margin(self) -> Shape:
        """How far a tree's entries lie from its pixel."""
        return tuple(self._offsets(1, octave)[-1] for octave in self.octaves)

    @cached_property
    def reach(self) -> Shape:
        """How far the longest filter reaches from its centre."""
        return tuple(
            np.max([side for band in self.bands for side in (band.before, band.after)], axis=0).tolist()
        )

    @property
    def halo(self) -> Shape:
        return tuple(a + b for a, b in zip(self.reach, self.margin, strict=True))

    @property
    def alignment(self) -> Shape:
        return (1,) * len(self.octaves)

    @property
    def bytes_per_pixel(self) -> int:
        return 4 * (len(self.channels) * len(self.bands) + 2 ** len(self.octaves) + 4)

    def compute(self, pixels: Array) -> FeatureBlock:
        shape = trim(pixels[0], self.halo).shape
        maps = np.empty((len(pixels), len(self.bands), *trim(pixels[0], self.reach).shape), np.float32)
        for channel, out in zip(pixels, maps, strict=True):
            self.transform(channel, out)
        entries = np.array(
            [
                (index, *offset)
                for index, band in enumerate(self.bands * len(pixels))
                for offset in itertools.product(*band.offsets)
            ]
        )
        entries += np.array([0, *self.margin])
        return FeatureBlock(maps.reshape(-1, *maps.shape[2:]), entries, shape, self.alignment)

    def transform(self, approximation: Array, out: Array) -> None:
        """Fill ``out`` with the bands of an image that is larger by ``reach``.

        Each level filters the last one's approximation, with taps twice as far apart (à trous).
        """
        places = {band.name: (band, values) for band, values in zip(self.bands, out, strict=True)}

        def finish(branches: dict[str, Array], level: int, letters: str) -> Array | None:
            """Filter the last axis. Details are stored at once, while they are in the cache."""
            values = self._branch(branches, level, letters)
            if place := places.get(f"{letters}{level}"):
                self._store(values, *place)
            return None if "H" in letters else values

        for level in range(1 - max(*self.octaves, 0), self.levels + 1):
            branches: dict[str, Any] = {"": approximation}
            for axis, octave in enumerate(self.octaves, 1):
                choices = "LH" if level > 0 and self._dilation(level, octave) else "L"
                wanted = [letters + letter for letters in branches for letter in choices]
                step = partial(finish if axis == len(self.octaves) else self._branch, branches, level)
                branches = dict(zip(wanted, parallel_map(step, wanted), strict=True))
            approximation = branches["L" * len(self.octaves)]

    def _branch(self, branches: dict[str, Array], level: int, letters: str) -> Array:
        """Filter one more axis."""
        from texseg.kernels.separable import correlate_axis

        source, axis = branches[letters[:-1]], len(letters) - 1
        dilation = self._dilation(level, self.octaves[axis])
        if not dilation:
            return source
        return correlate_axis(source, self._taps(level, letters[-1]), axis, dilation=dilation)

    def _store(self, values: Array, band: Band, out: Array) -> None:
        start = np.subtract(self.reach, band.before)
        values = values[tuple(map(slice, start, start + out.shape))]
        weighted = band.level == self.levels and self.weight != 1
        out[...] = _signed_power(values, self.weight) if weighted else values

    def _taps(self, level: int, letter: str) -> Array:
        """To correlate with. The levels before the first keep the image's range."""
        taps = (self.low if letter == "L" else self.high)[::-1]
        return taps if level > 0 else taps / taps.sum()

    @staticmethod
    def _dilation(level: int, octave: int) -> int:
        """The distance between a level's taps, or 0 where the axis sits it out."""
        return int(2 ** (level - 1 + octave))

    def _offsets(self, level: int, octave: int) -> range:
        spacing, width = (int(2 ** max(depth + octave, 0)) for depth in (level, self.levels))
        # An axis that sits out has a sample on every pixel, and those cannot centre on one of them.
        return range(-((width - spacing) // 2), width - (width - spacing) // 2, spacing)

    def _extent(self, level: int, octave: int, letter: str) -> tuple[int, int]:
        """The length of a band's whole filter on one axis, before and after its centre."""
        response = np.ones(1)
        for depth in range(level, -octave, -1):  # each finer level puts zeros between the taps so far
            spread = np.zeros(2 * len(response) - 1)
            spread[::2] = response
            response = np.convolve(spread, self._taps(depth, letter if depth == level else "L"))
        weights = response if letter == "L" else response**2  # high-pass taps have no centre of mass
        centre = int(np.average(np.arange(len(response)), weights=weights) + 0.499)
        return centre, len(response) - 1 - centre


def _signed_power(values: Array, power: float) -> Array:
    from texseg.kernels.logarithm import log

    magnitude = log(np.abs(values), offset=float(np.finfo(np.float32).tiny))  # np.power does not vectorise
    magnitude *= power
    return np.sign(values) * np.exp(magnitude, out=magnitude)
