"""What a single pixel says about its class: its colour, and the pattern of its nearest neighbours."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array, Shape, at_places, trim
from texseg.numerics.codebooks import codebook, words_of
from texseg.numerics.neighbours import neighbour_offsets
from texseg.study.window import Window

_TONE_WORDS, _COLOUR_WORDS, _PATTERN_WORDS = 16, 40, 32
FAINT = 0.03  # patterns stronger than this differ in shape more than in strength
_SAMPLE = 2000


@dataclass(frozen=True)
class Pixels:
    """A window's pixels, to be read at scattered places."""

    channels: Array  # (channels, *shape + 2 * reach)
    brightness: Array
    reach: Shape  # the distance to a neighbour

    @classmethod
    def of(cls, window: Window, reach: Shape) -> "Pixels":
        def read() -> Pixels:
            channels = window.pixels(reach)
            mean = np.full(len(channels), 1 / len(channels), np.float32)
            return cls(channels, np.tensordot(mean, channels, 1) if len(mean) > 1 else channels[0], reach)

        return window.cached(("pixel words", reach), read)

    @property
    def inner(self) -> Array:
        """The channels over the window alone."""
        return trim(self.channels, self.reach)

    def describe(self, positions: Array, faint: float = FAINT) -> tuple[Array, Array]:
        """The colours and patterns, each ``(entries, n)``, at positions in or just past the window."""
        shape, ndim = self.brightness.shape, len(self.reach)
        jumps = np.array(self.brightness.strides) // self.brightness.itemsize
        axes = zip(positions, shape, self.reach, jumps, strict=True)
        places: Any = sum((np.minimum(at, n - 2 * r - 1) + r) * jump for at, n, r, jump in axes)
        patterns = self.brightness.take((neighbour_offsets(ndim) * self.reach @ jumps)[:, None] + places)
        patterns -= self.brightness.take(places)
        lengths = np.sqrt(np.einsum("ij,ij->j", patterns, patterns)) + np.float32(1e-6)
        patterns *= np.log1p(lengths / np.float32(faint)) / lengths
        return at_places(self.channels, places), patterns


@dataclass(frozen=True)
class Vocabulary:
    """Words are numbered through the colours and then the patterns."""

    colours: Array
    patterns: Array
    reach: Shape  # the distance from a pixel to the neighbours in its pattern
    faint: float = FAINT
    strays: float = 0.05  # no word is impossible: a class has strays, and a small class has few samples
    colour_weight: float = 0.45
    pattern_weight: float = 0.8
    midway_weight: float = 3.5

    @classmethod
    def of(cls, colours: Array, patterns: Array, reach: Shape, rng: np.random.Generator) -> "Vocabulary":
        some = rng.integers(colours.shape[1], size=_SAMPLE)
        count = _COLOUR_WORDS if len(colours) > 1 else _TONE_WORDS
        return cls(
            codebook(colours[:, some], count, rng), codebook(patterns[:, some], _PATTERN_WORDS, rng), reach
        )

    def __len__(self) -> int:
        return len(self.colours) + len(self.patterns)

    def words(self, colours: Array, patterns: Array) -> Array:
        return np.stack(
            [words_of(colours, self.colours), words_of(patterns, self.patterns) + len(self.colours)]
        )

    def pixel_costs(self, window: Window, counts: Array) -> Callable[[Array], tuple[Array, Array]]:
        """``ClassCosts.at_pixels``, for classes in which the words have these ``counts``."""
        pixels, word_costs = Pixels.of(window, self.reach), self._word_costs(counts)

        def at_pixels(positions: Array) -> tuple[Array, Array]:
            colours, patterns = pixels.describe(positions, self.faint)
            return word_costs.take(self.words(colours, patterns), axis=0), colours

        return at_pixels

    def _word_costs(self, counts: Array) -> Array:
        """``(words, classes)``: how badly each word suits each class, from their ``counts`` in each."""
        chances = 2 * counts / counts.sum(axis=1, keepdims=True).clip(1)
        surprise = -np.log(chances + self.strays * chances.mean(axis=0) + 1e-4).T
        # Surprise alone gives a blurred edge to the more varied class. Distance puts it midway.
        seen = counts[:, : len(self.colours)]
        means = seen @ self.colours / seen.sum(axis=1, keepdims=True).clip(1)
        squares = np.square(self.colours[:, None] - means).sum(axis=2)
        distances = np.sqrt(1 + squares / (np.vdot(squares, seen.T) / seen.sum() + 1e-6))
        colours, patterns = np.split(surprise, [len(self.colours)])
        found = [
            self.colour_weight * colours + self.midway_weight * distances,
            self.pattern_weight * patterns,
        ]
        return np.concatenate(found).astype(np.float32, order="C")
