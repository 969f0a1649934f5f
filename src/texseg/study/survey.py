"""A first, bounded look at the images: where their valid and hinted pixels lie, and their values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import boxes
from texseg.base.boxes import blocks as grid
from texseg.base.errors import TexsegError
from texseg.base.limits import MAX_CLASSES
from texseg.base.threads import parallel_map
from texseg.study import rarity
from texseg.study.source import Source, name_of

_BLOCK_SIDE = {2: 512, 3: 64}
_MAX_BLOCKS = 256
_MOST_READ = 1 << 24  # values, over all bands: in one block, and in the sample
_VALUES_A_BLOCK = 16_384
_VALUES_IN_ALL = 262_144
_PATCHES_IN_ALL = 1024
_SKETCHED_FROM = 1 << 21  # pixels; a smaller study is sampled densely enough as it is


class NoValidPixel(TexsegError):
    """There is nothing to segment."""


@dataclass(frozen=True)
class Survey:
    """Spots are rows of (source's index, *position)."""

    bounds: dict[int, Region]  # the box round the valid pixels of each source that has any
    values: Array  # (channels, n), in real units
    spots: Array  # valid pixels, as dense everywhere
    hinted: dict[int, Array]  # the spots of each label in the hints
    hinted_values: dict[int, Array]  # (channels, n) at those spots
    patches: list[Array]  # spots at the middle of small, wholly valid boxes; none in a small study
    sketches: list[Array]  # what each looks like


@dataclass(frozen=True)
class _Block:
    index: int
    region: Region
    hinted: bool


def survey(sources: Sequence[Source], max_blocks: int = _MAX_BLOCKS) -> Survey:
    """Read masks and hints in full, and the images in ``max_blocks`` places spread over the masks."""
    blocks = _masked_blocks(sources)
    chosen = _spread(blocks, max_blocks) | {i for i, block in enumerate(blocks) if block.hinted}
    found = _probe(sources, blocks, chosen)
    if found is None and len(chosen) < len(blocks):
        found = _probe(sources, blocks, set(range(len(blocks))))
    if found is None:
        name = name_of(sources[0].image)
        raise NoValidPixel(f"{name} has no valid pixel: all are masked, nodata, transparent or not finite")
    return found


def spread_boxes(source: Source, count: int) -> tuple[list[Region], list[Region]]:
    """Up to ``count`` boxes spread over a source's mask, and the others that it reaches."""
    blocks = _masked_blocks([replace(source, hints=None)])
    chosen = _spread(blocks, count)
    return [blocks[i].region for i in sorted(chosen)], [
        b.region for i, b in enumerate(blocks) if i not in chosen
    ]


def _masked_blocks(sources: Sequence[Source]) -> list[_Block]:
    places = [
        (i, region) for i, source in enumerate(sources) for region in grid(source.shape, reading_size(source))
    ]
    return [block for block in parallel_map(lambda p: _masked_block(sources[p[0]], *p), places) if block]


def _spread(blocks: list[_Block], count: int) -> set[int]:
    corners = np.array([(block.index, *(span.start for span in block.region)) for block in blocks])
    return set(stratified(corners, count, np.random.default_rng(0)))


def stratified(spots: Array, count: int, rng: np.random.Generator) -> list[int]:
    """Rows of ``spots``, one at random from each of ``count`` compact groups of equal size."""
    columns = np.ascontiguousarray(spots.T)

    def choose(rows: Array, count: int) -> list[int]:
        if count >= len(rows):
            return rows.tolist()
        if count == 1:
            return [int(rng.choice(rows))]
        own = columns.take(rows, axis=1)
        extent = np.ptp(own, axis=1)
        axis = 0 if extent[0] else int(extent.argmax())  # images are told apart before positions
        rows = rows[np.argsort(own[axis], kind="stable")]
        cut = len(rows) * (count // 2) // count
        return choose(rows[:cut], count // 2) + choose(rows[cut:], count - count // 2)

    return choose(np.arange(len(spots)), count)


def reading_size(source: Source) -> Shape:
    """Of the boxes in which a source is best read."""
    side = _BLOCK_SIDE[len(source.shape)]
    while side ** len(source.shape) * source.image.n_channels > _MOST_READ:
        side //= 2
    chunks = source.upright.chunks or (1,) * len(source.shape)
    return tuple(min(boxes.round_up(side, chunk), 4 * side) for chunk in chunks)


def _masked_block(source: Source, index: int, region: Region) -> _Block | None:
    box = boxes.bounding_box(None if source.mask is None else source.crop(source.inside, region) != 0, region)
    if box is None:
        return None
    return _Block(index, box, source.hints is not None and bool(source.crop(source.hints, box).any()))


def _probe(sources: Sequence[Source], blocks: list[_Block], chosen: set[int]) -> Survey | None:
    probed = [blocks[i] for i in sorted(chosen)]
    sizes = [boxes.size_of(block.region) for block in probed] or [1]
    n_channels = sources[0].image.n_channels
    density = min(_VALUES_A_BLOCK * len(probed), _VALUES_IN_ALL, _MOST_READ // n_channels) / sum(sizes)
    n_patches = max(4, _PATCHES_IN_ALL // len(sizes)) if sum(sizes) > _SKETCHED_FROM else 0
    at_once = max(1, 2 * _MOST_READ // (max(sizes) * n_channels))
    found = parallel_map(lambda b: _probe_block(sources[b.index], b, density, n_patches), probed, at_once)
    parts = [part for part in found if part]
    if not parts:
        return None
    valid_boxes: dict[int, list[Region]] = {}
    unread = [(b.index, b.region) for i, b in enumerate(blocks) if i not in chosen]
    for index, box in [*(item for part in parts for item in part.bounds.items()), *unread]:
        valid_boxes.setdefault(index, []).append(box)
    labels = sorted({label for part in parts for label in part.hinted})
    return Survey(
        {index: boxes.enclosing(valid_boxes[index]) for index in sorted(valid_boxes)},
        np.concatenate([part.values for part in parts], axis=1),
        np.concatenate([part.spots for part in parts]),
        {label: np.concatenate([p.hinted[label] for p in parts if label in p.hinted]) for label in labels},
        {label: np.hstack([p.hinted_values[label] for p in parts if label in p.hinted]) for label in labels},
        [spot for part in parts for spot in part.patches],
        [sketch for part in parts for sketch in part.sketches],
    )


def _probe_block(source: Source, block: _Block, density: float, n_patches: int) -> Survey | None:
    values, valid = source.read(block.region)
    box = boxes.bounding_box(valid, block.region)
    if box is None:
        return None
    shape = values.shape[1:]
    count = math.ceil(density * math.prod(shape))
    if valid is None:
        positions = _scattered_positions(shape, count)
    else:
        candidates = np.flatnonzero(valid)
        count = max(math.ceil(density * len(candidates)), min(count, 1024))  # enough for a small mask's range
        positions = np.unravel_index(candidates[scattered(len(candidates), count)], shape)
    sample = np.stack([channel[positions] for channel in values])
    if (sample == sample[:, :1]).all():  # the sample may have missed a speck on a plain ground
        every = values.reshape(len(values), -1) if valid is None else values[:, valid]
        sample = np.column_stack([sample, every.min(axis=1), every.max(axis=1)])
    hinted = _hinted_spots(source, block, valid) if block.hinted else {}
    patches, sketches = _sketched(block, values, valid, n_patches) if n_patches else ([], [])
    corner = [span.start for span in block.region]
    painted = {label: values[:, *(spots[:, 1:] - corner).T] for label, spots in hinted.items()}
    return Survey({block.index: box}, sample, _spots(block, positions), hinted, painted, patches, sketches)


def _sketched(
    block: _Block, values: Array, valid: Array | None, most: int
) -> tuple[list[Array], list[Array]]:
    patches = [box for box in rarity.patches(values.shape[1:]) if valid is None or valid[box].all()]
    patches = [patches[index] for index in scattered(len(patches), most)]
    if not patches:
        return [], []
    middles = np.array([[(span.start + span.stop) // 2 for span in box] for box in patches])
    sketches = rarity.sketch(np.stack([values[:, *box] for box in patches]))
    return list(_spots(block, tuple(middles.T))), list(sketches)


def _hinted_spots(source: Source, block: _Block, valid: Array | None) -> dict[int, Array]:
    hints = source.crop(source.hints, block.region)
    check_hints(hints, MAX_CLASSES)
    positions = np.nonzero(hints if valid is None else hints * valid)
    spots, labels = _spots(block, positions), hints[positions]
    groups = {int(label): spots[labels == label] for label in np.unique(labels)}
    return {label: group[scattered(len(group), 1024)] for label, group in groups.items()}


def check_hints(hints: Array, most: int) -> None:
    for value in (hints.min(), hints.max()):
        if not 0 <= value <= most:
            raise TexsegError(f"hints hold the label {value}; use 0 for no hint and 1 to {most} for classes")


def _spots(block: _Block, positions: tuple[Array, ...]) -> Array:
    spots = np.full((1 + len(positions), len(positions[0])), block.index, np.int32)
    for row, position, span in zip(spots[1:], positions, block.region, strict=True):
        row[:] = position + span.start
    return spots.T


def scattered(size: int, count: int) -> Array:
    """Up to ``count`` indices below ``size``, the same for every seed, so that an image's scaling is too."""
    if count >= size:
        return np.arange(size)
    return ((np.arange(count) + np.random.default_rng(0).random(count)) * (size / count)).astype(np.intp)


@lru_cache(maxsize=8)
def _scattered_positions(shape: Shape, count: int) -> tuple[Array, ...]:
    return np.unravel_index(scattered(math.prod(shape), count), shape)
