"""The default method's two readings of an image, side by side."""

from dataclasses import replace

from texseg.arrays import Array
from texseg.measure.section import Section
from texseg.model.result import Result, was_applied
from texseg.report import commands, drawing, markup
from texseg.report.commands import CommandLine
from texseg.report.markup import Html, tag
from texseg.report.variants import Variant
from texseg.report.viewer import Frames

CLOSE_UP_SIDE = 512
MOST_REDUCED = 2  # in a view that is reduced further, the fine reading's boundaries are lost
MEANINGS = {"coarse": "regions of one texture", "fine": "phases of one tone or colour, to the pixel"}


def readings(
    result: Result,
    own: Variant,
    other: Variant | None,
    frames: Frames,
    section: Section,
    command: CommandLine,
) -> Html | None:
    """``section`` is the close-up. Without the ``other`` reading, this only says how to get it."""
    detail = result.summary.get("detail")
    if detail is None or not result.model.recipe.has_both_readings:
        return None
    (other_detail,) = MEANINGS.keys() - {detail}
    parts = [tag("h2", f"Detail: {detail}"), tag("p", f"This run found {MEANINGS[detail]}.")]
    if other:
        under = tag(
            "img", src=markup.embedded(frames.contrast.picture(section.values())), alt="", class_="under"
        )
        pair = {detail: own, other_detail: other}
        figures = [_figure(name, pair[name], section, under) for name in MEANINGS]
        parts.append(tag("div", figures, class_="row", style="--columns:2"))
    aim = f"For {MEANINGS[other_detail]},"
    if was_applied(result):
        parts.append(tag("small", f"{aim} fit the model with --detail {other_detail}."))
    elif line := commands.line_of(command, {"--detail": other_detail}):
        parts += [tag("small", f"{aim} run:"), commands.copyable(line)]
    else:
        parts.append(tag("small", f'{aim} use result.with_detail("{other_detail}").'))
    return tag("section", parts, id="readings")


def can_show_other(result: Result, frame: Section) -> bool:
    """Whether the other reading can be judged in a whole frame, and not only in the close-up."""
    return result.summary.get("detail") == "fine" or max(frame.factors) <= MOST_REDUCED


def close_up_of(section: Section, shown: Array) -> Section:
    """At full resolution, since a reduced view hides fine phases. It lies amid the ``shown`` labels."""
    middle = drawing.central_pixel(shown > 0)
    return replace(section.around(*middle, CLOSE_UP_SIDE), max_side=CLOSE_UP_SIDE, least_side=CLOSE_UP_SIDE)


def _figure(detail: str, variant: Variant, section: Section, under: Html) -> Html:
    layers = [under, markup.label_layer(section.sample(variant.labels), variant.classes)]
    caption = tag("figcaption", detail.capitalize(), None if variant.changes else " (this run)")
    return tag("figure", markup.panel(layers, section.size), caption)
