"""How the numbers that a file stores become real values and a mask."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array


@dataclass(frozen=True, eq=False)
class Coding:
    nodata: float | None = None
    other_nodata: float | None = None  # CF data may have both a fill value and a missing value
    alpha: int | None = None  # the stored channel that is 0 where there is no data
    palette: Array | None = None  # (entries, 3 or 4), indexed by stored channel 0
    scaling: Array | None = None  # (channels, 2): each one's gain and offset

    def stored_channels(self, channels: tuple[int, ...]) -> list[int]:
        """What must be read to decode ``channels``."""
        return [*(channels if self.palette is None else [0]), *([] if self.alpha is None else [self.alpha])]

    def decode(self, stored: Array, channels: tuple[int, ...]) -> tuple[Array, Array | None]:
        """Real values and validity, from ``stored_channels`` along the first axis."""
        missing = [np.ma.getmaskarray(stored).any(axis=0)] if np.ma.is_masked(stored) else []
        values = np.asarray(stored, np.uint8 if stored.dtype == bool else stored.dtype.newbyteorder("="))
        if self.alpha is not None:
            missing.append(values[-1] == 0)
            values = values[:-1]
        for nodata in {self.nodata, self.other_nodata} - {None}:
            # A real pixel can be black or saturated in one band, but none is -9999 in one.
            in_range = nodata == 0 or values.dtype == np.uint8
            with np.errstate(over="ignore"):
                missing.append((np.all if in_range else np.any)(values == nodata, axis=0))
        if self.palette is not None:
            looked_up = self.palette.T.take(values[0], axis=1, mode="clip")
            missing.extend(looked_up[3:] == 0)
            values = looked_up[list(channels)]
        if values.dtype.kind == "c":
            values = np.abs(values)
        if self.scaling is not None:
            gain, offset = self.scaling[list(channels)].T.reshape(2, -1, *[1] * (values.ndim - 1))
            values = values * gain + offset
        if values.dtype.kind == "f":
            missing.append(~np.isfinite(values).all(axis=0))
        missing = [mask for mask in missing if mask.any()]
        return values, ~np.logical_or.reduce(missing) if missing else None
