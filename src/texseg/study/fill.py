"""Finding fill: the constant in a scene's collar, in padding, or in a slide's unscanned tiles."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import boxes
from texseg.base.threads import parallel_map
from texseg.numerics.outlines import share_along_axes, share_straight
from texseg.study.adjustment import Fill, has_value
from texseg.study.source import Source
from texseg.study.survey import reading_size, scattered


@dataclass(frozen=True)
class _Blocks:
    """A plane on a coarse grid, seen from one value."""

    empty: Array  # every pixel has that value, or does not count
    touched: Array  # half of them, at least
    heights: Array  # (channels, *grid): the mean above the value, in a few channels
    turning: Array  # the share of pixels at which the values turn from rising to falling, or back


@dataclass(frozen=True)
class FillFinder:
    """Fill is one exact value that reaches the edge. Its outline is plain and abrupt, round noise."""

    probes: int = 48  # the most boxes along a large image's edge that are searched for such a value
    depths: tuple[int, int] = (12, 6)  # the least, in an image and a volume. A thinner border is a frame
    most_at_one_side: float = 0.3  # a wider flat band is half of the picture, and not round it
    least_length: int = 24  # pixels of the edge
    grid: tuple[int, int] = (512, 96)  # the most blocks along each axis of an image, and of a volume
    least_picture: float = 0.02  # of the plane
    least_turning: float = 0.05  # a drawing has less noise
    least_step: float = 0.6  # the picture's height beside the fill, over that farther in
    least_run: float = 1 / 40  # of the image's side, for a stretch of outline along an axis
    bend_width: float = 0.04  # of the image's side, over which any other outline is judged
    least_plain: tuple[float, float] = (0.9, 0.7)  # the share of the outline that is of either kind

    def fill(self, source: Source) -> Fill | None:
        value = self._edge_value(source)
        if value is None:
            return None
        from scipy import ndimage

        shape = source.upright.shape
        block = tuple(max(2, math.ceil(length / self.grid[len(shape) - 2])) for length in shape)
        found = _coarsened(source, value, block)
        # An opening parts the fill from any pixels of the picture that happen to have its value.
        depth = self.depths[len(shape) - 2]
        sizes = [
            min(math.ceil(depth / side), count - 1) | 1
            for side, count in zip(block, found.empty.shape, strict=True)
        ]
        inner = ndimage.minimum_filter(found.empty, sizes, mode="constant")
        groups = ndimage.label(ndimage.maximum_filter(inner, sizes))[0]
        at_edge = np.unique(
            np.concatenate([groups.take([0, -1], axis).ravel() for axis in range(len(shape))])
        )
        filled = np.isin(groups, at_edge[at_edge > 0])
        if not filled.any():
            return None
        # What the opening took off the tips of wedges is given back, and so are slivers along the edge.
        filled = ndimage.binary_dilation(filled, iterations=2 * max(sizes), mask=found.empty)
        if not self._is_fill(filled, found):
            return None
        filled |= self._inner_tiles(filled, groups)
        rim = ~ndimage.minimum_filter(np.ones_like(filled), [2 * size for size in sizes], mode="constant")
        filled = ndimage.binary_propagation(filled, mask=rim & found.touched)
        bits = np.packbits(ndimage.maximum_filter(filled, 3), axis=-1)
        return Fill(value, bits, block, float((filled & found.empty).mean()))

    def _edge_value(self, source: Source) -> Array | None:
        """The commonest value that stays the same for some way in from the edge."""
        shape, strips = source.upright.shape, []
        depth = self.depths[len(shape) - 2]
        if min(shape[-2:]) < 4 * depth:
            return None
        for axis, length in list(enumerate(shape))[-2:]:
            face = (*shape[:axis], 1, *shape[axis + 1 :])
            for box in boxes.blocks(face, reading_size(source)):
                for span in (slice(0, depth), slice(length - depth, length)):
                    strips.append((axis, (*box[:axis], span, *box[axis + 1 :])))
        chosen = [strips[index] for index in scattered(len(strips), self.probes)]
        steady = np.hstack([_steady_values(source, *strip) for strip in chosen])
        least = self.least_length * min(shape[0], self.least_length) ** (len(shape) - 2)
        if steady.shape[1] < least:
            return None
        levels, counts = np.unique(steady[0], return_counts=True)
        value = steady[:, np.argmax(steady[0] == levels[counts.argmax()])]
        return value if np.count_nonzero(has_value(steady, value)) >= least else None

    def _inner_tiles(self, filled: Array, groups: Array) -> Array:
        """Where tiles are missing along the edge, the other groups that are shaped like tiles are too."""
        from scipy import ndimage

        tiles, run = np.zeros_like(filled), self._run(filled)
        (picture,) = ndimage.find_objects((~filled).astype(np.uint8))
        is_padding = not filled[picture].any()
        if is_padding or share_along_axes(filled, run) < self.least_plain[0]:
            return tiles
        for number, box in enumerate(ndimage.find_objects(groups * ~filled), 1):
            if (
                box
                and share_along_axes(np.pad(group := groups[box] == number, 1), run) >= self.least_plain[0]
            ):
                tiles[box] |= group
        return tiles

    def _run(self, filled: Array) -> int:
        return max(4, round(self.least_run * max(filled.shape)))

    def _is_fill(self, filled: Array, found: _Blocks) -> bool:
        from scipy import ndimage

        picture = ~filled & ~found.empty
        if picture.mean() < self.least_picture or found.turning[picture].mean() < self.least_turning:
            return False
        if filled.mean() > self.most_at_one_side and _is_one_band(filled):
            return False
        # A flat region of a middling tone is a texture like any other.
        if abs(np.sign(found.heights[:, picture]).mean(axis=1)).max() < 0.98:
            return False
        # A background that was clipped to 0 is where the picture fades out.
        depths, heights = ndimage.distance_transform_cdt(~filled), abs(found.heights).sum(axis=0)
        beside, farther = (heights[picture & (depths == depth)] for depth in (2, 4))
        if not len(farther) or np.median(beside) < self.least_step * np.median(farther):
            return False
        side, (along_axes, straight) = max(filled.shape), self.least_plain
        if share_along_axes(filled, self._run(filled)) >= along_axes:
            return True
        return share_straight(filled, self.bend_width * side) >= straight


def _is_one_band(filled: Array) -> bool:
    """Whether the outline is a single line along an axis, right across the picture."""
    steps = [np.diff(filled, axis=axis) for axis in range(filled.ndim)]
    counts = [
        np.count_nonzero(step) / (filled.size / length)
        for step, length in zip(steps, filled.shape, strict=True)
    ]
    return sorted(counts)[-2:] == [0, 1]


def _steady_values(source: Source, axis: int, strip: Region) -> Array:
    """``(channels, n)``: the values of the strip's valid lines that are constant along ``axis``."""
    values, valid = source.read_own(strip)
    lines = np.moveaxis(values, axis + 1, 1)
    steady = (lines == lines[:, :1]).all(axis=(0, 1))
    return lines[:, 0][:, steady if valid is None else steady & valid.all(axis=axis)]


def _coarsened(source: Source, value: Array, block: Shape) -> _Blocks:
    shape = source.upright.shape
    regions = list(boxes.blocks(shape, tuple(map(boxes.round_up, reading_size(source), block))))
    parts = parallel_map(partial(_block_means, source, value, block), regions, at_once=2)
    means = np.empty(
        (len(parts[0]), *(-(-length // side) for length, side in zip(shape, block, strict=True)))
    )
    for region, part in zip(regions, parts, strict=True):
        starts = [span.start // side for span, side in zip(region, block, strict=True)]
        means[:, *boxes.shifted(boxes.whole(part.shape[1:]), starts)] = part
    return _Blocks(means[0] == 0, means[0] <= 0.5, means[2:], means[1])


def _block_means(source: Source, value: Array, block: Shape, region: Region) -> Array:
    """Of being picture, of turning, and of the height above the value in a few channels."""
    values, valid = source.read_own(region)
    values = np.ascontiguousarray(values)  # a NIfTI's voxels lie in the other order
    is_picture = ~has_value(values, value) if valid is None else ~has_value(values, value) & valid
    few = slice(None, None, -(-len(value) // 3))
    maps = np.zeros((2 + len(value[few]), *is_picture.shape))
    levels = value[few].astype(float).reshape(-1, *[1] * len(block))
    np.subtract(values[few], levels, out=maps[2:], where=is_picture)
    slopes = np.sign(np.diff(maps[2:].sum(axis=0)))
    maps[0], maps[1, ..., 1:-1] = is_picture, slopes[..., 1:] * slopes[..., :-1] < 0
    for axis, side in enumerate(block, 1):
        maps = np.add.reduceat(maps, np.arange(0, maps.shape[axis], side), axis) / side
    return maps
