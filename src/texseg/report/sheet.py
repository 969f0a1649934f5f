"""The contact sheet of a batch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from texseg.base.paths import distinct_tails
from texseg.base.wording import counted
from texseg.image.classes import ClassTable
from texseg.image.image import Image
from texseg.measure import contrast, overlay
from texseg.measure.section import computed
from texseg.measure.sizes import class_sizes
from texseg.model.result import Result
from texseg.report import markup
from texseg.report.markup import CommandLine, Html, tag

THUMBNAIL_SIDE = 400


@dataclass(frozen=True)
class Summary:
    """One result's place on a contact sheet, as `summarise` makes it. It is small, and can be pickled.

    Attributes
    ----------
    path : Path or None
        The image's file. A sheet shows only as much of it as tells the images apart.
    panel, share_bar : str
        The HTML of its picture, and of the bar of its classes' shares.
    facts : str
        Its number of classes, its size and which slice is shown.
    """

    path: Path | None
    panel: Html
    share_bar: Html
    facts: str

    @classmethod
    def of(cls, image: Image, labels: Any, classes: ClassTable) -> "Summary":
        """From labels of the image's label shape, which are read by window."""
        section = overlay.section_showing(image, labels, THUMBNAIL_SIDE)
        sizes = [size for size in class_sizes(image, labels, classes) if size.pixels]
        under = tag("img", src=markup.embedded(contrast.picture(section)), alt="", class_="under")
        panel = markup.panel([under, markup.label_layer(section.sample(labels), classes)], section.size)
        facts = [counted(len(sizes), "class"), markup.grid_of(image), section.position]
        return cls(image.path, panel, markup.share_bar(sizes), " · ".join(filter(None, facts)))


def summarise(result: Result) -> Summary:
    """All that a contact sheet needs of a result, so that the result itself can be dropped.

    Parameters
    ----------
    result : Result
        What `texseg.segment` or `Model.apply` returned.

    Returns
    -------
    Summary
        About 50 kB, which `write_report` takes in the result's place.
    """
    return Summary.of(result.image, computed(result.labels), result.model.classes)


def sheet_page(
    results: Iterable[Result | Summary], failures: Iterable[tuple[object, object]], command: CommandLine
) -> Iterator[Html]:
    summaries = [result if isinstance(result, Summary) else summarise(result) for result in results]
    failed = [
        tag("li", tag("b", name), f": {str(message).removeprefix(f'{name}: ')}") for name, message in failures
    ]
    advice = "Click a picture to enlarge it. Bars show the classes' shares."
    yield markup.heading("Contact sheet", [counted(len(summaries), "image"), advice])
    if failed:
        title = tag("h2", f"{counted(len(failed), 'file')} failed")
        yield tag("section", title, tag("ul", failed), class_="failures")
    if summaries:
        yield tag("div", markup.fader(), class_="toolbar")
        yield Html('<section class="sheet">')
        # A study often has a folder for each subject, with the same file name in each.
        names = distinct_tails(summary.path for summary in summaries if summary.path)
        yield from (_figure(each, names[each.path] if each.path else "Array") for each in summaries)
        yield Html("</section>")
    yield markup.command_section(command)


def _figure(summary: Summary, tail: str) -> Html:
    folders, slash, name = tail.rpartition("/")
    folder = tag("span", folders + slash, class_="quiet") if folders else None
    caption = [summary.share_bar, folder, tag("b", name), tag("small", summary.facts)]
    return tag("figure", summary.panel, tag("figcaption", caption))
