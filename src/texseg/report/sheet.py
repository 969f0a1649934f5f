"""The contact sheet of a batch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from texseg.base.wording import counted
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
    name, folder : str
        The names of the image's file and of the folder that holds it.
    panel, share_bar : str
        The HTML of its picture, and of the bar of its classes' shares.
    facts : str
        Its number of classes, its size and which slice is shown.
    """

    name: str
    folder: str
    panel: Html
    share_bar: Html
    facts: str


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
    image, labels, classes = result.image, computed(result.labels), result.model.classes
    section = overlay.section_showing(image, labels, THUMBNAIL_SIDE)
    sizes = [size for size in class_sizes(image, labels, classes) if size.pixels]
    under = tag("img", src=markup.embedded(contrast.picture(section)), alt="", class_="under")
    panel = markup.panel([under, markup.label_layer(section.sample(labels), classes)], section.size)
    facts = [counted(len(sizes), "class"), markup.grid_of(image), section.position]
    folder = image.path.absolute().parent.name if image.path else ""
    return Summary(
        markup.name_of(image), folder, panel, markup.share_bar(sizes), " · ".join(filter(None, facts))
    )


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
        with_folders = len({summary.folder for summary in summaries}) > 1
        yield from (_figure(summary, with_folders) for summary in summaries)
        yield Html("</section>")
    yield markup.command_section(command)


def _figure(summary: Summary, with_folder: bool) -> Html:
    folder = tag("span", f"{summary.folder}/", class_="quiet") if with_folder and summary.folder else None
    caption = [summary.share_bar, folder, tag("b", summary.name), tag("small", summary.facts)]
    return tag("figure", summary.panel, tag("figcaption", caption))
