"""Cutting an image into tiles. The cut depends on the memory budget, and never on the workers."""

import math
from dataclasses import dataclass

from texseg.arrays import Region, Shape
from texseg.base import boxes
from texseg.base.boxes import blocks
from texseg.base.errors import TexsegError
from texseg.base.memory import working_memory

# Larger tiles would save little halo, and make progress, resuming and a cluster's shares coarse.
_AMPLE_PIXELS = 1024**2
_AMPLE_HALOS = 9
_WHOLE_PIXELS = 2_500_000  # an image this small is left whole, and reuses the features of its fit
_LEAST_SIDE = 8
_SLACK_BYTES = 64_000_000  # no budget is kept as finely as this
_WORTH_TWO_AT_ONCE = 1.3  # the extra halo work that two tiles at once repay, as threads then never wait


@dataclass(frozen=True)
class Needs:
    """What a model asks of a tile."""

    label_halo: Shape
    feature_halo: Shape
    alignment: Shape
    label_bytes: int  # for each pixel of the tile and its label halo
    feature_bytes: int  # for each pixel of that and its feature halo
    fixed_bytes: int = 0  # whatever the tile's size


@dataclass(frozen=True)
class Tiling:
    shape: Shape
    sides: Shape
    needs: Needs

    @property
    def tiles(self) -> list[Region]:
        return list(blocks(self.shape, self.sides))

    @property
    def counts(self) -> Shape:
        return tuple(math.ceil(n / side) for n, side in zip(self.shape, self.sides, strict=True))

    @property
    def peak_bytes(self) -> int:
        """The working memory of the largest tile."""
        window, padded = self._largest
        return window * self.needs.label_bytes + padded * self.needs.feature_bytes + self.needs.fixed_bytes

    @property
    def work(self) -> int:
        return math.prod(self.counts) * self._largest[1]

    @property
    def _largest(self) -> tuple[int, int]:
        axes = zip(self.shape, self.sides, self.counts, self.needs.label_halo, strict=True)
        window = [min(n, side + min(count - 1, 2) * halo) for n, side, count, halo in axes]
        padded = [n + 2 * halo for n, halo in zip(window, self.needs.feature_halo, strict=True)]
        return math.prod(window), math.prod(padded)

    def window(self, tile: Region) -> Region:
        """The tile and the label halo that the image has round it."""
        return boxes.overlap(boxes.grow(tile, self.needs.label_halo), boxes.whole(self.shape))

    def at_once(self, memory: int) -> int:
        return max(1, working_memory(memory) // self.peak_bytes)


def plan(shape: Shape, needs: Needs, memory: int) -> Tiling:
    """The largest useful tiles that fit in ``memory``."""
    budget = working_memory(memory)
    alone = _within(shape, needs, budget)
    if alone.peak_bytes > max(budget, _SLACK_BYTES):
        wanted = memory
        while working_memory(wanted) < alone.peak_bytes:
            wanted += max(wanted // 20, 1_000_000)
        raise TexsegError(
            f"memory of {memory / 1e6:,.0f}MB is too little for these settings and channels: "
            f"the smallest tile needs {math.ceil(wanted / 1e6)}MB"
        )
    if alone.sides == shape:
        return alone
    paired = _within(shape, needs, budget // 2)
    return paired if paired.work <= _WORTH_TWO_AT_ONCE * alone.work else alone


def _within(shape: Shape, needs: Needs, budget: int) -> Tiling:
    """Cut the axis that is longest for its halo until a tile fits, or would be all halo."""
    halos = [max(a + b, 1) for a, b in zip(needs.label_halo, needs.feature_halo, strict=True)]
    tiling = Tiling(shape, shape, needs)
    while True:
        cuts = {
            axis: side
            for axis, halo in enumerate(halos)
            if max(_LEAST_SIDE, halo / 2) <= (side := _next_side(tiling, axis)) < tiling.sides[axis]
        }
        if not cuts:
            return tiling
        axis = max(cuts, key=lambda axis: tiling.sides[axis] / halos[axis])
        ample = math.prod(tiling.sides) > _AMPLE_PIXELS and cuts[axis] >= _AMPLE_HALOS * halos[axis]
        if tiling.peak_bytes <= budget and (not ample or math.prod(shape) <= _WHOLE_PIXELS):
            return tiling
        tiling = Tiling(shape, (*tiling.sides[:axis], cuts[axis], *tiling.sides[axis + 1 :]), needs)


def _next_side(tiling: Tiling, axis: int) -> int:
    """The next shorter aligned side that cuts the axis evenly."""
    length, step = tiling.shape[axis], tiling.needs.alignment[axis]
    shorter = max(1, (tiling.sides[axis] - 1) // step) * step
    return boxes.round_up(length / math.ceil(length / shorter), step)
