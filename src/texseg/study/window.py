"""A box of an image, as features and methods see it."""

import math
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import boxes
from texseg.base.boxes import region_shape
from texseg.base.threads import checkpoint
from texseg.numerics.feature_block import FeatureBlock
from texseg.numerics.raster import block_means
from texseg.study.adjustment import Levels
from texseg.study.extractor import Extractor, features_at
from texseg.study.scaling import Scaling
from texseg.study.source import Source

Value = TypeVar("Value")

_KEPT_VALUES = 4  # for each pixel of a window. More bands, or a wide margin, would take too much memory


class Window:
    """A box of one plane. What it gives for a pixel does not depend on where the box was cut."""

    def __init__(self, source: Source, region: Region, scaling: Scaling, steps: tuple[float, ...]) -> None:
        self.gate: AbstractContextManager[Any] = nullcontext()  # held while the features are worked out
        self.source = source
        self.region = region
        self.shape = region_shape(region)
        self.image_shape = source.shape
        self.steps = steps
        self._scaling = scaling
        self._cache: dict[Hashable, Any] = {}
        self._extractor: Extractor | None = None
        self._features: dict[Shape, FeatureBlock] = {}  # by pitch
        self._block_hints: dict[Shape, Array] = {}
        self._latest: dict[str, tuple[object, Any]] = {}

    @property
    def valid(self) -> Array | None:
        """Which pixels count, or ``None`` if all do."""
        return self.cached("valid", lambda: self.source.valid(self.region))

    @property
    def hints(self) -> Array | None:
        """The user's label at each valid pixel (0 for none), or ``None`` if the window holds no hint."""
        return None if self.source.hints is None else self.cached("hints", self._read_hints)

    def _read_hints(self) -> Array | None:
        hints = self.crop(self.source.hints).astype(np.uint8, order="C")
        if self.valid is not None:
            hints *= self.valid
        return hints if hints.any() else None

    @property
    def levels(self) -> Levels | None:
        """The whole plane's, scaled as ``pixels`` are."""
        own, scaling = self.source.adjustment.levels, self._scaling
        return own and Levels((own.medians - scaling.low) / scaling.span, own.spreads / scaling.span)

    def crop(self, array: Any) -> Array:
        """This window's part of an array of the image's label shape."""
        return self.source.crop(array, self.region)

    def cached(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Call ``make`` once for this window, so that labelling can reuse what fitting worked out."""
        if key not in self._cache:
            self._cache[key] = make()
        return self._cache[key]

    def latest(self, name: str, maker: object, make: Callable[[], Value]) -> Value:
        """Like ``cached``, but holding only what the last ``maker`` made."""
        if name not in self._latest or self._latest[name][0] is not maker:
            self._latest[name] = (maker, make())
        return self._latest[name][1]

    def repainted(self, source: Source) -> "Window":
        """The same box of a source that differs only in its hints, with all that was measured so far."""
        window = Window(source, self.region, self._scaling, self.steps)
        window._cache = {key: value for key, value in self._cache.items() if key != "hints"}
        window._extractor, window._features, window.gate = self._extractor, dict(self._features), self.gate
        return window

    def valid_blocks(self, pitch: Shape) -> Array:
        """Which blocks of ``pitch`` pixels hold a valid one."""
        if (valid := self.valid) is None:
            return np.ones([-(-size // side) for size, side in zip(self.shape, pitch, strict=True)], bool)
        return (
            valid if max(pitch) == 1 else self.cached(("valid", pitch), lambda: block_means(valid, pitch) > 0)
        )

    def block_hints(self, pitch: Shape) -> Array:
        """A hinted label in each block of ``pitch`` pixels, or 0."""
        if pitch not in self._block_hints:
            blocks = np.zeros(self.valid_blocks(pitch).shape, np.uint8)
            if self.hints is not None:
                painted = np.unravel_index(np.flatnonzero(self.hints > 0), self.shape)
                blocks[tuple(at // side for at, side in zip(painted, pitch, strict=True))] = self.hints[
                    painted
                ]
            self._block_hints[pitch] = blocks
        return self._block_hints[pitch]

    def features(self, extractor: Extractor, pitch: Shape | None = None) -> FeatureBlock:
        """The features of each pixel, or of each block of ``pitch`` pixels. They are worked out once."""
        pitch = pitch or (1,) * len(self.shape)
        if self.kept_features(extractor, pitch) is None:
            with self.gate:
                checkpoint()
                self.keep_features(extractor, features_at(extractor, pitch, self))
        return self._features[pitch]

    def kept_features(self, extractor: Extractor, pitch: Shape) -> FeatureBlock | None:
        """These features, if the window holds them already."""
        return self._features.get(pitch) if extractor is self._extractor else None

    def keep_features(self, extractor: Extractor, block: FeatureBlock) -> None:
        """Hold features for later calls, in place of any other extractor's."""
        if extractor is not self._extractor:
            self._extractor, self._features = extractor, {}
        self._features[block.pitch] = block

    def contents(self, halo: Shape) -> list[Array | None]:
        """All that this window's labels depend on."""
        self._cache["pixels", halo] = pixels = self.pixels(halo)  # the features will ask for them next
        return [pixels, self.valid, self.hints]

    def scaled(self, region: Region) -> tuple[Array, Array | None]:
        """Any region of the image, scaled as ``pixels`` are but not filled, and which of its pixels count.

        They are not to be changed: the last that were read serve for any region within them.
        """
        known, scaled, valid = self._cache.get("scaled", (None, None, None))
        if known and boxes.overlap(known, region) == region:
            part = boxes.within(region, known)
            return scaled[:, *part], None if valid is None or valid[part].all() else valid[part].copy()
        values, valid = self.source.read(region)
        self._scaling.apply(values, scaled := np.empty(values.shape, np.float32))
        if scaled.size <= _KEPT_VALUES * math.prod(self.shape):
            self._cache["scaled"] = region, scaled, valid
        return scaled, valid

    def pixels(self, halo: Shape) -> Array:
        """A new float32 array ``(channels, *shape + 2 * halo)``, scaled to about 0..1.

        The image is mirrored at its border and into masked pixels, since any constant makes a false class.
        """
        if ("pixels", halo) in self._cache:
            return self._cache.pop(("pixels", halo))
        image = boxes.whole(self.source.shape)
        padded = boxes.grow(self.region, halo)
        real = boxes.overlap(padded, image)
        inner = boxes.within(real, padded)
        scaled, valid = self.scaled(real)
        pixels = np.empty((len(scaled), *region_shape(padded)), np.float32)
        if valid is None:
            self._cache["valid"] = None
        pixels[:, *inner] = scaled if valid is None else self._filled(real, halo, scaled, valid)
        _mirror_border(pixels, inner)
        return pixels

    def _filled(self, region: Region, halo: Shape, scaled: Array, valid: Array) -> Array:
        from texseg.kernels.fill import mirror_fill

        reach, margin = fill_reach(halo, self.steps)
        context = boxes.overlap(boxes.grow(region, margin), boxes.whole(self.source.shape))
        if context != region:
            scaled, wider = self.scaled(context)
            assert wider is not None
            valid = wider
        far = (self._scaling.median - self._scaling.low) / self._scaling.span
        mirror_fill(filled := scaled.copy(), valid, self.steps, reach, far)
        return filled[:, *boxes.within(region, context)]


def fill_reach(halo: Shape, steps: tuple[float, ...]) -> tuple[float, Shape]:
    """How far masked pixels are filled, and the margin within which their mirror images lie."""
    reach = max(h * step for h, step in zip(halo, steps, strict=True)) + 2
    return reach, tuple(math.ceil(2 * reach / step) for step in steps)


def _mirror_border(pixels: Array, inner: Region) -> None:
    """Fill all outside ``inner`` in place, as ``np.pad`` does in its symmetric mode."""
    for axis, span in enumerate(inner, 1):
        lines = np.moveaxis(pixels, axis, 0)
        start, stop = span.start, span.stop
        while start > 0 or stop < len(lines):
            before, after = min(start, stop - start), min(len(lines) - stop, stop - start)
            lines[start - before : start] = lines[start : start + before][::-1]
            lines[stop : stop + after] = lines[stop - after : stop][::-1]
            start, stop = start - before, stop + after
