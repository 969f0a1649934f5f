"""The report on one result."""

import json
import math
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.base.limits import MAX_CLASSES
from texseg.base.palette import class_colours
from texseg.base.threads import Progress, parallel_map
from texseg.image.image import Image
from texseg.report import markup, pictures
from texseg.report.frames import Frames, packed
from texseg.report.markup import Command, Html, counted, css_colour, embedded, tag
from texseg.report.section import Section, worked_out
from texseg.report.sizes import Sizes

if TYPE_CHECKING:
    from texseg.model.result import Result

MOST_RELABELLED = 1 << 25  # pixels; each neighbouring K is two more passes over the whole image


def single_page(result: "Result", command: Command, progress: Progress | None) -> Iterator[Html]:
    image, chosen = result.image, result.n_classes
    frames = Frames.of(image)
    variants, cards = {}, {}
    for variant in _with_neighbours(result, progress):
        count, whole = variant.n_classes, worked_out(variant.labels)
        labels = frames.sample(whole)
        if variant is result:
            first = pictures.most_telling(frames.sections, labels)
            still = pictures.tint(frames.pictures[first], labels[first])
        variants[count] = {
            "labels": parallel_map(packed, labels),
            "confidence": frames.confidence(worked_out(variant.find_confidence(progress)), labels),
        }
        cards[count] = _cards(image, Sizes.of(image, whole, count), frames.patches(whole, labels, count))
    counts = sorted(variants)
    yield markup.heading(
        markup.name_of(image), [*markup.facts_of(image), counted(chosen, "class", "classes")]
    )
    classes = [tag("div", cards[k], data_tab=f"k{k}", hidden=k != chosen) for k in counts]
    aside = tag("aside", _class_count(result, counts), tag("section", tag("h2", "Classes"), classes))
    yield tag("div", _viewer(frames, variants, first, still), aside, class_="columns")
    settings = tag("details", tag("summary", "Settings"), _settings(result.record), open=not command)
    yield markup.command_section(command, settings)


def _settings(record: dict[str, Any]) -> Html:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return f"{value['name']}({', '.join(f'{k}={v!r}' for k, v in value.items() if k != 'name')})"
        return str(value)

    return tag(
        "table",
        [tag("tr", tag("th", name), tag("td", text(v))) for name, v in record.items() if v is not None],
    )


def _with_neighbours(result: "Result", progress: Progress | None) -> Iterator["Result"]:
    yield result
    if math.prod(result.image.label_shape) > MOST_RELABELLED:
        return
    for count in (result.n_classes - 1, result.n_classes + 1):
        if not 1 <= count <= MAX_CLASSES:
            continue
        try:
            with warnings.catch_warnings(action="ignore", category=TexsegWarning):
                neighbour = result.with_classes(count, progress)
        except TexsegError:  # hints or a starting contour rule this number out
            continue
        if neighbour.n_classes == count:
            yield neighbour


def _viewer(frames: Frames, variants: dict[int, dict[str, Any]], first: int, still: Array) -> Html:
    height, width = frames.sections[0].size
    data = {
        "size": [height, width],
        "pictures": [embedded(picture, frames.sharp) for picture in frames.pictures],
        "positions": [section.position for section in frames.sections],
        "colours": class_colours(max(variants)).tolist(),
        "variants": variants,
    }
    layers = [
        tag("img", id="picture", alt=""),
        tag("canvas", id="classes", data_tab="classes"),
        tag("img", id="confidence", alt="", data_tab="confidence", hidden=True),
        tag("canvas", id="boundaries"),
        tag("noscript", tag("img", src=embedded(still), alt="", style="width:100%")),
    ]
    stage = tag(
        "div",
        tag("div", layers, id="layers", class_="sharp" if frames.sharp else None),
        id="stage",
        role="img",
        aria_label="The classes over the image",
        style=f"--aspect:{width / height:.5f}",
        data_frames=json.dumps(data),
    )
    ramp = f"background:linear-gradient(to right,{','.join(f'rgb{stop}' for stop in pictures.RAMP)})"
    controls = tag(
        "div",
        markup.choices({"classes": "Classes", "confidence": "Confidence"}, "classes"),
        markup.fader(),
        tag("label", tag("input", id="lines", type="checkbox", checked=True), "Boundaries"),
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


def _cards(image: Image, sizes: Sizes, patches: list[str | None]) -> list[Html]:
    word = "voxel" if "Z" in image.axes else "pixel"
    cards = []
    for (label, share), patch in zip(sizes.shares.items(), patches, strict=True):
        size, physical = counted(sizes.pixels[label - 1], word, f"{word}s"), sizes.physical[label - 1]
        if sizes.unit:
            size += f" · {physical:{',.0f' if physical >= 100 else '.3g'}}\xa0{sizes.unit}"
            size += " at the average time point" if "T" in image.axes else ""
        text = [
            tag("p", tag("b", f"Class {label}"), tag("span", markup.percent(share))),
            markup.share_bar({label: share}),
            tag("small", size),
        ]
        sample = tag("img", src=patch, alt=f"A patch of class {label}") if patch else tag("span")
        style = f"--colour:{css_colour(label)}"
        cards.append(
            tag("div", sample, tag("div", text), class_="class", style=style, data_label=label, tabindex=0)
        )
    return cards


def _class_count(result: "Result", counts: list[int]) -> Html:
    """Why there are this many classes, and the buttons that show other numbers."""
    chosen, scores = result.n_classes, dict(result.summary.get("class_scores", ()))
    reason = (
        "The number was found automatically."
        if result.record["n_classes"] == "auto"
        else "The number was given."
    )
    if scores:
        reason += f" The score is highest at {max(scores, key=scores.__getitem__)}."
    parts = [tag("h2", f"Why {counted(chosen, 'class', 'classes')}?"), tag("p", reason)]
    if len(scores) > 1:
        parts += [_chart(scores, chosen), tag("small", result.summary.get("class_rule", ""))]
    buttons = markup.choices(
        {f"k{k}": counted(k, "class", "classes") for k in counts}, f"k{chosen}", id="counts"
    )
    if len(counts) == 1:
        return tag(
            "section",
            parts,
            tag("div", buttons, hidden=True),
            tag("small", "Segment with -k to try another number."),
        )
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
