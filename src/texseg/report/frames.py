"""The sections of an image that a report holds, with their labels and a patch of each class."""

import base64
import math
import zlib
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from texseg.arrays import Array
from texseg.report import pictures
from texseg.report.markup import embedded
from texseg.report.section import Section

if TYPE_CHECKING:
    from texseg.result import Result

PAGE_PIXELS = 1 << 24
MOST_FRAMES = 256
SIDES = (512, 1400)  # the longest side of a frame, where there are many and where there are few
PATCH_SIDES = (16, 96)


@dataclass(frozen=True)
class Frames:
    """As many evenly spread sections as a page can hold, at one contrast."""

    sections: list[Section]
    contrast: pictures.Contrast
    pictures: list[Array]

    @classmethod
    def of(cls, result: "Result") -> "Frames":
        image, count = result.image, Section.count(result.image)
        side = int(np.clip(math.sqrt(PAGE_PIXELS / count), *SIDES))
        most = min(MOST_FRAMES, PAGE_PIXELS // math.prod(Section.numbered(image, 0, side).size))
        numbers = pictures.spread_numbers(count, most)
        sections = [Section.numbered(image, number, side) for number in numbers]
        values = [section.values() for section in sections]
        contrast = pictures.Contrast.fit(image, values)
        return cls(sections, contrast, [contrast.picture(v) for v in values])

    def labels(self, result: "Result") -> list[Array]:
        return [section.sample(result.labels) for section in self.sections]

    def confidence(self, result: "Result", labels: list[Array]) -> list[str] | None:
        if result.confidence is None:
            return None
        return [
            embedded(pictures.heat(section.sample(result.confidence)) * (frame > 0)[..., None])
            for section, frame in zip(self.sections, labels, strict=True)
        ]

    def patches(self, result: "Result", labels: list[Array]) -> list[str | None]:
        """For each class, the image at full resolution round its deepest point, with other classes dimmed."""
        areas = np.array([np.bincount(frame.ravel(), minlength=result.n_classes + 1) for frame in labels])
        side = int(np.clip(max(self.sections[0].shape * self.sections[0].steps) / 6, *PATCH_SIDES))
        patches: list[str | None] = [None] * result.n_classes
        for label in np.flatnonzero(areas[:, 1:].any(0)) + 1:
            best = int(areas[:, label].argmax())
            patch = self.sections[best].around(*pictures.deepest(labels[best] == label), side)
            patch = replace(patch, max_side=2 * PATCH_SIDES[1])
            rgb = self.contrast.picture(patch.values())
            rgb[patch.sample(result.labels) != label] //= 3
            patches[label - 1] = embedded(rgb)
        return patches


def packed(labels: Array) -> str:
    """Labels as the page's script unpacks them. A browser may alter the values that it reads from a PNG."""
    return base64.b64encode(zlib.compress(labels.astype(np.uint8).tobytes())).decode()
