"""Writes the page that sets the published methods and the default one side by side."""

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from texseg.errors import TexsegError
from texseg.image import Image, as_image
from texseg.io.atomic import PathLike, atomic_output
from texseg.recipe import Auto, classes_of
from texseg.report import markup
from texseg.report.experiments import PLAIN, PUBLISHED, STARTS, WAVELET_METHODS, Project
from texseg.report.gallery import Gallery
from texseg.report.markup import Command, Html, counted, tag
from texseg.report.trials import Subject


class Chapter(NamedTuple):
    link: str
    title: str
    steps: str
    text: str
    content: Callable[[Project], list[Html]]


CHAPTERS = (
    Chapter("Overview", "Overview", "Step 1", "The image, and one run of each system.", Project.overview),
    Chapter(
        "Filters",
        "Filters and fractal maps",
        "Steps 2 to 6",
        "One Gabor filter turned to eight angles, the grey image masked by each, and the fractal dimension "
        "round every pixel of each response. A pixel's dimensions, over all wavelengths, are its vector.",
        Project.filters,
    ),
    Chapter(
        "K-means",
        "K-means",
        "Steps 7 to 10",
        f"The right number of classes, too few and too many, each from {STARTS} random starts. "
        f"The vectors are first averaged over a window of side R = {PLAIN.smoothing_window}.",
        lambda project: project.starts(PLAIN),
    ),
    Chapter(
        "Iterative",
        "Iterative K-means",
        "Steps 11 and 12",
        "The same numbers of classes and starts, with the window shrinking round by round.",
        lambda project: project.starts(PUBLISHED),
    ),
    Chapter(
        "Boundaries",
        "Plain against iterative",
        "Step 13",
        "A small window leaves specks, and a large one rounds off boundaries. Iterative K-means starts "
        "large, then relabels only the ambiguous pixels, shown dark, with smaller windows.",
        Project.rounds,
    ),
    Chapter(
        "Mosaics", "Other textures and shapes", "Step 14", "Mosaics from texseg.datasets.", Project.mosaics
    ),
    Chapter(
        "Energy",
        "Fractal against energy",
        "Charalampidis",
        "Energy grows with contrast, and the fractal dimension does not. In the second row the "
        "contrast falls to a fifth from right to left.",
        Project.gain,
    ),
    Chapter(
        "Wavelets",
        "Wavelet features",
        "Chen and Frey",
        "Intensity alone, then the wavelet tree with the paper's filter pairs. A weight w above 1 favours "
        "the low frequencies, and one below 1 the fine detail.",
        Project.wavelets,
    ),
    Chapter(
        "Noise",
        "Noise and a bone scan",
        "Chen and Frey",
        "Wavelet features are made for regions that differ in their mean under heavy noise, as these do.",
        Project.noise_and_phantom,
    ),
)


def write_comparison(
    image: Any,
    path: PathLike,
    truth: Any = None,
    n_classes: int | Auto = "auto",
    overwrite: bool = False,
    *,
    mask: Any = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    command: Command = None,
) -> None:
    """Carry out both papers' experiments on an image, and write them as one HTML page.

    ``n_classes`` is the right number of classes. With "auto" it is the truth's, or else the one that the
    default method finds. A volume is compared on one slice, and a large image on a square cut from it.
    """
    image = as_image(image)
    count = classes_of(n_classes)
    inputs = [image.path, *(file for file in (truth, mask) if isinstance(file, str | os.PathLike))]
    with atomic_output(path, overwrite, inputs) as draft:
        subject = Subject.of(image, truth, mask, {"seed": seed, "workers": workers})
        body = _page(image, _project(subject, count), progress or (lambda *_: None), command)
        markup.write_page(draft, f"Methods compared on {markup.name_of(image)}", body)


def _project(subject: Subject, n_classes: int | None) -> Project:
    subject.warm_up()
    for features, method in zip(("energy", "wavelet", "intensity"), WAVELET_METHODS, strict=True):
        subject.warm_up(features=features, method=method)
    subject.warm_up(features="fractal", method="iterative-kmeans")
    default = subject.run("", "auto")
    if default.labels is None:
        raise TexsegError(default.note)
    reference = default.labels if subject.truth is None else subject.truth
    count = n_classes or max(2, np.count_nonzero(np.unique(reference)))
    return Project(Gallery(subject, reference), int(count), default, int(default.labels.max()))


def _page(
    image: Image, project: Project, progress: Callable[[str, int, int], None], command: Command
) -> Iterator[Html]:
    facts = [*markup.facts_of(image), counted(project.n_classes, "class", "classes")]
    yield markup.heading(f"Methods compared on {markup.name_of(image)}", facts)
    about = (
        "Colours are matched between runs. Under each are its time and, where there is truth, its accuracy "
        "and mean IoU, with the best of a group in blue. Click a picture to enlarge it."
    )
    yield tag("p", f"{project.subject.note} {about}", class_="quiet")
    links = [tag("a", chapter.link, href=f"#chapter{at}") for at, chapter in enumerate(CHAPTERS)]
    yield tag("div", tag("nav", links), markup.fader(), class_="toolbar")
    sections = []
    for at, chapter in enumerate(CHAPTERS):
        progress("Comparing", at, len(CHAPTERS))
        title = tag("h2", chapter.title, " ", tag("small", chapter.steps))
        sections.append(
            tag("section", title, tag("p", chapter.text), chapter.content(project), id=f"chapter{at}")
        )
    progress("Comparing", len(CHAPTERS), len(CHAPTERS))
    yield tag("div", sections, class_="tab", style=project.gallery.style)
    yield markup.command_section(command)
