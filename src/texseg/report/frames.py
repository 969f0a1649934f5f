"""The sections of an image that a report holds, with their labels and a patch of each class."""

import base64
import math
import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import parallel_map
from texseg.image.image import Image
from texseg.report import pictures
from texseg.report.markup import embedded
from texseg.report.section import Section

PAGE_PIXELS = 1 << 24
MOST_FRAMES = 256
SIDES = (512, 1600)  # the longest side of a frame, where there are many and where there are few
PATCH_SIDES = (16, 96)
SHARP_SIDE = 200  # smaller frames are shown with square pixels, which would magnify a JPEG's errors


@dataclass(frozen=True)
class Frames:
    """As many evenly spread sections as a page can hold, at one contrast."""

    sections: list[Section]
    contrast: pictures.Contrast
    pictures: list[Array]

    @classmethod
    def of(cls, image: Image) -> "Frames":
        count = Section.count(image)
        side = int(np.clip(math.sqrt(PAGE_PIXELS / count), *SIDES))

        def numbered(number: int) -> Section:
            return replace(Section.numbered(image, number, side), least_side=1)  # the browser enlarges it

        most = min(MOST_FRAMES, PAGE_PIXELS // math.prod(numbered(0).size))
        sections = [numbered(number) for number in pictures.spread_numbers(count, most)]
        values = [section.values() for section in sections]
        contrast = pictures.Contrast.fit(image, values)
        return cls(sections, contrast, [contrast.picture(v) for v in values])

    @property
    def sharp(self) -> bool:
        return max(self.sections[0].size) < SHARP_SIDE

    def sample(self, array: Any) -> list[Array]:
        return [section.sample(array) for section in self.sections]

    def confidence(self, confidence: Any, labels: list[Array]) -> list[str]:
        """Pictures of the confidence, black where masked."""

        def drawn(at: int) -> str:
            heat = pictures.heat(self.sections[at].sample(confidence), labels[at] > 0)
            return embedded(heat, self.sharp, quality=60)

        return parallel_map(drawn, range(len(labels)))

    def patches(self, whole: Any, labels: list[Array], n_classes: int) -> list[str | None]:
        """For each class, the image at full resolution round its deepest point, with other classes dimmed."""
        areas = np.array([np.bincount(frame.ravel(), minlength=n_classes + 1) for frame in labels])
        side = int(np.clip(max(self.sections[0].shape * self.sections[0].steps) / 6, *PATCH_SIDES))
        patches: list[str | None] = [None] * n_classes
        for label in np.flatnonzero(areas[:, 1:].any(0)) + 1:
            best = int(areas[:, label].argmax())
            patch = self.sections[best].around(*pictures.deepest(labels[best] == label), side)
            patch = replace(patch, max_side=2 * PATCH_SIDES[1], least_side=PATCH_SIDES[1])
            rgb = self.contrast.picture(patch.values())
            rgb[patch.sample(whole) != label] //= 3
            patches[label - 1] = embedded(rgb)
        return patches


def packed(labels: Array) -> str:
    """Labels as the page's script unpacks them. A browser may alter the values that it reads from a PNG."""
    return base64.b64encode(zlib.compress(labels.astype(np.uint8).tobytes())).decode()
