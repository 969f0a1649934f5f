"""The classes drawn over the image."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image as Pillow

from texseg.arrays import Array
from texseg.execution.lazy import is_dask
from texseg.image.classes import ClassTable
from texseg.image.image import Image
from texseg.measure.contrast import picture
from texseg.measure.section import Section
from texseg.metrics import boundaries

OPACITY = 0.45
CANDIDATE_SLICES = 48


def overlay_png(image: Image, labels: Any, classes: ClassTable, max_side: int = 2048) -> bytes:
    """A PNG file of the classes over the image, or over the slice that shows them best.

    ``labels`` is any sliceable array of the image's label shape. No side is longer than ``max_side`` pixels.
    """
    # A search of lazy labels would work out all of them.
    section = section_showing(image, None if is_dask(labels) else labels, max_side)
    return png(tint(picture(section), section.sample(labels), classes))


def png(pixels: Array) -> bytes:
    """A grey or RGB uint8 picture as the bytes of a PNG file."""
    file = io.BytesIO()
    Pillow.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def tint(rgb: Array, labels: Array, classes: ClassTable) -> Array:
    """Class colours and boundary lines over a picture. Masked pixels are dimmed."""
    # The picture goes grey, since its own colours would be taken for classes.
    grey = Pillow.fromarray(rgb).convert("L").convert("RGB")
    tinted = Pillow.blend(grey, paletted(labels, classes).convert("RGB"), OPACITY)
    edges = boundaries(labels)
    strength = np.clip(1 - 4 * edges.mean(), 0, 0.85)  # lines would hide speckled labels altogether
    tinted.paste("white", mask=Pillow.fromarray(edges * np.uint8(255 * strength)))
    return np.array(tinted)


def paletted(labels: Array, classes: ClassTable) -> Pillow.Image:
    """Labels as a picture in the class colours, and black where masked."""
    flat = Pillow.fromarray(labels.astype(np.uint8, copy=False))
    flat.putpalette(bytes(3) + b"".join(bytes(entry.colour) for entry in classes))
    return flat


def evenly_spaced(count: int, most: int) -> list[int]:
    """Up to ``most`` of the numbers below ``count``, evenly spaced."""
    taken = min(count, most)
    return [(2 * i + 1) * count // (2 * taken) for i in range(taken)]


def best_section(sections: Sequence[Section], labels: Sequence[Array]) -> int:
    """Of the sections whose labels show nearly the most, the index of the one nearest to the middle."""
    # Roots of areas favour a section that holds a small class.
    variety = np.array([np.sqrt(np.unique_counts(frame[frame != 0]).counts).sum() for frame in labels])
    usual = np.median(variety[variety > 0]) if variety.any() else 0
    good = np.flatnonzero(variety >= variety.max() - (variety.max() - usual) / 3).tolist()
    return min(good, key=lambda index: sections[index].off_centre)


def section_showing(image: Image, labels: Any, max_side: int) -> Section:
    """The slice that shows the classes best, or a middle one where there are no labels to search."""
    count = Section.count(image)
    sections = [
        Section.numbered(image, number, max_side) for number in evenly_spaced(count, CANDIDATE_SLICES)
    ]
    if labels is None or count == 1:
        return min(sections, key=lambda section: section.off_centre)
    thumbnails = [replace(section, max_side=256, least_side=1).sample(labels) for section in sections]
    return sections[best_section(sections, thumbnails)]
