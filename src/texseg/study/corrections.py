"""What is put right in each image before it is measured."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from texseg.arrays import Array
from texseg.base import boxes
from texseg.base.threads import parallel_map
from texseg.study import bands, decibels
from texseg.study.adjustment import Exposure
from texseg.study.alignment import Plane, reference_of
from texseg.study.bands import BandCheck
from texseg.study.bias import BiasFinder
from texseg.study.fill import FillFinder
from texseg.study.frames import FrameFinder
from texseg.study.lighting import ShadingFinder
from texseg.study.matching import Matching
from texseg.study.patches import Look, Patches, PatchSampler
from texseg.study.reference import Reference
from texseg.study.source import Source
from texseg.study.survey import scattered, survey

_JUDGED_PLANES = 8  # for their scale
_PAINTED_FILL = 0.2  # the share of a class's strokes that makes fill a part of that class


@dataclass(frozen=True)
class Corrections:
    """Each is found once for a whole plane, so that tiles and workers change nothing."""

    frames: FrameFinder | None = None
    fill: FillFinder | None = None  # with it, a data bar is left out too
    lighting: ShadingFinder | BiasFinder | None = None  # without it, no value is changed in any way
    sampler: PatchSampler | None = None
    log_floors: Array | None = None  # if values are read in decibels
    reference: Reference | None = None

    def fitted(self, sources: Sequence[Source]) -> tuple["Corrections", list[Source]]:
        """These corrections as they suit the sources of a fit, and those sources with them."""
        if self.sampler is None:
            return self, list(sources)
        pictures = self._pictures(sources)
        if any(map(is_fill_painted, pictures)):
            return replace(self, fill=None).fitted(sources)
        if self.lighting is None or all(source.image.calibrated for source in sources):
            suited = replace(self, lighting=None)
        else:
            suited = replace(self, log_floors=self._floors(pictures))
        scaled = suited._on_scale(pictures)
        checks = parallel_map(BandCheck.of, scaled)
        return suited._aligned(scaled, checks, bands.faulty_throughout(checks))

    def _aligned(
        self, sources: list[Source], checks: list[BandCheck | None], left_out: tuple[int, ...]
    ) -> tuple["Corrections", list[Source]]:
        """These corrections with their reference, and the sources in its exposure."""
        sound = self._sound_patches(sources, checks, left_out)
        lit, looks = self._looked_at(_repaired(sources, checks, left_out, sound))
        planes = [
            Plane(look, _stroke_tones(s) if len(lit) > 1 else {})
            for s, look in zip(lit, looks, strict=True)
            if look
        ]
        reference = reference_of(planes, Matching(), correcting=bool(self.lighting))
        suited = replace(self, reference=reference)
        if suited._left_out != left_out:  # ``applied`` has only the reference to go by
            return self._aligned(sources, checks, suited._left_out)
        # As ``applied`` will, so that an image is labelled as it was fitted. One alone is its own reference.
        exposures = parallel_map(suited._exposure, zip(lit, looks, strict=True)) if len(lit) > 1 else [None]
        return suited, list(map(suited._exposed, lit, looks, exposures))

    def applied(self, sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
        """The sources with these corrections, and those among them that are unlike the reference."""
        scaled = self._on_scale(self._pictures(sources))
        if self.reference:
            checks = parallel_map(BandCheck.of, scaled)
            sound = self.reference.patches if self.lighting else None
            scaled = _repaired(scaled, checks, self._left_out, sound)
        lit, looks = self._looked_at(scaled)
        exposures = parallel_map(self._exposure, zip(lit, looks, strict=True))
        exposed = list(map(self._exposed, lit, looks, exposures))
        return exposed, list(itertools.compress(exposed, map(self._is_unlike, looks, exposures)))

    def _pictures(self, sources: Sequence[Source]) -> list[Source]:
        """The sources without what is not picture."""
        images = [list(planes) for _, planes in itertools.groupby(sources, lambda source: source.image)]
        unframed = [source for planes in parallel_map(self._unframed, images) for source in planes]
        if (finder := self.fill) is None:
            return unframed
        return parallel_map(lambda source: source.adjusted(fill=finder.fill(source)), unframed)

    def _unframed(self, planes: list[Source]) -> list[Source]:
        """The planes of one image share their tiles, so only a frame that the first and last have counts."""
        if self.fill:
            planes = [source.adjusted(data_bar=source.image.data_bar) for source in planes]
        if self.frames is None:
            return planes
        picture = boxes.enclosing(map(self.frames.picture, {planes[0], planes[-1]}))
        whole = picture == boxes.whole(planes[0].upright.shape)
        return planes if whole else [replace(source, picture=picture) for source in planes]

    def _floors(self, sources: list[Source]) -> Array | None:
        if self.sampler is None or all(source.image.dtype.itemsize == 1 for source in sources):
            return None  # bytes cannot span decades
        looks = parallel_map(self.sampler.look, [sources[i] for i in scattered(len(sources), _JUDGED_PLANES)])
        # Each is judged alone, or a study's exposures might pass for decades.
        found = [decibels.log_floors(look.patches, len(sources[0].shape)) for look in looks if look]
        floors = [each for each in found if each is not None]
        return np.min(floors, axis=0) if 2 * len(floors) > len(found) else None

    def _on_scale(self, sources: list[Source]) -> list[Source]:
        return [source.adjusted(log_floors=self.log_floors) for source in sources]

    @property
    def _left_out(self) -> tuple[int, ...]:
        return bands.flat_bands(self.reference.patches) if self.reference else ()

    def _sound_patches(
        self, sources: list[Source], checks: list[BandCheck | None], left_out: tuple[int, ...]
    ) -> Patches | None:
        """Those of a cube with no fault of its own, if another has one and values may be changed."""
        judged = [(source, check) for source, check in zip(sources, checks, strict=True) if check]
        whole = [source for source, check in judged if not np.delete(check.is_faulty, left_out).any()]
        if self.lighting is None or self.sampler is None or not 0 < len(whole) < len(judged):
            return None
        look = self.sampler.look(whole[0])
        return look.patches if look and look.patches.are_enough else None

    def _looked_at(self, sources: list[Source]) -> tuple[list[Source], list[Look | None]]:
        """The sources in even light, and how each then looks."""

        def lit(source: Source) -> Source:
            if self.lighting is None or source.image.calibrated:
                return source
            return source.adjusted(shading=self.lighting.shading(source))

        sources = parallel_map(lit, sources)
        return sources, parallel_map(self.sampler.look, sources) if self.sampler else [None] * len(sources)

    def _exposure(self, seen: tuple[Source, Look | None]) -> Exposure | None:
        source, look = seen
        if look is None or self.reference is None or self.lighting is None or source.image.calibrated:
            return None
        return self.reference.match(look).exposure

    def _is_unlike(self, look: Look | None, exposure: Exposure | None) -> bool:
        return bool(look and self.reference and self.reference.is_unlike(look, exposure))

    def _exposed(self, source: Source, look: Look | None, exposure: Exposure | None) -> Source:
        if look is None or self.lighting is None:
            return source
        return source.adjusted(exposure=exposure, levels=look.levels.exposed(exposure))


def _repaired(
    sources: list[Source], checks: list[BandCheck | None], left_out: tuple[int, ...], sound: Patches | None
) -> list[Source]:
    repairs = (bands.repair_of(check, left_out, sound) for check in checks)
    return [source.adjusted(bands=repair) for source, repair in zip(sources, repairs, strict=True)]


def _stroke_tones(source: Source) -> dict[int, Array]:
    painted = {} if source.hints is None else survey([source], 1).hinted_values
    return {label: values.mean(axis=1, dtype=float) for label, values in painted.items()}


def is_fill_painted(source: Source) -> bool:
    if source.hints is None or source.adjustment.fill is None:
        return False
    fill, painted = source.adjustment.fill, survey([source.adjusted(fill=None)]).hinted
    blocks = ([source.own_position(spot[1:]) for spot in spots.tolist()] for spots in painted.values())
    return any(fill.blocks[*(np.array(own) // fill.block).T].mean() > _PAINTED_FILL for own in blocks)
