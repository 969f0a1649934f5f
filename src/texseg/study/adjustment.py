"""What was found wrong with one plane, and how its values are put right."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Region, Shape, exact_copy
from texseg.numerics.shading import Shading


@dataclass(frozen=True)
class Fill:
    """A constant that stands where there is no picture. Elsewhere the same value is picture."""

    value: Array  # of each channel
    bits: Array  # ``blocks``, packed along the last axis, since a film has a plane for each frame
    block: Shape
    share: float  # of the plane

    @property
    def blocks(self) -> Array:
        """Whether each block of the plane holds fill, or touches one that does."""
        return np.unpackbits(self.bits, axis=-1).view(bool)

    def covers(self, values: Array, region: Region) -> Array:
        places = (
            np.arange(span.start, span.stop) // side for span, side in zip(region, self.block, strict=True)
        )
        return self.blocks[np.ix_(*places)] & has_value(values, self.value)


def has_value(values: Array, value: Array) -> Array:
    """Which pixels of ``(channels, ...)`` have this value in every channel."""
    return np.logical_and.reduce([channel == own for channel, own in zip(values, value, strict=True)])


@dataclass(frozen=True)
class Prediction:
    """One band of a cube, as a weighted sum of others."""

    band: int
    weights: Array
    offset: float


@dataclass(frozen=True)
class BandRepair:
    """What stands in for a cube's faulty bands."""

    left_out: tuple[int, ...]  # these are read as 0
    rebuilt: tuple[Prediction, ...]

    def applied(self, values: Array) -> Array:
        repaired = exact_copy(values)
        repaired[list(self.left_out)] = 0
        with np.errstate(over="ignore", invalid="ignore"):  # masked pixels may hold anything
            for each in self.rebuilt:
                # A matrix product would round differently in tiles of another shape.
                terms = (each.weights[band] * repaired[band] for band in np.flatnonzero(each.weights))
                repaired[each.band] = sum(terms) + each.offset
        return repaired


@dataclass(frozen=True)
class Exposure:
    """Each channel's value times ``gains``, plus ``offsets``, is what the model's own exposure would give."""

    gains: Array
    offsets: Array

    def then(self, other: "Exposure") -> "Exposure":
        return Exposure(other.gains * self.gains, other.gains * self.offsets + other.offsets)

    @property
    def inverse(self) -> "Exposure":
        return Exposure(1 / self.gains, -self.offsets / self.gains)


@dataclass(frozen=True)
class Levels:
    """Each channel's median and standard deviation over one plane."""

    medians: Array
    spreads: Array

    def exposed(self, exposure: Exposure | None) -> "Levels":
        if exposure is None:
            return self
        return Levels(self.medians * exposure.gains + exposure.offsets, self.spreads * exposure.gains)


@dataclass(frozen=True)
class Adjustment:
    """The steps are taken in the order of the fields."""

    data_bar: int = 0  # rows at the foot that are left out
    fill: Fill | None = None
    log_floors: Array | None = None  # if values are read in decibels: the least of each channel
    bands: BandRepair | None = None
    shading: Shading | None = None
    exposure: Exposure | None = None
    levels: Levels | None = None  # of the values that all this gives

    def applied(self, values: Array, region: Region) -> Array:
        """To the real values ``(channels, *region)`` of a part of the model's grid."""
        exact = np.result_type(values.dtype, np.float32)

        def by_channel(numbers: Array) -> Array:
            return numbers.astype(exact).reshape(-1, *[1] * len(region))

        if self.log_floors is not None:
            values = 10 * np.log10(np.fmax(exact_copy(values), by_channel(self.log_floors)))
        if self.bands:
            values = self.bands.applied(values)
        if self.shading:
            values = self.shading.removed(values, region)
        if self.exposure:
            values = exact_copy(values)
            with np.errstate(over="ignore", invalid="ignore"):  # masked pixels may hold anything
                values *= by_channel(self.exposure.gains)
                values += by_channel(self.exposure.offsets)
        return values
