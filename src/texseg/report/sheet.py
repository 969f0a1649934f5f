"""The contact sheet of a batch."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from texseg.arrays import Shape
from texseg.base.paths import distinct_tails
from texseg.base.wording import counted
from texseg.image.classes import ClassTable
from texseg.image.image import Image
from texseg.measure import overlay
from texseg.measure.contrast import Contrast
from texseg.measure.section import computed
from texseg.measure.sizes import ClassSize, class_sizes
from texseg.model.result import Result
from texseg.report import markup
from texseg.report.commands import CommandLine, command_section
from texseg.report.markup import Html, tag
from texseg.report.thumbnails import Thumbnail, shared_contrasts

THUMBNAIL_SIDE = 400
MOST_IN_VIEW = 10  # failures, warnings or shares; the rest are a click away

Messages = Iterable[tuple[object, object]]  # each with the name of the file that it is about


@dataclass(frozen=True)
class Summary:
    """One result's place on a contact sheet, as `summarise` makes it. It is small, and can be pickled.

    Attributes
    ----------
    path : Path or None
        The image's file. A sheet shows only as much of it as tells the images apart.
    facts : str
        Its number of classes, its size and which slice is shown.
    model : str or None
        Equal in results of one model, whose colours mean the same. ``None`` is a model of its own.
    """

    path: Path | None
    facts: str
    _thumbnail: Thumbnail
    _labels: Html
    _shape: Shape
    _sizes: list[ClassSize]
    model: str | None = None

    @classmethod
    def of(cls, image: Image, labels: Any, classes: ClassTable, model: str | None = None) -> "Summary":
        """From labels of the image's label shape, which are read by window."""
        section = overlay.section_showing(image, labels, THUMBNAIL_SIDE)
        sizes = class_sizes(image, labels, classes)
        n_present = sum(size.pixels > 0 for size in sizes)
        parts = counted(n_present, "class"), markup.grid_of(image), section.position
        facts, layer = " · ".join(filter(None, parts)), markup.label_layer(section.sample(labels), classes)
        return cls(image.path, facts, Thumbnail.of(section), layer, section.size, sizes, model)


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
    return Summary.of(result.image, computed(result.labels), result.model.classes, result.model.digest)


def sheet_page(
    results: Iterable[Result | Summary], failures: Messages, warnings: Messages, command: CommandLine
) -> Iterator[Html]:
    summaries = [result if isinstance(result, Summary) else summarise(result) for result in results]
    yield markup.heading("Contact sheet", [counted(len(summaries), "image")])
    if failed := _items(failures):
        yield _notice("failures", f"{counted(len(failed), 'file')} failed", failed)
    if warned := _items(warnings):
        yield _notice("warnings", counted(len(warned), "warning"), warned)
    if summaries:
        contrasts = shared_contrasts([summary._thumbnail for summary in summaries])
        yield _legend(summaries, len(contrasts))
        yield tag("div", markup.fader(), tag("small", "Click a picture to enlarge it."), class_="toolbar")
        yield Html('<section class="sheet">')
        # A study often has a folder for each subject, with the same file name in each.
        names = distinct_tails(summary.path for summary in summaries if summary.path)
        for each in summaries:
            yield _figure(each, names[each.path] if each.path else "Array", contrasts[each._thumbnail.kind])
        yield Html("</section>")
    yield command_section(command)


def is_same_sheet(first: Path, second: Path) -> bool:
    """Apart from warnings, since a batch that is run again repeats only those about its labels."""
    warnings = re.compile(rb'<section class="warnings">.*?</section>', re.DOTALL)
    return warnings.sub(b"", first.read_bytes()) == warnings.sub(b"", second.read_bytes())


def _items(messages: Messages) -> list[Html]:
    return [_item(str(name), str(message)) for name, message in messages]


def _item(name: str, message: str) -> Html:
    starts_with_name = message.startswith((f"{name}: ", f"{name} "))
    return tag("li", tag("b", name), message.removeprefix(name) if starts_with_name else f": {message}")


def _notice(kind: str, title: str, items: list[Html]) -> Html:
    return tag("section", tag("h2", title), _listed(items), class_=kind)


def _listed(items: list[Html], kind: str | None = None) -> list[Html]:
    first, rest = items[:MOST_IN_VIEW], items[MOST_IN_VIEW:]
    more = tag("details", tag("summary", f"{len(rest):,} more"), tag("ul", rest, class_=kind))
    return [tag("ul", first, class_=kind), *([more] if rest else [])]


def _legend(summaries: Sequence[Summary], n_kinds: int) -> Html:
    models = {summary.model for summary in summaries}
    if len(summaries) == 1 or (len(models) == 1 and None not in models):
        colours = tag("p", "One model labelled every image, so a colour is the same class in all of them.")
    else:
        colours = tag(
            "p",
            tag("b", "A colour need not be the same texture in two pictures,"),
            " since they come from separate fits. For the same classes in all, use texseg fit and apply.",
        )
    classes = dict.fromkeys(size.label_class for summary in summaries for size in summary._sizes)
    entries = [tag("li", markup.swatch(entry), entry.name) for entry in classes]
    alike = "All pictures" if n_kinds == 1 else "Pictures with the same channels and type of number"
    contrast = tag("small", f"{alike} share one contrast, so a dark or a bright exposure shows as such.")
    return tag("section", tag("ul", entries, class_="legend"), colours, contrast, id="legend")


def _figure(summary: Summary, tail: str, contrast: Contrast) -> Html:
    under = tag("img", src=markup.embedded(summary._thumbnail.at(contrast)), alt="", class_="under")
    folders, slash, name = tail.rpartition("/")
    folder = tag("span", folders + slash, class_="quiet") if folders else None
    shares = [
        tag("li", markup.swatch(size.label_class), f"{size.label_class.name}: {markup.percent(size.share)}")
        for size in summary._sizes
    ]
    caption = [markup.share_bar(summary._sizes), folder, tag("b", name), tag("small", summary.facts)]
    panel = markup.panel([under, summary._labels], summary._shape)
    return tag("figure", panel, tag("figcaption", caption, _listed(shares, "legend")))
