"""Bringing real values to about 0..1, whatever their units."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, exact_copy

_TAIL = 1e-3  # the share of values left outside 0..1 at each end
_GROSS = 50  # a factor between ranges that exposure or dose would hardly explain


@dataclass(frozen=True)
class Scaling:
    """For each channel, the real values that become 0 and 1, and the median."""

    low: Array
    high: Array
    median: Array
    headroom: float = (
        3.0  # ranges kept beyond 0..1: a small hot lesion stands out, and a hot pixel does no harm
    )

    @classmethod
    def of(cls, sample: Array, colour: bool) -> "Scaling":
        """Fit to values of shape ``(channels, n)``. Colour channels share a range, which keeps hues."""
        ordered = np.sort(exact_copy(sample), axis=1)
        n = ordered.shape[1]
        skip = min(max(1, int(n * _TAIL)), (n - 1) // 2)
        ranked: Array = ordered[:, [0, skip, n // 2, n - 1 - skip, n - 1]].T.astype(float)
        least, low, median, high, most = ranked
        flat = low == high  # a few specks on a plain ground are then all there is to see
        low, high = np.where(flat, least, low), np.where(flat, most, high)
        if colour and (low < high).any():
            low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
        return cls(low, high, median)

    @property
    def is_constant(self) -> bool:
        return bool((self.low == self.high).all())

    @property
    def span(self) -> Array:
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    def differs_grossly(self, other: "Scaling", same_integers: bool) -> bool:
        """Whether most channels of ``other`` look as if they were in other units.

        An image that lacks some classes has a narrower range, and one of the same integer type may be
        all but black, so only a range that has shrunk towards 0 in another type counts as too small.
        """
        low, median, high = ((v - self.low) / self.span for v in (other.low, other.median, other.high))
        beyond = (abs(median - 0.5) > self.headroom) | (high - low > _GROSS)
        shrunk = (other.low < other.high) & (other._size * _GROSS < self._size) & (not same_integers)
        return bool((beyond | shrunk).mean() > 0.5)

    def differs_in_size(self, other: "Scaling") -> bool:
        """Whether most channels' values are far larger or far smaller than those of ``other``."""
        smaller, larger = np.sort([self._size, other._size], axis=0)
        return bool(((smaller > 0) & (smaller * _GROSS < larger)).mean() > 0.5)

    @property
    def _size(self) -> Array:
        return np.maximum(abs(self.low), abs(self.high))

    def __str__(self) -> str:
        return f"{self.low.min():.4g} to {self.high.max():.4g}"

    def apply(self, values: Array, out: Array) -> None:
        """Scale ``(channels, ...)`` values into the float32 array ``out``."""
        # The offset goes before the precision does. Float32 holds integers of up to 16 bits exactly.
        is_exact = np.can_cast(values.dtype, np.float32)
        with np.errstate(over="ignore", invalid="ignore"):  # masked pixels may hold anything
            for channel, scaled, low, span in zip(values, out, self.low, self.span, strict=True):
                work = scaled if is_exact else np.empty(scaled.shape)
                work[...] = channel
                work -= float(low)
                work /= float(span)
                np.clip(work, -self.headroom, 1 + self.headroom, out=scaled)
