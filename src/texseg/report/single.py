"""The report on one result."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.base.limits import MAX_CLASSES
from texseg.base.threads import Progress
from texseg.base.wording import counted
from texseg.image.image import Image
from texseg.measure import overlay
from texseg.measure.section import computed
from texseg.measure.sizes import ClassSize, class_sizes
from texseg.model.result import Result
from texseg.report import advice, markup
from texseg.report.markup import CommandLine, Html, tag
from texseg.report.viewer import Frames, viewer

POWERS = str.maketrans({"^": "", "2": "²", "3": "³"})
MOST_RELABELLED = 1 << 25  # pixels; each neighbouring K is two more passes over the whole image


@dataclass(frozen=True)
class _Variant:
    """All that the page holds of one number of classes."""

    layers: dict[str, Any]
    cards: list[Html]
    best_frame: int
    still: Array  # that frame with its overlay

    @classmethod
    def of(cls, result: Result, frames: Frames, progress: Progress | None) -> "_Variant":
        confidence = computed(result.find_confidence(progress))
        classes, whole = result.model.classes, computed(result.labels)
        labels = [section.sample(whole) for section in frames.sections]
        sizes, patches = (
            class_sizes(result.image, whole, classes),
            frames.patches(whole, labels, len(classes)),
        )
        cards = [_card(result.image, size, patch) for size, patch in zip(sizes, patches, strict=True)]
        best = overlay.best_section(frames.sections, labels)
        still = overlay.tint(frames.pictures[best], labels[best], classes)
        return cls(frames.layers(labels, confidence, classes), cards, best, still)


def single_page(result: Result, command: CommandLine, progress: Progress | None) -> Iterator[Html]:
    image, chosen = result.image, result.n_classes
    places = advice.places_of(result, progress)
    frames = Frames.of(image, (place.section for place in places or ()))
    # The result keeps its confidence, so it comes last: then only one such map is held at a time.
    variants = {
        k: found for k in (chosen - 1, chosen + 1) if (found := _neighbour(result, k, frames, progress))
    }
    variants[chosen] = shown = _Variant.of(result, frames, progress)
    counts = sorted(variants)
    yield markup.heading(markup.name_of(image), [*markup.facts_of(image), counted(chosen, "class")])
    legends = [tag("div", variants[k].cards, data_tab=f"k{k}", hidden=k != chosen) for k in counts]
    painting = None if places is None else advice.advice(result, places, frames)
    aside = tag(
        "aside", painting, _class_count(result, counts), tag("section", tag("h2", "Classes"), legends)
    )
    picture = viewer(frames, shown.best_frame, shown.still, advice.marks(places or [], frames))
    yield tag("div", picture, aside, class_="columns")
    settings = tag("details", tag("summary", "Settings"), _settings(result.record), open=not command)
    yield markup.command_section(command, settings)
    yield from frames.data({k: variants[k].layers for k in counts})


def _settings(record: dict[str, Any]) -> Html:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return f"{value['name']}({', '.join(f'{k}={v!r}' for k, v in value.items() if k != 'name')})"
        return str(value)

    rows = [tag("tr", tag("th", name), tag("td", text(v))) for name, v in record.items() if v is not None]
    return tag("table", rows)


def _neighbour(result: Result, count: int, frames: Frames, progress: Progress | None) -> _Variant | None:
    """Another number of classes, unless the image is too large or cannot have that many."""
    if math.prod(result.image.label_shape) > MOST_RELABELLED or not 1 <= count <= MAX_CLASSES:
        return None
    if advice.is_taught(result):  # a new fit on this image alone would not have the model's strokes
        return None
    try:
        with warnings.catch_warnings(action="ignore", category=TexsegWarning):
            neighbour = result.with_classes(count, progress)
    except TexsegError:  # hints or a starting contour rule this number out
        return None
    return _Variant.of(neighbour, frames, progress) if neighbour.n_classes == count else None


def _card(image: Image, size: ClassSize, patch: str | None) -> Html:
    """One class in the legend."""
    entry, amount = size.label_class, counted(size.pixels, "voxel" if "Z" in image.axes else "pixel")
    if size.unit:
        extent = f"{size.extent:,.0f}" if size.extent >= 100 else f"{size.extent:.3g}"
        amount += f" · {extent}\xa0{size.unit.translate(POWERS).replace('um', 'µm')}"
        amount += " at the average time point" if "T" in image.axes else ""
    title = tag("p", tag("b", entry.name), tag("span", markup.percent(size.share)))
    text = tag("div", title, markup.share_bar([size]), tag("small", amount))
    sample = tag("img", src=patch, alt=f"A patch of {entry.name}") if patch else tag("span")
    style = f"--colour:{entry.hex_colour}"
    return tag("div", sample, text, class_="class", style=style, data_label=entry.number, tabindex=0)


def _class_count(result: Result, counts: list[int]) -> Html:
    """Why there are this many classes, and the buttons that show other numbers."""
    chosen, scores = result.n_classes, dict(result.summary.get("class_scores", ()))
    automatic = result.record["n_classes"] == "auto"
    reason = "The number was found automatically." if automatic else "The number was given."
    other = "Segment with -k to try another number."
    if advice.is_taught(result):
        reason = "They were learnt from painted strokes." + ("" if automatic else " The number was given.")
        other = "A larger -k finds classes that are not painted."
    if scores:
        reason += f" The score is highest at {max(scores, key=scores.__getitem__)}."
    parts = [tag("h2", f"Why {counted(chosen, 'class')}?"), tag("p", reason)]
    if len(scores) > 1:
        parts += [_chart(scores, chosen), tag("small", result.summary.get("class_rule", ""))]
    buttons = markup.choices({f"k{k}": counted(k, "class") for k in counts}, f"k{chosen}", id="counts")
    if len(counts) == 1:
        return tag("section", parts, tag("div", buttons, hidden=True), tag("small", other))
    notes = [
        tag("small", f"This is a preview. Segment with -k {k} to keep it.", data_tab=f"k{k}", hidden=True)
        for k in counts
        if k != chosen
    ]
    return tag("section", parts, buttons, notes)


def _chart(scores: dict[int, float], chosen: int) -> Html:
    """The score against the number of classes, for the numbers nearest to the chosen one."""
    counts = sorted(sorted(scores, key=lambda k: abs(k - chosen))[:13])
    heights = np.array([scores[k] for k in counts])
    xs = np.linspace(14, 316, len(counts)).round(1)
    ys = (62 - 54 * (heights - heights.min()) / (np.ptp(heights) or 1)).round(1)
    marks = [tag("polyline", points=" ".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True)))]
    for k, x, y in zip(counts, xs, ys, strict=True):
        kind, title = "chosen" if k == chosen else None, tag("title", f"K = {k}: {scores[k]:.3g}")
        marks.append(tag("circle", title, cx=x, cy=y, r=6 if kind else 3.5, class_=kind))
        marks.append(tag("text", k, x=x, y=82, class_=kind))
    return tag(
        "svg", marks, viewBox="0 0 330 86", role="img", aria_label="The score of each number of classes"
    )
