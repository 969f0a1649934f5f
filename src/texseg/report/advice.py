"""What a report tells someone who paints: where to paint next, and which classes are confused."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.base.threads import Progress
from texseg.image.image import Image
from texseg.measure.section import Section, depth_axis
from texseg.model.result import Result
from texseg.report import markup
from texseg.report.markup import Html, tag
from texseg.report.viewer import Frames


def is_taught(result: Result) -> bool:
    """Whether a classifier learnt the classes from strokes, on this image or on others."""
    return "confused" in result.summary


@dataclass(frozen=True)
class Place:
    """One of ``Result.where_to_paint``, as the pictures show it."""

    section: int  # its number among all the image's
    row: int
    column: int
    label: int
    share: float

    @classmethod
    def of(cls, image: Image, found: dict[str, Any]) -> "Place":
        upright = image.upright()
        given, sizes = dict(zip(image.axes, found["position"], strict=True)), list(upright.label_shape)
        flipped = set(upright.flipped) ^ set(image.flipped)
        index = [
            size - 1 - given[name] if name in flipped else given[name]
            for name, size in zip(upright.axes, sizes, strict=True)
        ]
        if (axis := depth_axis(upright)) is not None:
            for values in (index, sizes):  # sections are counted along the depth, within each plane
                values.insert(-2, values.pop(axis - 3))
        section = int(np.ravel_multi_index((0, *index[:-2]), (1, *sizes[:-2])))
        return cls(section, index[-2], index[-1], found["class"], found["share"])


def places_of(result: Result, progress: Progress | None) -> list[Place] | None:
    """``None`` for a result that no strokes had a part in."""
    if not (is_taught(result) or result.record["hints"]):
        return None
    return [Place.of(result.image, found) for found in result.where_to_paint(progress=progress)]


def marks(places: list[Place], frames: Frames) -> list[Html]:
    """A numbered ring for each place, which ``viewer.js`` shows on its own frame only."""
    height, width = frames.sections[0].shape
    return [
        tag(
            "span",
            number,
            class_="mark",
            style=f"--down:{(place.row + 0.5) / height:.3%};--across:{(place.column + 0.5) / width:.3%}",
            data_frame=frames.numbers.index(place.section),
            hidden=len(frames.numbers) > 1,
        )
        for number, place in enumerate(places, 1)
    ]


def advice(result: Result, places: list[Place], frames: Frames) -> Html:
    """The list that goes with the marks, after any pairs of classes that the strokes do not tell apart."""
    items = [
        _item(result, number, place, frames.sections[frames.numbers.index(place.section)])
        for number, place in enumerate(places, 1)
    ]
    lead = (
        "These places are in doubt. Paint their right classes, and run again."
        if places
        else "Little is in doubt."
    )
    listed = tag("ol", items, id="places") if places else None
    return tag("section", tag("h2", "Where to paint next"), tag("p", lead), listed, _confusions(result))


def _item(result: Result, number: int, place: Place, section: Section) -> Html:
    # The rows and columns of a scan that was turned upright are not those of its file.
    pixel = f"row {place.row}, column {place.column}" if section.image is result.image else ""
    where = ", ".join(filter(None, (section.position, pixel)))
    name = result.model.classes[place.label - 1].name
    doubt = tag("small", f"Now {name}. Like {markup.percent(place.share)} of the image.")
    return tag("li", tag("button", tag("b", number), tag("span", where.capitalize(), doubt)))


def _confusions(result: Result) -> Html | None:
    inks = result.record.get("inks", [])

    def named(number: int) -> str:
        return result.model.classes[number - 1].name + (
            f" ({inks[number - 1]})" if number <= len(inks) else ""
        )

    pairs = [
        tag("li", f"{named(first)} and {named(second)}: {right:.0%} right")
        for first, second, right in sorted(result.summary.get("confused", ()), key=lambda pair: pair[2])
    ]
    if not pairs:
        return None
    remedy = (
        "On strokes that were left out, where chance gives 50%. Paint more of both, or make them one class."
    )
    parts = tag("h3", "Classes that cannot be told apart"), tag("ul", pairs), tag("small", remedy)
    return tag("div", *parts, id="confused")
