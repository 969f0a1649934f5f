"""What a single pixel says about its class: its colour, and the pattern of its nearest neighbours."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from texseg.arrays import Array, Shape
from texseg.features.words import codebook, words_of

if TYPE_CHECKING:
    from texseg.execution.window import Window

T = dict(nc=40, ng=16, np=32, weber=0.03, prior=0.05, wp=0.8, gam=2.7, wc=0.45)
_SAMPLE = 2000


@dataclass(frozen=True)
class Pixels:
    """A window's pixels, to be read at scattered places."""

    channels: Array  # (channels, *shape + 2 * reach)
    brightness: Array
    reach: Shape  # the distance to a neighbour

    @classmethod
    def of(cls, window: "Window", reach: Shape) -> "Pixels":
        def read() -> Pixels:
            channels = window.pixels(reach)
            mean = np.full(len(channels), 1 / len(channels), np.float32)
            return cls(channels, np.tensordot(mean, channels, 1) if len(mean) > 1 else channels[0], reach)

        return window.cached(("pixel words", reach), read)

    def describe(self, positions: Array) -> tuple[Array, Array]:
        """The colours and patterns, each ``(entries, n)``, at positions that may lie past the window's end."""
        shape, ndim = self.brightness.shape, len(self.reach)
        jumps = np.array(self.brightness.strides) // self.brightness.itemsize
        axes = zip(positions, shape, self.reach, jumps, strict=True)
        places = sum((np.minimum(at, n - 2 * r - 1) + r) * jump for at, n, r, jump in axes)
        offsets = np.array([o for o in itertools.product((-1, 0, 1), repeat=ndim) if 0 < np.abs(o).sum() <= 4 - ndim])
        patterns = self.brightness.take((offsets * self.reach @ jumps)[:, None] + places)
        patterns -= self.brightness.take(places)
        lengths = np.sqrt(np.einsum("ij,ij->j", patterns, patterns)) + np.float32(1e-6)
        patterns *= np.log1p(lengths / np.float32(T["weber"])) / lengths  # shape counts for more than strength
        return self.channels.reshape(len(self.channels), -1).take(places, axis=1), patterns


@dataclass(frozen=True)
class Vocabulary:
    """Words are numbered through the colours and then the patterns."""

    colours: Array
    patterns: Array

    @classmethod
    def of(cls, colours: Array, patterns: Array, rng: np.random.Generator) -> "Vocabulary":
        some = rng.integers(colours.shape[1], size=_SAMPLE)
        count = T["nc"] if len(colours) > 1 else T["ng"]
        return cls(codebook(colours[:, some], count, rng), codebook(patterns[:, some], T["np"], rng))

    def __len__(self) -> int:
        return len(self.colours) + len(self.patterns)

    def words(self, colours: Array, patterns: Array) -> Array:
        return np.stack([words_of(colours, self.colours), words_of(patterns, self.patterns) + len(self.colours)])

    def surprise(self, counts: Array) -> Array:
        """``(words, classes)``: less the log of each word's chance in each class, from their ``counts``."""
        chances = 2 * counts / counts.sum(axis=1, keepdims=True).clip(1)
        # No word is impossible: a class has strays, and a small class has few samples.
        found = -np.log(chances + T["prior"] * chances.mean(axis=0) + 1e-4).T.astype(np.float32, order="C")
        found[len(self.colours) :] *= T["wp"]
        seen = counts[:, : len(self.colours)]
        squares = np.square(self.colours[:, None] - seen @ self.colours / seen.sum(axis=1, keepdims=True).clip(1)).sum(axis=2)
        spread = np.vdot(squares, seen.T) / seen.sum() + 1e-6
        found[: len(self.colours)] *= T["wc"]
        found[: len(self.colours)] += T["gam"] * np.sqrt(1 + squares / spread)
        return found
