"""The figures of the comparison page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image as Pillow
from scipy import ndimage

from texseg import metrics
from texseg.arrays import Array
from texseg.base.cached import cached_property
from texseg.base.limits import MAX_CLASSES
from texseg.image.classes import class_table
from texseg.measure import contrast, overlay
from texseg.report import markup
from texseg.report.markup import Html, embedded, tag
from texseg.report.trials import ComparedImage, Trial, recoloured

MAP_SIDE = 320
CLOSE_UPS = 2
CLOSE_UP_SIDE = 384


def row(figures: Sequence[Html], columns: int, dense: bool = False) -> Html:
    return tag("div", list(figures), class_="row dense" if dense else "row", style=f"--columns:{columns}")


def tabs(name: str, pages: Mapping[str, list[Html]]) -> list[Html]:
    """Buttons that show one of several pages at a time. No other set on the page may have this ``name``."""
    titles = {f"{name}{at}": title for at, title in enumerate(pages)}
    first = next(iter(titles))
    shown = [
        tag("div", pages[titles[key]], class_="tab", data_tab=key, hidden=key != first) for key in titles
    ]
    return [markup.choices(titles, first), *shown]


def _plain(caption: str, pixels: Array, exact: bool = False) -> Html:
    layer = tag("img", src=embedded(pixels, exact), alt="", class_="sharp" if exact else None)
    return tag("figure", markup.panel([layer], pixels.shape), tag("figcaption", caption))


@dataclass
class Gallery:
    """Draws runs on one subject, in the colours of the ``reference`` labels."""

    subject: ComparedImage
    reference: Array

    @cached_property
    def picture(self) -> Array:
        return contrast.picture(self.subject.section)

    def scope(self, content: list[Html]) -> Html:
        """All the labels inside lie over this subject's picture, which is stored once."""
        return tag("div", content, class_="tab", style=f"--picture:url({embedded(self.picture)})")

    def image(self, caption: str) -> Html:
        return _plain(caption, self.picture)

    def labels(self, caption: object, labels: Array, best: bool = False) -> Html:
        shown = self.subject.section.sample(labels)
        panel = markup.panel(
            [markup.label_layer(shown, class_table(int(shown.max())))], shown.shape, "panel shared"
        )
        return tag("figure", panel, tag("figcaption", caption), class_="best" if best else None)

    def trials(self, trials: Sequence[Trial]) -> list[Html]:
        """A figure for each, with its scores and time. The most accurate is marked."""
        scores = [None if t.labels is None else self.subject.scores(t.labels) for t in trials]
        best = max((score for score in scores if score), default=None)
        figures = []
        for trial, score in zip(trials, scores, strict=True):
            note = tag("small", trial.note) if trial.note else None
            if trial.labels is None:
                figures.append(tag("figure", tag("figcaption", trial.caption, note)))
                continue
            facts = f"{score[0]:.1%} · IoU {score[1]:.2f} · " if score else ""
            caption = [trial.caption, tag("small", f"{facts}{trial.seconds:.2f}\xa0s"), note]
            figures.append(self.labels(caption, self.matched(trial.labels), bool(score and score == best)))
        return figures

    def matched(self, labels: Array) -> Array:
        return recoloured(labels, self.reference)

    def masks(self, captions: Sequence[str], masks: Sequence[Array]) -> Html:
        return row([_plain(*pair, exact=True) for pair in zip(captions, masks, strict=True)], 8, dense=True)

    def maps(self, captions: Sequence[str], maps: Sequence[Pillow.Image]) -> Html:
        size = np.multiply(self.picture.shape[1::-1], MAP_SIDE / max(self.picture.shape)).clip(1).astype(int)
        small = [np.asarray(each.resize(tuple(size))) for each in maps]
        return row([_plain(*pair) for pair in zip(captions, small, strict=True)], 8, dense=True)

    def close_ups(self, trials: Sequence[Trial]) -> list[Html]:
        """Rows of enlargements, at the places where the reference has most boundary."""
        reference = self.subject.section.sample(self.reference)
        side = min(max(reference.shape) // 4, *reference.shape)
        density = ndimage.uniform_filter(metrics.boundaries(reference).astype(float), side, mode="constant")
        shown: dict[str, Array | None] = (
            {"Image": None} if self.subject.truth is None else {"Truth": reference}
        )
        shown |= {
            t.caption: self.subject.section.sample(self.matched(t.labels))
            for t in trials
            if t.labels is not None
        }
        rows, classes = [], class_table(MAX_CLASSES)
        for _ in range(CLOSE_UPS):
            centre = np.array(np.unravel_index(density.argmax(), density.shape))
            density[tuple(slice(max(at - side, 0), at + side) for at in centre)] = -1
            corner = np.clip(centre - side // 2, 0, np.subtract(density.shape, side))
            box = np.ix_(*(start + np.arange(CLOSE_UP_SIDE) * side // CLOSE_UP_SIDE for start in corner))
            rgb = self.picture[box]
            figures = [
                _plain(caption, rgb if labels is None else overlay.tint(rgb, labels[box], classes))
                for caption, labels in shown.items()
            ]
            rows.append(row(figures, 4))
        return rows
