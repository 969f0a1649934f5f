"""The experiments of the two papers, each as the content of a chapter of the comparison page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

import texseg
from texseg import datasets, limits
from texseg.arrays import Array
from texseg.features import Fractal, Wavelet
from texseg.image import as_image
from texseg.methods import IterativeKMeans, KMeans
from texseg.report import pictures
from texseg.report.gallery import Gallery, row, tabs
from texseg.report.markup import Html, tag
from texseg.report.trials import Subject, Trial

STARTS = 3
WEIGHTS = (0.75, 1, 1.7, 2)
FILTER_PAIRS = ("o1", "bio1", "bio2")
WAVELET_METHODS = {"kmeans": "K-means", "fcm": "Fuzzy c-means", "chan-vese": "Chan-Vese"}
OTHER_MOSAICS = (("photos", "curved", 3), ("procedural", "scattered", 4), ("procedural", "detailed", 3))
PLAIN = KMeans(smoothing_window=17)
PUBLISHED = IterativeKMeans(decorrelate=False)


@dataclass
class Project:
    """Charalampidis's 14-step project and Chen and Frey's experiments, on one subject."""

    gallery: Gallery
    n_classes: int
    default: Trial  # the default method, left to find the number of classes
    found: int

    @property
    def subject(self) -> Subject:
        return self.gallery.subject

    def run(self, caption: str, **settings: Any) -> Trial:
        return self.subject.run(caption, self.n_classes, **settings)

    @cached_property
    def iterative(self) -> Trial:
        return self.run("Iterative K-means", layers=True, features="fractal", method=PUBLISHED)

    def overview(self) -> list[Html]:
        given = [] if self.subject.truth is None else [self.gallery.labels("Truth", self.subject.truth)]
        trials = [
            self.run("Default method"),
            replace(self.default, caption=f"Default method, finding K = {self.found}"),
            replace(self.iterative, caption="Fractal, iterative K-means"),
            self.run("The same, decorrelated", features="fractal", method="iterative-kmeans"),
            self.run("Wavelet, K-means, w = 2", features=Wavelet(weight=2), method="kmeans"),
            self.run("Intensity, K-means", features="intensity", method="kmeans"),
        ]
        return [row([self.gallery.image("Image"), *given, *self.gallery.trials(trials)], 4)]

    def filters(self) -> list[Html]:
        subject, pages = self.subject, {}
        valid = np.ones(subject.image.shape, bool) if subject.mask is None else subject.mask
        grey = np.where(valid, subject.values, 0).mean(0)
        grey = np.where(valid, grey - grey[valid].mean(), 0)
        steps = tuple(subject.section.steps.tolist())
        for wavelength in Fractal().bank(steps).sampled_wavelengths:
            feature = Fractal(wavelengths=(wavelength,))
            bank = feature.bank(steps)
            angles = [f"{name.partition('_a')[2]}°" for name in bank.names]
            sizes = abs(bank.responses(grey))
            sizes = (255 * np.minimum(sizes / (np.percentile(sizes[:, valid], 98) or 1), 1)).astype(np.uint8)
            masks = [(127.5 * (1 + mask / abs(mask).max())).astype(np.uint8) for mask in bank.masks()]
            maps = np.asarray(texseg.feature_maps(grey, feature, mask=subject.mask, spacing=steps)[1])
            low, high = np.percentile(maps[:, valid], [1, 99])
            heat = [pictures.heat((dimension - low) / (high - low or 1)) for dimension in maps]
            pages[f"Wavelength {wavelength:g}"] = [
                tag("h3", f"Masks of {limits.describe(masks[0].shape)} pixels"),
                self.gallery.masks(angles, masks),
                tag("h3", "Responses, as absolute values"),
                self.gallery.maps(angles, sizes),
                tag("h3", f"Fractal dimension, from {low:.2f} (dark) to {high:.2f} (bright)"),
                self.gallery.maps(angles, heat),
            ]
        return tabs(pages)

    def starts(self, method: KMeans | IterativeKMeans) -> list[Html]:
        method, pages = replace(method, start="random", restarts=1), {}
        for kind, change in (("Right", 0), ("Too few", -1), ("Too many", 2)):
            count = self.n_classes + change
            trials = [
                self.subject.run(f"Start {start + 1}", count, start, features="fractal", method=method)
                for start in range(STARTS)
            ]
            pages[f"{kind}: K = {count}"] = [row(self.gallery.trials(trials), STARTS)]
        return tabs(pages)

    def rounds(self) -> list[Html]:
        result = self.iterative
        if result.labels is None:
            return [tag("p", result.note)]
        windows = result.summary["windows"]
        trials = [
            self.run(f"K-means, R = {width}", features="fractal", method=KMeans(smoothing_window=width))
            for width in (windows[-1], windows[0])
        ] + [self.iterative]
        settled = np.where(result.layers["ambiguous"], 0, self.gallery.matched(result.layers["rounds"]))
        rounds = [
            self.gallery.labels(f"Round {at + 1}, R = {width}", settled[at])
            for at, width in enumerate(windows)
        ]
        return [
            row(self.gallery.trials(trials), 3),
            tag("h3", "Round by round"),
            row(rounds, max(4, len(rounds))),
            tag("h3", "Close-ups of the boundaries"),
            *self.gallery.close_ups(trials),
        ]

    def gain(self) -> list[Html]:
        def darkened(values: Array) -> Array:
            least = values[:, ... if self.subject.mask is None else self.subject.mask].min()
            return least + (values - least) * np.linspace(0.2, 1, values.shape[-1], dtype=np.float32)

        rows = []
        for caption, subject in (("As given", self.subject), ("Uneven gain", self.subject.changed(darkened))):
            gallery = Gallery(subject, self.gallery.reference)
            trials = [
                subject.run(name.title(), self.n_classes, features=name, method=PUBLISHED)
                for name in ("fractal", "energy")
            ]
            rows.append(gallery.scope(row([gallery.image(caption), *gallery.trials(trials)], 3)))
        return rows

    def mosaics(self) -> list[Html]:
        runs = {
            "K-means": {"features": "fractal", "method": PLAIN},
            "Iterative K-means": {"features": "fractal", "method": PUBLISHED},
            "Default method": {},
        }
        return [
            self._example(
                f"{textures.title()}, {layout} regions",
                *datasets.mosaic((320, 320), count, textures, layout),
                runs,
            )
            for textures, layout, count in OTHER_MOSAICS
        ]

    def wavelets(self) -> list[Html]:
        pages = {}
        for method, title in WAVELET_METHODS.items():
            # The paper's Chan-Vese has two classes. With more, each run takes seconds.
            pairs = FILTER_PAIRS[-1:] if method == "chan-vese" and self.n_classes > 2 else FILTER_PAIRS
            trials = [self.run("Intensity", features="intensity", method=method)]
            trials += [
                self.run(f"{pair}, w = {weight:g}", features=Wavelet(pair, weight=weight), method=method)
                for pair in pairs
                for weight in WEIGHTS
            ]
            baseline, *sweep = self.gallery.trials(trials)
            figures = [tag("div", baseline, style=f"grid-row:span {len(pairs)}"), *sweep]
            pages[title] = [row(figures, 1 + len(WEIGHTS))]
        return tabs(pages)

    def noise_and_phantom(self) -> list[Html]:
        on_noise = {
            "Intensity, K-means": {"features": "intensity", "method": "kmeans"},
            "w = 2, K-means": {"features": Wavelet(weight=2), "method": "kmeans"},
            "w = 2, fuzzy c-means": {"features": Wavelet(weight=2), "method": "fcm"},
        }
        on_phantom: dict[str, dict[str, Any]] = {
            "Intensity, Chan-Vese": {"features": "intensity", "method": "chan-vese"},
            **{
                f"w = {w}, Chan-Vese": {"features": Wavelet(weight=w), "method": "chan-vese"}
                for w in (0.75, 1.7)
            },
        }
        scan, parts = datasets.phantom()
        return [
            self._example("Binary noise", *datasets.binary_noise(), on_noise),
            self._example("Phantom, scored on its bone", scan, 1 + (parts >= 2), on_phantom),
            self._example("Phantom, scored on its lesions", scan, 1 + (parts == 3), on_phantom),
        ]

    def _example(self, title: str, image: Array, truth: Array, runs: Mapping[str, Mapping[str, Any]]) -> Html:
        """A row of runs on one of our own images."""
        gallery = Gallery(Subject(as_image(image), truth, None, self.subject.options), truth)
        trials = [gallery.subject.run(caption, int(truth.max()), **run) for caption, run in runs.items()]
        return gallery.scope(row([gallery.image(title), *gallery.trials(trials)], 4))
