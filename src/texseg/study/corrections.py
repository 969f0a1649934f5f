"""What is put right in each image before it is measured."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from texseg.base import boxes
from texseg.base.threads import parallel_map
from texseg.study.frames import FrameFinder
from texseg.study.levels import LevelFinder
from texseg.study.lighting import ShadingFinder
from texseg.study.source import Source


@dataclass(frozen=True)
class Corrections:
    """Each is found once for a whole image, so that tiles and workers change nothing."""

    frames: FrameFinder | None = None
    lighting: ShadingFinder | None = None
    levels: LevelFinder | None = None

    def applied(self, sources: Sequence[Source]) -> list[Source]:
        """The sources without their frames and in even light."""
        images = [list(planes) for _, planes in itertools.groupby(sources, lambda source: source.image)]
        unframed = [source for planes in parallel_map(self._unframed, images) for source in planes]
        return parallel_map(self._measured, unframed)

    def _measured(self, source: Source) -> Source:
        if self.lighting:
            source = replace(source, shading=self.lighting.shading(source))
        return replace(source, levels=self.levels.levels(source)) if self.levels else source

    def _unframed(self, planes: list[Source]) -> list[Source]:
        """The planes of one image share their tiles, so only a frame that the first and last have counts."""
        if self.frames is None:
            return planes
        picture = boxes.enclosing(map(self.frames.picture, {planes[0], planes[-1]}))
        whole = picture == boxes.whole(planes[0].upright.shape)
        return planes if whole else [replace(source, picture=picture) for source in planes]
