"""Maps at a coarser pitch than the pixels, which keep track of the margin that filters use up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array, Shape, at_places, trim

_OVERSHOOT = 0.35  # octaves by which a pitch may exceed the length asked for


def pitch_of(length: float, steps: Sequence[float]) -> Shape:
    """The power of two of pixels that spans about ``length`` on each axis."""
    return tuple(2 ** max(0, math.floor(math.log2(length / step) + _OVERSHOOT)) for step in steps)


def tent(stride: int) -> Array:
    """Taps that interpolate linearly between samples ``stride`` apart, and so alias little."""
    if stride == 1:
        return np.ones(1)
    return (stride - np.abs(np.arange(2 * stride) - stride + 0.5)) / stride**2


def gaussian_taps(sigma: float) -> Array:
    """A Gaussian out to 2.5σ, which is a single tap where σ is under a fifth of a pixel."""
    radius = int(2.5 * sigma + 0.5)
    taps = np.exp(-0.5 * np.square(np.arange(-radius, radius + 1) / max(sigma, 1e-6)))
    return taps / taps.sum()


def repeated(values: Array, counts: Shape) -> Array:
    """Each sample as a block of ``counts`` on the last axes."""
    for axis in range(-1, -len(counts) - 1, -1):
        if counts[axis] > 1:
            values = values.repeat(counts[axis], axis)
    return values


def whole_blocks(values: Array, block: Shape, margin: Shape | None = None) -> Array:
    """``values`` with its last axes extended, past any ``margin``, to a whole number of blocks."""
    axes = zip(values.shape[-len(block) :], block, margin or (0,) * len(block), strict=True)
    extra = [(0, -(size - 2 * spare) % side) for size, side, spare in axes]
    if not np.any(extra):
        return values
    return np.pad(values, [(0, 0)] * (values.ndim - len(block)) + extra, "edge")


def block_means(values: Array, block: Shape) -> Array:
    """The float32 mean of each block, on the last axes."""
    padded = whole_blocks(values, block).astype(np.float32, copy=False)
    return Raster(padded, (1,) * len(block), (0,) * len(block)).pooled(block).values


def smoothed(values: Array, sigmas: Sequence[float]) -> Array:
    """By a Gaussian on the last axes, with the values mirrored at their ends."""
    return blurred(values, [gaussian_taps(sigma) for sigma in sigmas])


def blurred(values: Array, taps: Sequence[Array]) -> Array:
    """The same, with an odd number of any taps for each axis."""
    ones, radii = (1,) * len(taps), tuple(len(each) // 2 for each in taps)
    padding = [(0, 0)] * (values.ndim - len(taps)) + [(radius, radius) for radius in radii]
    return Raster(np.pad(values, padding, "symmetric"), ones, radii).filtered(taps, ones).values


@dataclass(frozen=True)
class Raster:
    """Samples over a box and ``margin`` pixels round it. Each stands for a block of ``pitch`` pixels."""

    values: Array  # (..., *grid)
    pitch: Shape
    margin: Shape  # a multiple of the pitch

    def __getitem__(self, index: int | slice) -> "Raster":
        return self.holding(self.values[index])

    def holding(self, values: Array) -> "Raster":
        return Raster(values, self.pitch, self.margin)

    def at(self, pixels: Array) -> Array:
        """The samples of ``(maps, *grid)`` that cover these positions in the box."""
        axes = zip(pixels, self.margin, self.pitch, strict=True)
        index = tuple((at + margin) // pitch for at, margin, pitch in axes)
        return at_places(self.values, np.ravel_multi_index(index, self.values.shape[1:]))

    def interpolated(self, shape: Shape) -> Array:
        """A value for each pixel of the box, which takes a margin of one sample."""
        ones = (1,) * len(shape)
        # A mean over one block's width turns steps into ramps. An even width is centred by halving its ends.
        taps = [np.convolve([1.0] if p % 2 else [0.5, 0.5], np.full(p, 1 / p)) for p in self.pitch]
        steps = Raster(repeated(self.values, self.pitch), ones, self.margin)
        return steps.filtered(taps, ones, (0,) * len(shape)).cut(shape)

    def cut(self, shape: Shape) -> Array:
        """The first samples on each axis."""
        index: Any = (..., *map(slice, shape))
        return self.values[index]

    def cropped(self, margin: Shape) -> "Raster":
        spare = [(have - want) // p for have, want, p in zip(self.margin, margin, self.pitch, strict=True)]
        assert min(spare) >= 0
        return Raster(trim(self.values, spare), self.pitch, margin)

    def strides_to(self, pitch: Shape) -> Shape:
        return tuple(new // old for new, old in zip(pitch, self.pitch, strict=True))

    def grid_at(self, pitch: Shape, margin: Shape) -> Shape:
        """The shape of the same box's samples at another pitch and margin."""
        axes = zip(self.values.shape[-len(pitch) :], self.pitch, self.margin, pitch, margin, strict=True)
        return tuple((size * old - 2 * have + 2 * want) // new for size, old, have, new, want in axes)

    def spare(self, lengths: Sequence[int], pitch: Shape, margin: Shape | None = None) -> tuple[Shape, Shape]:
        """The samples at each end that filters of these lengths leave unread, and the margin given."""
        axes = zip(lengths, self.strides_to(pitch), self.pitch, self.margin, strict=True)
        left = [have - (length - stride) // 2 * own for length, stride, own, have in axes]
        margin = margin or tuple(have // p * p for have, p in zip(left, pitch, strict=True))
        spare = tuple((have - want) // own for have, want, own in zip(left, margin, self.pitch, strict=True))
        assert min(spare) >= 0
        return spare, margin

    def filtered(self, taps: Sequence[Array], pitch: Shape, margin: Shape | None = None) -> "Raster":
        """Correlate each axis with its taps, whose number is odd just where the pitch stays."""
        from texseg.kernels.separable import correlate_axis, correlate_planes

        lengths, strides = [len(each) for each in taps], self.strides_to(pitch)
        spare, margin = self.spare(lengths, pitch, margin)
        if max(lengths) == 1:
            return Raster(trim(self.values, spare), pitch, margin)
        values = self.values
        if len(pitch) == 3:
            values = correlate_axis(trim(values, (spare[0], 0, 0)), taps[0], -3, strides[0])
        return Raster(correlate_planes(values, taps[-2:], strides[-2:], spare[-2:]), pitch, margin)

    def reduced(self, pitch: Shape, margin: Shape | None = None) -> "Raster":
        """A level of a pyramid."""
        return self.filtered([tent(stride) for stride in self.strides_to(pitch)], pitch, margin)

    def pooled(self, pitch: Shape, margin: Shape | None = None) -> "Raster":
        """The mean of each block."""
        return self.filtered([np.full(s, 1 / s) for s in self.strides_to(pitch)], pitch, margin)
