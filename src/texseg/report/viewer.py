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
from texseg.measure.statistics import label_counts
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

    numbers: list[int]  # of the sections, among all the image's; in the order of the file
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
        numbers = sorted({*overlay.evenly_spaced(count, most), *needed}, key=lambda n: numbered(n).place)
        sections = [numbered(number) for number in numbers]
        values = [section.values() for section in sections]
        contrast = Contrast.fit(image, values)
        # Each section's floats are dropped as its picture is made.
        return cls(numbers, sections, contrast, [contrast.picture(values.pop(0)) for _ in sections])

    @property
    def sharp(self) -> bool:
        return max(self.sections[0].size) < SHARP_SIDE

    def sample(self, labels: Any) -> list[Array]:
        """Each frame's part of the whole image's labels."""
        return [section.sample(labels) for section in self.sections]

    @staticmethod
    def layer(labels: list[Array], classes: ClassTable) -> dict[str, Any]:
        """The classes that the page's script draws, from each frame's labels."""

        def packed(frame: Array) -> str:  # not a PNG, whose values a browser may alter
            return base64.b64encode(zlib.compress(frame.astype(np.uint8).tobytes(), 3)).decode()

        colours = [(0, 0, 0), *(entry.colour for entry in classes)]
        return {"labels": parallel_map(packed, labels), "colours": colours}

    def heat_maps(self, confidence: Any, labels: list[Array]) -> list[str]:
        """Each frame's picture of the whole image's confidence."""

        def heat_map(at: int) -> str:
            heat = drawing.heat(self.sections[at].sample(confidence), labels[at] > 0)
            return embedded(heat, self.sharp, quality=60)

        return parallel_map(heat_map, range(len(labels)))

    def data(self, layers: dict[str, dict[str, Any]], own: str, heat_maps: list[str]) -> Iterator[Html]:
        """The script's data, in pieces as it is large. Of the ``layers``, ``own`` is the result's."""
        data = {
            "size": self.sections[0].size,
            "pictures": parallel_map(lambda picture: embedded(picture, self.sharp), self.pictures),
            "confidence": heat_maps,
            "positions": [section.position for section in self.sections],
            "variants": layers,
            "result": own,
        }
        yield Html('<script type="application/json" id="frames">')
        yield from (Html(piece.replace("<", "\\u003c")) for piece in json.JSONEncoder().iterencode(data))
        yield Html("</script>")

    def patches(self, whole: Any, labels: list[Array], n_classes: int) -> list[str | None]:
        """For each class, the image at full size round its innermost pixel, with other classes dimmed."""
        areas = np.array([label_counts(frame) for frame in labels])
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


def viewer(frames: Frames, first: int, still: Array, marks: Sequence[Html], chooser: Html) -> Html:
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
        tag("button", "Magnify", id="magnify", aria_pressed="false"),
        markup.fader(),
        tag("label", markup.control("checkbox", id="lines", checked=True), "Boundaries"),
        tag("label", markup.control("checkbox", id="marked", checked=True), "Marks") if marks else None,
        tag(
            "small", "unsure", tag("span", style=ramp), "sure", id="ramp", data_tab="confidence", hidden=True
        ),
        class_="controls",
    )
    last = len(frames.sections) - 1
    slider = markup.control("range", id="slice", min=0, max=last, value=first, aria_label="Slice")
    slices = tag("label", slider, tag("span", id="position")) if last else None
    return tag("section", controls, stage, slices, chooser, tag("small", " ".join(_notes(frames))))


def _notes(frames: Frames) -> Iterator[str]:
    section = frames.sections[0]
    if max(section.factors) > 1:
        yield f"Reduced view, at 1/{max(section.factors)} of full resolution."
    if len(frames.sections) < Section.count(section.image):
        yield f"The page holds {len(frames.sections)} of the {Section.count(section.image):,} slices."
    yield "Click the picture to magnify it, then drag it or use the arrow keys."
    yield "Point at a class to see it alone."
