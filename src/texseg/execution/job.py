"""What is worked out for one tile. Threads, Dask and a cluster all call this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import boxes
from texseg.base.boxes import region_shape
from texseg.base.cached import cached_property
from texseg.base.memory import READING_BYTES
from texseg.execution.held import HeldFeatures
from texseg.execution.journal import Journal
from texseg.execution.recent import RecentWindows
from texseg.execution.tiling import Needs, Tiling, plan
from texseg.image.image import Image
from texseg.methods.base import Labeller
from texseg.numerics import resampling
from texseg.numerics.neighbours import one_hot
from texseg.study.extractor import Extractor, bytes_at, contents_beyond_halo, fixed_bytes_of, halo_at
from texseg.study.scaling import Scaling
from texseg.study.source import Source
from texseg.study.survey import check_hints
from texseg.study.window import Window

Product = Literal["labels", "confidence", "probabilities", "layers", "features"]
Tile = tuple[int, Region]  # a source's index, and a region of the model's grid

DTYPES: dict[str, Any] = {"labels": np.uint8} | dict.fromkeys(
    ("confidence", "probabilities", "features"), np.float32
)
_FILLING_BYTES = 10
_PROBABILITY_BYTES = 16  # for each class, while a tile is cut out and masked


@dataclass(frozen=True, eq=False)
class Job:
    """One product of a model, for all planes of one image."""

    product: Product
    sources: Sequence[Source]
    scaling: Scaling
    steps: tuple[float, ...]
    extractor: Extractor
    labeller: Labeller | None
    memory: int
    recent: RecentWindows
    journal: Journal | None = None
    held: HeldFeatures | None = None
    part: Tile | None = None  # if no more is wanted; the rest stays 0

    @property
    def image(self) -> Image:
        return self.sources[0].image

    @property
    def pitch(self) -> Shape:
        """At which the features are read: a labeller aligns its windows to its own raster."""
        return self.labeller.alignment if self.labeller else (1,) * len(self.steps)

    @property
    def feature_halo(self) -> Shape:
        return halo_at(self.extractor, self.pitch)

    @property
    def _details(self) -> tuple[str, ...]:
        """What a labeller's work on a window is needed for."""
        return (self.product,)

    @cached_property
    def tiling(self) -> Tiling:
        source, extractor, labeller = self.sources[0], self.extractor, self.labeller
        copies = 1 + 2 * math.prod(max(1, 1 / zoom) for zoom in source.zoom) if source.zoom else 1
        reading = int(READING_BYTES * self.image.n_channels * copies)
        feature_bytes = bytes_at(extractor, self.pitch) + reading + _FILLING_BYTES
        if labeller is None:
            alignment, halo, label_bytes = (
                extractor.alignment,
                (0,) * len(self.steps),
                8 * len(extractor.names),
            )
        else:
            alignment = boxes.common_alignment(extractor.alignment, labeller.alignment)
            halo = tuple(map(boxes.round_up, labeller.halo, alignment))
            weighs_classes = "probabilities" in self._details
            label_bytes = labeller.bytes_per_pixel + _PROBABILITY_BYTES * labeller.n_classes * weighs_classes
        needs = Needs(
            halo, self.feature_halo, alignment, label_bytes, feature_bytes, fixed_bytes_of(extractor)
        )
        return plan(source.shape, needs, self.memory)

    @cached_property
    def tiles(self) -> list[Tile]:
        if self.part is None:
            return [(index, region) for index in range(len(self.sources)) for region in self.tiling.tiles]
        index, box = self.part[0], boxes.aligned(self.part[1], self.tiling.needs.alignment)
        pieces = (boxes.overlap(box, region) for region in self.tiling.tiles)
        return [(index, piece) for piece in pieces if boxes.size_of(piece)]

    @property
    def leading(self) -> Shape:
        """The product's axes before the image's."""
        if self.product == "probabilities" and self.labeller:
            return (self.labeller.n_classes,)
        return (len(self.extractor.names),) if self.product == "features" else ()

    def place(self, tile: Tile) -> Region:
        """Where a tile lies in the upright image's labels."""
        source = self.sources[tile[0]]
        return (*(slice(at, at + 1) for at in source.plane), *source.own_region(tile[1]))

    def compute(self, tile: Tile) -> dict[str, Array]:
        """The arrays that fill ``place(tile)``, by name. Masked pixels are 0, or NaN in features."""
        index, core = tile
        source, shape = self.sources[index], region_shape(self.place(tile))
        blank = np.nan if self.product == "features" else 0
        window = self._window(index, core) if all(shape) else None
        if window is None:
            names = [name for name in DTYPES if name == self.product]
            return {name: np.full((*self.leading, *shape), blank, DTYPES[name]) for name in names}
        own = source.own_region(core)
        valid = _cut_valid(window, core) if source.on_own_grid else source.read_own(own)[1]
        arrays = self._on_own_grid(window, own, valid)
        if self.held:
            self.held.hold(window, Window(source, window.region, self.scaling, self.steps))
        if valid is not None:
            arrays = {name: np.where(valid, array, array.dtype.type(blank)) for name, array in arrays.items()}
        return {name: a.reshape(*a.shape[: -len(core)], *shape) for name, a in arrays.items()}

    def _on_own_grid(self, window: Window, own: Region, valid: Array | None) -> dict[str, Array]:
        """The window's arrays over a region of the image, with the hints written in."""
        source = window.source
        if self.labeller and window.hints is not None:
            check_hints(window.hints, self.labeller.n_classes)
        arrays = {name: _cut(a, window, own) for name, a in self._arrays(window).items()}
        if source.hints is None or self.labeller is None or self.product == "layers":
            return arrays
        hints = source.crop_own(source.hints, own)
        check_hints(hints if valid is None else hints * valid, self.labeller.n_classes)
        return {
            name: np.where(hints, _stated(name, hints, len(a)), a).astype(DTYPES[name])
            for name, a in arrays.items()
        }

    def _window(self, index: int, core: Region) -> Window | None:
        """The tile and its halo, cropped to their valid pixels."""
        source, region = self.sources[index], self.tiling.window(core)
        valid = source.valid(region)
        box = boxes.bounding_box(valid, region)
        if box is None or (valid is not None and not valid[boxes.within(core, region)].any()):
            return None
        region = boxes.overlap(boxes.crop_to(box, self.tiling.needs.alignment), region)
        window = self.recent.take(source, region) or Window(source, region, self.scaling, self.steps)
        if len(self.tiles) == 1:
            self.recent.keep([window])
        if self.held:
            self.held.lend(window)
        return window

    def _arrays(self, window: Window) -> dict[str, Array]:
        extractor, labeller = self.extractor, self.labeller
        if labeller is None:
            return {"features": window.features(extractor).stacked()}
        if self.product == "labels":
            return {"labels": self._labels(window, labeller)}
        found = labeller.label(window, extractor, details=True)
        if self.product == "layers":
            return found.layers
        odds = "probabilities"
        return {
            name: found.class_probabilities(labeller.n_classes) if name == odds else getattr(found, name)
            for name in self._details
        }

    def _labels(self, window: Window, labeller: Labeller) -> Array:
        def label() -> Array:
            return labeller.label(window, self.extractor, details=False).labels

        if self.journal is None:
            return label()
        contents = window.contents(self.feature_halo) + contents_beyond_halo(self.extractor, window)
        return self.journal.recall(contents, window.shape, label)


def _stated(product: str, hints: Array, n_classes: int) -> Array | int:
    """A product at painted pixels, which are beyond doubt."""
    if product == "probabilities":
        return one_hot(hints, 1 + n_classes)[1:]
    return hints if product == "labels" else 1


def _cut(array: Array, window: Window, own: Region) -> Array:
    """A region of the image's own grid from an array over the window. What lies outside that is masked."""
    source = window.source
    if source.on_own_grid and boxes.overlap(own, window.region) == own:
        return array[(slice(None),) * (array.ndim - len(own)) + boxes.within(own, window.region)]
    positions = source.positions(own)
    inside = [at.clip(span.start, span.stop - 1) for at, span in zip(positions, window.region, strict=True)]
    return resampling.pick(array, window.region, inside)


def _cut_valid(window: Window, core: Region) -> Array | None:
    shared = boxes.overlap(core, window.region)
    if window.valid is None and shared == core:
        return None
    valid = np.zeros(region_shape(core), bool)
    valid[boxes.within(shared, core)] = (
        True if window.valid is None else window.valid[boxes.within(shared, window.region)]
    )
    return valid
