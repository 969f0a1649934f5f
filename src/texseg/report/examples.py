"""The papers' experiments that need images of their own, which ``texseg.datasets`` makes."""

from collections.abc import Sequence
from dataclasses import replace

from texseg import datasets, metrics
from texseg.arrays import Array
from texseg.io.reading import as_image
from texseg.report.experiments import FILTER_PAIRS, Project
from texseg.report.gallery import Gallery, row, tabs
from texseg.report.markup import Html
from texseg.report.trials import ComparedImage, Trial

MOSAICS = (("photos", "curved", 3), ("procedural", "scattered", 4), ("procedural", "detailed", 3))
MOSAIC_SHAPE = (320, 320)


def mosaics(project: Project) -> list[Html]:
    rows = []
    for textures, layout, count in MOSAICS:
        gallery = _gallery(project, *datasets.mosaic(MOSAIC_SHAPE, count, textures, layout))
        run = gallery.subject.run
        trials = [
            run("K-means", count, features=project.fractal, method=project.plain()),
            run("Iterative K-means", count, features=project.fractal, method=project.method),
            run("Default method", count),
        ]
        rows.append(gallery.scope([_row(gallery, f"{textures.title()}, {layout} regions", trials)]))
    return rows


def noise(project: Project) -> list[Html]:
    gallery = _gallery(project, *datasets.binary_noise())
    run, pages = gallery.subject.run, {}
    intensity, default = (
        run("Intensity, K-means", 2, features="intensity", method="kmeans"),
        run("Default method", 2),
    )
    for pair in FILTER_PAIRS:
        trials = [
            run(f"{pair}, w = 2, {title}", 2, features=project.tree(2, pair), method=method)
            for method, title in (("kmeans", "K-means"), ("fcm", "fuzzy c-means"))
        ]
        pages[pair] = [_row(gallery, "Binary noise", [intensity, *trials, default])]
    return [gallery.scope(tabs("noise", pages))]


def phantom(project: Project) -> list[Html]:
    scan, parts = datasets.phantom()
    gallery = Gallery(ComparedImage(as_image(scan), None, None, project.subject.options), 1 + (parts >= 2))

    def run(caption: str, features: object) -> Trial:
        trial = gallery.subject.run(caption, 2, features=features, method="chan-vese")
        if trial.labels is None:
            return trial
        bone, lesions = (metrics.dice(trial.labels == 2, truth) for truth in (parts >= 2, parts == 3))
        return replace(trial, note=f"Dice {bone:.2f} for bone, {lesions:.2f} for lesions")

    intensity, pages = run("Intensity", "intensity"), {}
    for pair in FILTER_PAIRS:
        trials = [run(f"{pair}, w = {w}", project.tree(w, pair)) for w in (0.75, 1.7)]
        pages[pair] = [_row(gallery, "Bone with two lesions", [intensity, *trials])]
    return [gallery.scope(tabs("phantom", pages))]


def _gallery(project: Project, image: Array, truth: Array) -> Gallery:
    return Gallery(ComparedImage(as_image(image), truth, None, project.subject.options), truth)


def _row(gallery: Gallery, title: str, trials: Sequence[Trial]) -> Html:
    return row([gallery.image(title), *gallery.trials(trials)], 1 + len(trials))
