"""The images that a model is fitted to, as a bounded sample of windows."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import boxes
from texseg.base.boxes import region_shape
from texseg.base.cached import cached_property
from texseg.base.memory import DEFAULT_MEMORY, READING_BYTES, working_memory
from texseg.base.threads import Gate
from texseg.io.reading import as_image
from texseg.study import rarity
from texseg.study.extractor import Extractor, bytes_at, fixed_bytes_of, halo_at
from texseg.study.scaling import Scaling
from texseg.study.source import Source, sources_of
from texseg.study.survey import stratified, survey
from texseg.study.window import Window

_FITTING_BYTES_PER_PIXEL = 64  # what a method may hold for each sampled pixel, beyond the features
_LEAST_BOXES = 16  # to stand for a study many times their size; boxes shrink before they become fewer
_LEAST_SIDE = 32  # to which boxes may shrink, when one box's bands would fill half the budget
_AMPLE_SPOTS = 16_384
_PAINTED_BOXES = 192  # the most that are read beside the sample
_RARE_SHARE = 4  # one box in this many may go to a place that looks unlike the rest


class Study:
    """What features and methods are fitted to. All lengths are in pixels of the finest axis."""

    def __init__(
        self,
        sources: Sequence[Source],
        *,
        seed: int = 0,
        scale: float | None = None,
        memory: int = DEFAULT_MEMORY,
        most_classes: int = 1,
        measured: Iterable[Window] = (),
        scaling: Scaling | None = None,
    ) -> None:
        """``measured`` are windows of these sources that already hold features. ``scaling`` is a model's."""
        first = sources[0].upright
        self.sources = sources
        self.ndim = len(first.shape)
        self.steps = steps_of(sources[0].spacing, self.ndim)
        self.n_channels = first.n_channels
        self.colour = first.colour
        self.seed = seed
        self.scale = scale  # as the user gave it
        self.feature_scale = scale or 1.0  # features that find their own scale leave it here for the method
        self._memory = working_memory(memory)
        self._survey = survey(sources)
        self._windows = {(sources.index(w.source), boxes.key_of(w.region)): w for w in measured}
        self._halo: Shape = (0,) * self.ndim
        self._feature_bytes = 16 * self.n_channels
        self._fixed_bytes = 0
        self.scaling = scaling or Scaling.of(self._survey.values, self.colour)
        self.extent = region_shape(max(self._survey.bounds.values(), key=boxes.size_of))
        self.hint_labels = tuple(self._survey.hinted)
        self.most_classes = max(most_classes, *self.hint_labels, 1)  # that the fit must have memory for

    @classmethod
    def of(
        cls,
        *images: Any,
        mask: Array | None = None,
        hints: Array | None = None,
        seed: int = 0,
        scale: float | None = None,
        **reading: Any,
    ) -> "Study":
        """A study of arrays, to try a feature or method alone. ``reading`` is as for ``as_image``."""
        sources = [s for image in images for s in sources_of(as_image(image, **reading), mask, hints)]
        return cls(sources, seed=seed, scale=scale)

    @property
    def quartiles(self) -> Array:
        """``(2, channels)``: the lower and the upper, scaled as a window's pixels are."""
        real = np.quantile(self._survey.values.astype(float), (0.25, 0.75), axis=1)
        return (real - self.scaling.low) / self.scaling.span

    def budget_for(self, extractor: Extractor, pitch: Shape | None = None) -> None:
        """Keep later samples small enough for these features, on pixels or at ``pitch``, to fit in memory."""
        pixel = (1,) * self.ndim
        self._halo, self._feature_bytes = halo_at(extractor, pixel), bytes_at(extractor, pitch or pixel)
        self._fixed_bytes = fixed_bytes_of(extractor)

    def windows(
        self,
        pixels: int,
        side: int,
        alignment: Shape | None = None,
        bytes_per_pixel: int = _FITTING_BYTES_PER_PIXEL,
    ) -> list[Window]:
        """Every image whole if all fit in ``pixels``, else boxes of about ``side`` that add up to it.

        Boxes are spread over the valid parts of all images, cover the hints and rare textures, and start at
        multiples of ``alignment``. The same box always gives the same ``Window``. There are fewer pixels if
        the budget cannot hold the features and ``bytes_per_pixel`` more for each.
        """
        alignment = alignment or (1,) * self.ndim
        crops = {i: boxes.crop_to(box, alignment) for i, box in self._survey.bounds.items()}
        pixel_bytes = self._feature_bytes + bytes_per_pixel
        chosen = list(crops.items())
        total = sum(boxes.size_of(box) for _, box in chosen)
        if total > pixels or total * pixel_bytes + self._passing_bytes(crops.values()) > self._memory:
            while self.n_channels > 3 and side > _LEAST_SIDE and self._usual_bytes(side) > self._memory // 2:
                side = side * 3 // 4
            room = max(self._memory // 2, self._memory - 2 * self._usual_bytes(side))
            chosen = self._sample(max(1, min(pixels, room // pixel_bytes)), total, side, alignment)
        windows = [self._window(index, box) for index, box in chosen]
        # A window holds its halo and bands only while its features are worked out, so few may do that.
        spare = self._memory - pixel_bytes * sum(boxes.size_of(box) for _, box in chosen)
        gate = Gate(spare // max(1, self._passing_bytes(box for _, box in chosen)))
        for window in windows:
            window.gate = gate
        return windows

    def _passing_bytes(self, chosen: Iterable[Region]) -> int:
        """The most that one of these holds only while its features are worked out: its halo and bands."""
        # A feature's own estimate covers the pixels of a grey or colour image.
        band_bytes = READING_BYTES * max(self.n_channels - 3, 0)
        sizes = [(boxes.size_of(box), boxes.size_of(boxes.grow(box, self._halo))) for box in chosen]
        most = max((padded - size) * self._feature_bytes + padded * band_bytes for size, padded in sizes)
        return most + self._fixed_bytes

    def _usual_bytes(self, side: int) -> int:
        return self._passing_bytes([boxes.whole(tuple(map(math.ceil, self._sides(side))))])

    def _sides(self, side: int) -> list[float]:
        return [min(side / step, n) for step, n in zip(self.steps, self.extent, strict=True)]

    def whole_windows(self) -> list[Window]:
        """The windows that hold all of a source's valid pixels, which labelling may use again."""
        bounds = self._survey.bounds
        return [w for (i, _), w in self._windows.items() if boxes.overlap(w.region, bounds[i]) == bounds[i]]

    @property
    def painted_sources(self) -> list[Source]:
        indices = {index for spots in self._survey.hinted.values() for index in spots[:, 0].tolist()}
        return [self.sources[index] for index in sorted(indices)]

    def painted_windows(self, side: int, alignment: Shape, beyond: list[Window]) -> list[Window]:
        """Boxes of about ``side`` round the strokes that lie ``beyond`` some windows, for every label."""

        def is_beyond(spots: Array) -> Array:
            inside = np.zeros(len(spots), bool)
            for window in beyond:
                starts, stops = np.transpose(boxes.key_of(window.region))
                within = ((spots[:, 1:] >= starts) & (spots[:, 1:] < stops)).all(axis=1)
                inside |= within & (spots[:, 0] == self.sources.index(window.source))
            return ~inside

        sides = [boxes.round_up(s, a) for s, a in zip(self._sides(side), alignment, strict=True)]
        missed = [spots[is_beyond(spots)] for spots in self._survey.hinted.values()]
        chosen = self._in_turn(missed, _PAINTED_BOXES, sides, alignment, np.random.default_rng(self.seed))
        return [
            Window(self.sources[index], _region_of(key), self.scaling, self.steps) for index, key in chosen
        ]

    def _in_turn(
        self,
        groups: list[Array],
        count: int,
        sides: Sequence[float],
        alignment: Shape,
        rng: np.random.Generator,
    ) -> list[tuple[int, boxes.Key]]:
        """Up to ``count`` boxes round each group's spots, a group at a time so that none is left out."""
        by_group = [
            dict.fromkeys(self._spread(spots, max(4, 8 * count), sides, alignment, rng)) for spots in groups
        ]
        in_turn = dict.fromkeys(box for turn in itertools.zip_longest(*by_group) for box in turn if box)
        return list(in_turn)[: max(len(groups), count)]

    def _spread(
        self, spots: Array, count: int, sides: Sequence[float], alignment: Shape, rng: np.random.Generator
    ) -> list[tuple[int, boxes.Key]]:
        return [self._box_at(spots[row], sides, alignment) for row in stratified(spots, count, rng)]

    def _window(self, index: int, region: Region) -> Window:
        window = Window(self.sources[index], region, self.scaling, self.steps)
        return self._windows.setdefault((index, boxes.key_of(region)), window)

    @cached_property
    def _rare_spots(self) -> list[Array]:
        spots, sketches = np.array(self._survey.patches), np.array(self._survey.sketches)
        return list(spots[rarity.rare_rows(sketches, spots[:, 0], self.n_channels)]) if len(spots) else []

    def _sample(self, pixels: int, total: int, side: int, alignment: Shape) -> list[tuple[int, Region]]:
        sides = self._sides(side)
        least = min(_LEAST_BOXES, max(1, total / pixels))
        shrink = min(1.0, (pixels / least / math.prod(sides)) ** (1 / self.ndim))
        sides = [boxes.round_up(s * shrink, a) for s, a in zip(sides, alignment, strict=True)]
        # Boxes divide their images evenly, so they may be well over or under the size asked for.
        spots = self._survey.spots[:: 1 + len(self._survey.spots) // _AMPLE_SPOTS]
        trials = [self._box_at(spot, sides, alignment)[1] for spot in spots[:: 1 + len(spots) // 16]]
        count = max(1, round(pixels / np.mean([np.diff(key).prod() for key in trials])))
        rng = np.random.default_rng(self.seed)
        # Hinted boxes take up to half the sample.
        chosen = set(self._in_turn(list(self._survey.hinted.values()), count // 2, sides, alignment, rng))
        rare = dict.fromkeys(self._box_at(spot, sides, alignment) for spot in self._rare_spots)
        chosen.update(list(rare)[: count // _RARE_SHARE])
        for _ in range(4):  # groups of spots may share a box
            if len(chosen) < count:
                chosen.update(self._spread(spots, count - len(chosen), sides, alignment, rng))
        return [(index, _region_of(key)) for index, key in sorted(chosen)]

    def _box_at(self, spot: Array, sides: Sequence[float], alignment: Shape) -> tuple[int, boxes.Key]:
        """The box that holds a spot, in an even grid over its image's valid part."""
        index, *position = spot.tolist()
        bounds = boxes.aligned(self._survey.bounds[index], alignment)
        spans = []
        for at, span, side, step in zip(position, bounds, sides, alignment, strict=True):
            units = math.ceil((span.stop - span.start) / step)
            parts = min(units, max(1, round((span.stop - span.start) / side)))
            part = (((at - span.start) // step + 1) * parts - 1) // units
            start, stop = (span.start + p * units // parts * step for p in (part, part + 1))
            spans.append((start, min(stop, span.stop)))
        return index, tuple(spans)


def _region_of(key: boxes.Key) -> Region:
    return tuple(slice(*span) for span in key)


def steps_of(spacing: Sequence[float] | None, ndim: int) -> tuple[float, ...]:
    """Each axis's spacing over the finest, rounded so that a header's last digits change nothing."""
    return tuple(round(float(s / min(spacing)), 4) for s in spacing) if spacing else (1.0,) * ndim
