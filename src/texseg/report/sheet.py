"""The contact sheet of a batch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from texseg.report import markup, pictures
from texseg.report.markup import Command, Html, counted, tag
from texseg.report.section import worked_out
from texseg.report.sizes import Sizes

if TYPE_CHECKING:
    from texseg.model.result import Result

THUMBNAIL_SIDE = 400


@dataclass(frozen=True)
class Summary:
    """One result's place on a contact sheet. It is small, and can be sent between processes."""

    name: str
    folder: str
    panel: Html
    shares: dict[int, float]
    facts: str


def summarise(result: "Result") -> Summary:
    """All that a contact sheet needs of a result, so that the result itself can be dropped."""
    image, labels = result.image, worked_out(result.labels)
    section = pictures.section_showing(image, labels, THUMBNAIL_SIDE)
    shares = {k: share for k, share in Sizes.of(image, labels, result.n_classes).shares.items() if share}
    panel = tag(
        "div",
        tag("img", src=markup.embedded(pictures.picture(section)), alt="", class_="under"),
        markup.label_layer(section.sample(labels)),
        class_="panel",
        style=f"--aspect:{section.size[1] / section.size[0]:.5f}",
    )
    facts = [counted(len(shares), "class", "classes"), markup.grid_of(image), section.position]
    folder = image.path.absolute().parent.name if image.path else ""
    return Summary(markup.name_of(image), folder, panel, shares, " · ".join(filter(None, facts)))


def sheet_page(
    results: Iterable["Result | Summary"], failures: Iterable[tuple[object, object]], command: Command
) -> Iterator[Html]:
    summaries = [result if isinstance(result, Summary) else summarise(result) for result in results]
    failed = [
        tag("li", tag("b", name), f": {str(message).removeprefix(f'{name}: ')}") for name, message in failures
    ]
    advice = "Click a picture to enlarge it. Bars show the classes' shares."
    yield markup.heading("Contact sheet", [counted(len(summaries), "image", "images"), advice])
    if failed:
        title = tag("h2", f"{counted(len(failed), 'file', 'files')} failed")
        yield tag("section", title, tag("ul", failed), class_="failures")
    if summaries:
        yield tag("div", markup.fader(), class_="toolbar")
        yield Html('<section class="sheet">')
        # A study often has a folder for each subject, with the same file name in each.
        with_folders = len({summary.folder for summary in summaries}) > 1
        yield from (_figure(summary, with_folders) for summary in summaries)
        yield Html("</section>")
    yield markup.command_section(command)


def _figure(summary: Summary, with_folder: bool) -> Html:
    folder = tag("span", f"{summary.folder}/", class_="quiet") if with_folder and summary.folder else None
    caption = [markup.share_bar(summary.shares), folder, tag("b", summary.name), tag("small", summary.facts)]
    return tag("figure", summary.panel, tag("figcaption", caption))
