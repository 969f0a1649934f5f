"""A report's viewer: the sections of an image that it holds, and its controls."""

import base64
import json
import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import parallel_map
from texseg.image.classes import ClassTable
from texseg.image.image import Image
from texseg.measure import overlay
from texseg.measure.contrast import Contrast
from texseg.measure.section import Section
from texseg.report import drawing, markup
from texseg.report.markup import Html, embedded, tag

PAGE_PIXELS = 1 << 24
MOST_FRAMES = 256
SIDES = (512, 1600)  # the longest side of a frame, where there are many and where there are few
PATCH_SIDES = (16, 96)
SHARP_SIDE = 200  # smaller frames are shown with square pixels, which would magnify a JPEG's errors


@dataclass(frozen=True)
class Frames:
    """As many evenly spread sections as a page can hold, at one contrast."""

    numbers: list[int]  # of the sections, among all the image's
    sections: list[Section]
    contrast: Contrast
    pictures: list[Array]

    @classmethod
    def of(cls, image: Image, needed: Iterable[int] = ()) -> "Frames":
        """The sections whose numbers are ``needed`` are held as well."""
        count = Section.count(image)
        side = int(np.clip(math.sqrt(PAGE_PIXELS / count), *SIDES))

        def numbered(number: int) -> Section:
            return replace(Section.numbered(image, number, side), least_side=1)  # the browser enlarges it

        most = min(MOST_FRAMES, PAGE_PIXELS // math.prod(numbered(0).size))
        numbers = sorted({*overlay.evenly_spaced(count, most), *needed})
        sections = [numbered(number) for number in numbers]
        values = [section.values() for section in sections]
        contrast = Contrast.fit(image, values)
        # Each section's floats are dropped as its picture is made.
        return cls(numbers, sections, contrast, [contrast.picture(values.pop(0)) for _ in sections])

    @property
    def sharp(self) -> bool:
        return max(self.sections[0].size) < SHARP_SIDE

    def layers(self, labels: list[Array], confidence: Any, classes: ClassTable) -> dict[str, Any]:
        """What the page's script draws over the frames, from each one's labels and the whole confidence."""

        def heat_map(at: int) -> str:
            heat = drawing.heat(self.sections[at].sample(confidence), labels[at] > 0)
            return embedded(heat, self.sharp, quality=60)

        def packed(frame: Array) -> str:  # not a PNG, whose values a browser may alter
            return base64.b64encode(zlib.compress(frame.astype(np.uint8).tobytes())).decode()

        return {
            "labels": parallel_map(packed, labels),
            "confidence": parallel_map(heat_map, range(len(labels))),
            "colours": [(0, 0, 0), *(entry.colour for entry in classes)],
        }

    def data(self, variants: dict[int, dict[str, Any]]) -> Iterator[Html]:
        """The script's data, with the ``layers`` of each number of classes. It is large, so in pieces."""
        data = {
            "size": self.sections[0].size,
            "pictures": [embedded(picture, self.sharp) for picture in self.pictures],
            "positions": [section.position for section in self.sections],
            "variants": variants,
        }
        yield Html('<script type="application/json" id="frames">')
        yield from (Html(piece.replace("<", "\\u003c")) for piece in json.JSONEncoder().iterencode(data))
        yield Html("</script>")

    def patches(self, whole: Any, labels: list[Array], n_classes: int) -> list[str | None]:
        """For each class, the image at full size round its innermost pixel, with other classes dimmed."""
        areas = np.array([np.bincount(frame.ravel(), minlength=n_classes + 1) for frame in labels])
        side = int(np.clip(max(self.sections[0].shape * self.sections[0].steps) / 6, *PATCH_SIDES))
        patches: list[str | None] = [None] * n_classes
        for label in np.flatnonzero(areas[:, 1:].any(0)) + 1:
            best = int(areas[:, label].argmax())
            patch = self.sections[best].around(*drawing.innermost_pixel(labels[best] == label), side)
            patch = replace(patch, max_side=2 * PATCH_SIDES[1], least_side=PATCH_SIDES[1])
            rgb = self.contrast.picture(patch.values())
            rgb[patch.sample(whole) != label] //= 3
            patches[label - 1] = embedded(rgb)
        return patches


def viewer(frames: Frames, first: int, still: Array, marks: Sequence[Html]) -> Html:
    """The picture and its controls, which ``viewer.js`` drives.

    It opens on frame ``first``, and ``still`` is shown where scripts are off.
    """
    height, width = frames.sections[0].size
    layers = [
        tag("img", id="picture", alt=""),
        tag("canvas", id="classes", data_tab="classes"),
        tag("img", id="confidence", alt="", data_tab="confidence", hidden=True),
        tag("canvas", id="boundaries"),
        tag("noscript", tag("img", src=embedded(still), alt="", style="width:100%")),
        tag("div", *marks, id="marks") if marks else None,
    ]
    stage = tag(
        "div",
        tag("div", layers, id="layers", class_="sharp" if frames.sharp else None),
        id="stage",
        role="img",
        aria_label="The classes over the image",
        style=f"--aspect:{width / height:.5f}",
    )
    ramp = f"background:linear-gradient(to right,{','.join(f'rgb{stop}' for stop in drawing.RAMP)})"
    controls = tag(
        "div",
        markup.choices({"classes": "Classes", "confidence": "Confidence"}, "classes"),
        markup.fader(),
        tag("label", tag("input", id="lines", type="checkbox", checked=True), "Boundaries"),
        tag("label", tag("input", id="marked", type="checkbox", checked=True), "Marks") if marks else None,
        tag(
            "small", "unsure", tag("span", style=ramp), "sure", id="ramp", data_tab="confidence", hidden=True
        ),
        class_="controls",
    )
    last = len(frames.sections) - 1
    slider = tag("input", id="slice", type="range", min=0, max=last, value=first, aria_label="Slice")
    slices = tag("label", slider, tag("span", id="position")) if last else None
    return tag("section", controls, stage, slices, tag("small", " ".join(_notes(frames))))


def _notes(frames: Frames) -> Iterator[str]:
    section = frames.sections[0]
    if max(section.factors) > 1:
        yield f"Reduced view, at 1/{max(section.factors)} of full resolution."
    if len(frames.sections) < Section.count(section.image):
        yield f"The page holds {len(frames.sections)} of the {Section.count(section.image):,} slices."
    yield "Click the picture to magnify it. Point at a class to see it alone."
