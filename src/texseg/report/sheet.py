"""The contact sheet of a batch."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from texseg.report import markup, pictures
from texseg.report.markup import Command, Html, counted, tag

if TYPE_CHECKING:
    from texseg.result import Result

THUMBNAIL_SIDE = 512


@dataclass(frozen=True)
class Summary:
    """One result's place on a contact sheet. It is small, and can be sent between processes."""

    path: Path | None
    figure: Html


def summarise(result: "Result") -> Summary:
    section = pictures.telling_section(result, THUMBNAIL_SIDE)
    pixels = Counter[int]()
    for row in result.statistics():
        pixels[row["class"]] += row["pixels"]
    present = +pixels
    panel = tag(
        "div",
        tag("img", src=markup.embedded(pictures.picture(section)), alt="", class_="under", loading="lazy"),
        markup.label_layer(section.sample(result.labels)),
        class_="panel",
        style=f"--aspect:{section.size[1] / section.size[0]:.5f}",
    )
    caption = tag(
        "figcaption",
        markup.share_bar({label: count / present.total() for label, count in present.items()}),
        tag("b", markup.name_of(result.image), title=result.image.path),
        tag("small", f"{counted(len(present), 'class', 'classes')} · {markup.facts_of(result.image)[0]}"),
    )
    return Summary(result.image.path, tag("figure", panel, caption))


def sheet_page(
    summaries: Iterable[Summary], failures: Iterable[tuple[object, object]], command: Command
) -> Iterator[Html]:
    """``failures`` is read last, so it may fill up while the summaries are made."""
    yield markup.heading("Contact sheet", ["Click a picture to enlarge it. Bars show the classes' shares."])
    yield tag("div", markup.fader(), class_="toolbar")
    yield Html('<section class="sheet">')
    yield from (summary.figure for summary in summaries)
    yield Html("</section>")
    if failed := [
        tag("li", tag("b", name), f": {str(message).removeprefix(f'{name}: ')}") for name, message in failures
    ]:
        yield tag("section", tag("h2", f"{counted(len(failed), 'file', 'files')} failed"), tag("ul", failed))
    yield markup.command_section(command)
