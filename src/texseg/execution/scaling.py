"""Bringing real values to about 0..1, whatever their units."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array

_TAIL = 1e-3  # the share of values left outside 0..1 at each end
_HEADROOM = 3.0  # ranges kept beyond 0..1: a small hot lesion stands out, and a hot pixel does no harm


@dataclass(frozen=True)
class Scaling:
    """For each channel, the real values that become 0 and 1, and the median."""

    low: Array
    high: Array
    median: Array

    @classmethod
    def of(cls, sample: Array, colour: bool) -> "Scaling":
        """Fit to values of shape ``(channels, n)``. Colour channels share a range, which keeps hues."""
        ordered = np.sort(sample.astype(np.result_type(sample.dtype, np.float32)), axis=1)
        n = ordered.shape[1]
        skip = min(max(1, int(n * _TAIL)), (n - 1) // 2)
        least, low, median, high, most = ordered[:, [0, skip, n // 2, n - 1 - skip, n - 1]].T.astype(float)
        flat = low == high  # a few specks on a plain ground are then all there is to see
        low, high = np.where(flat, least, low), np.where(flat, most, high)
        if colour:
            low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
        return cls(low, high, median)

    @property
    def span(self) -> Array:
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    def apply(self, values: Array, out: Array) -> None:
        """Scale ``(channels, ...)`` values into the float32 array ``out``."""
        # The offset goes before the precision does. Float32 holds integers of up to 16 bits exactly.
        exact = np.result_type(values.dtype, np.float32).type
        with np.errstate(over="ignore", invalid="ignore"):  # masked pixels may hold anything
            for channel, scaled, low, span in zip(values, out, self.low, self.span, strict=True):
                work = channel.astype(exact, order="C")
                work -= exact(low)
                work /= exact(span)
                np.clip(work, -_HEADROOM, 1 + _HEADROOM, out=scaled)
