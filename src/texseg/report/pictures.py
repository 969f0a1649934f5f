"""Pictures of images and their labels, as RGB uint8 arrays."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image as Pillow

from texseg.arrays import Array
from texseg.base.palette import class_colours
from texseg.execution.lazy import is_dask
from texseg.report.section import Section

if TYPE_CHECKING:
    from texseg.image.image import Image
    from texseg.model.result import Result

OPACITY = 0.45
NO_DATA_GREY = 24
RAMP = ((40, 12, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37))
RAMP_LEVELS = 48  # more would only make PNG files larger
CONTRAST_SAMPLE = 50_000
CANDIDATE_SLICES = 48
DEPTH_SAMPLE = 10_000


@dataclass(frozen=True)
class Contrast:
    """Turns real values into screen brightness. One is shared by all the sections of an image."""

    low: Array  # one for each shown band, or one for all
    high: Array
    gamma: Array

    @classmethod
    def fit(cls, image: "Image", sections: Sequence[Array]) -> "Contrast":
        """Choose the range from some sections' ``values``. Ordinary colour pictures stay as they are."""
        if image.colour and image.dtype == np.uint8:
            return cls(np.zeros(1), np.full(1, 255), np.ones(1))
        rng, count = np.random.default_rng(0), min(CONTRAST_SAMPLE // len(sections), sections[0][0].size)
        flat = [values.reshape(len(values), -1) for values in sections]
        sample = np.hstack([f[:, rng.choice(f.shape[1], count, replace=False, shuffle=False)] for f in flat])
        sample = sample[:, np.isfinite(sample).all(0)]
        if not sample.size:
            return cls(np.zeros(1), np.ones(1), np.ones(1))
        low, high, median = np.transpose([_spread(band) for band in ([sample] if image.colour else sample)])
        # One grey for every band's median removes colour casts, and lifts images that are mostly dark.
        middle = np.clip((median - low) / (high - low), 0.01, 0.99)
        return cls(low, high, np.clip(np.log(max(middle.mean(), 0.3)) / np.log(middle), 0.5, 2))

    def picture(self, values: Array) -> Array:
        low, high, gamma = np.array([self.low, self.high, self.gamma], np.float32)[..., None, None]
        unit = np.clip((values - low) / np.maximum(high - low, np.finfo(np.float32).tiny), 0, 1)
        levels = unit**gamma * 255 + 0.5
        levels[np.isnan(levels)] = NO_DATA_GREY
        levels = levels.astype(np.uint8)
        return np.dstack(list(levels) * (3 // len(levels)))


def _spread(values: Array) -> tuple[float, float, float]:
    """Values to show as black and white, and the median between them."""
    # Scanners pad with one value, which may lie far below the data.
    above = values[values > values.min()]
    if len(np.unique(above)) > 16:
        values = above
    low, high, median = np.percentile(values, [0.5, 99.7, 50])
    if low == high:
        low, high = values.min(), values.max()
    if low == high:
        low, high = low - abs(low) - 1, high + abs(high) + 1
    return low, high, median


def picture(section: Section) -> Array:
    """A section of the image alone, at its own contrast."""
    values = replace(section, least_side=1).values()
    rgb = Contrast.fit(section.image, [values]).picture(values)
    return np.asarray(Pillow.fromarray(rgb).resize(list(section.size[::-1]), Pillow.Resampling.NEAREST))


def boundaries(labels: Array) -> Array:
    """Where the pixel below or to the right has another label."""
    edges = np.zeros(labels.shape, bool)
    edges[:-1] = labels[:-1] != labels[1:]
    edges[:, :-1] |= labels[:, :-1] != labels[:, 1:]
    return edges


def tint(rgb: Array, labels: Array) -> Array:
    """Class colours and boundary lines over a picture. Masked pixels are dimmed."""
    # The picture goes grey, since its own colours would be taken for classes.
    grey = Pillow.fromarray(rgb).convert("L").convert("RGB")
    tinted = Pillow.blend(grey, paletted(labels).convert("RGB"), OPACITY)
    edges = boundaries(labels)
    strength = np.clip(1 - 4 * edges.mean(), 0, 0.85)  # lines would hide speckled labels altogether
    tinted.paste("white", mask=Pillow.fromarray(edges * np.uint8(255 * strength)))
    return np.array(tinted)


def paletted(labels: Array) -> Pillow.Image:
    """Labels as a picture in the class colours."""
    flat = Pillow.fromarray(labels.astype(np.uint8, copy=False))
    flat.putpalette(class_colours(max(1, int(labels.max()))).tobytes())
    return flat


def heat(unit: Array, valid: Array | bool = True) -> Pillow.Image:
    """Values from 0 to 1 on a ramp that brightens steadily from dark blue to yellow; black if not valid."""
    stops = np.linspace(1, RAMP_LEVELS, len(RAMP))
    ramp = [np.interp(np.arange(RAMP_LEVELS + 1), stops, band, left=0) for band in np.transpose(RAMP)]
    levels = (np.nan_to_num(unit).clip(0, 1) * (RAMP_LEVELS - 1) + 1.5).astype(np.uint8)
    flat = Pillow.fromarray(levels * valid)
    flat.putpalette(np.transpose(ramp).astype(np.uint8).tobytes())
    return flat


def deepest(region: Array) -> tuple[int, int]:
    """The pixel of a region that lies farthest from its edge and from the picture's."""
    from scipy.ndimage import distance_transform_cdt

    step = max(1, math.isqrt(np.count_nonzero(region) // DEPTH_SAMPLE))
    step = step if region[::step, ::step].any() else 1
    depth = distance_transform_cdt(np.pad(region[::step, ::step], 1))[1:-1, 1:-1]
    row, column = divmod(int(depth.argmax()), depth.shape[1])
    return row * step, column * step


def spread_numbers(count: int, most: int) -> list[int]:
    """Up to ``most`` of the numbers below ``count``, evenly spaced."""
    taken = min(count, most)
    return [(2 * i + 1) * count // (2 * taken) for i in range(taken)]


def most_telling(sections: Sequence[Section], labels: Sequence[Array]) -> int:
    """Of the sections whose labels show nearly the most, the index of the one nearest to the middle."""
    # Roots of areas favour a section that holds a small class.
    variety = np.array([np.sqrt(np.unique_counts(frame[frame != 0]).counts).sum() for frame in labels])
    usual = np.median(variety[variety > 0]) if variety.any() else 0
    good = np.flatnonzero(variety >= variety.max() - (variety.max() - usual) / 3).tolist()
    return min(good, key=lambda index: sections[index].off_centre)


def section_showing(image: "Image", labels: Any, max_side: int) -> Section:
    """The slice that shows the classes best, or a middle one where there are no labels to search."""
    count = Section.count(image)
    sections = [
        Section.numbered(image, number, max_side) for number in spread_numbers(count, CANDIDATE_SLICES)
    ]
    if labels is None or count == 1:
        return min(sections, key=lambda section: section.off_centre)
    glimpses = [replace(section, max_side=256, least_side=1).sample(labels) for section in sections]
    return sections[most_telling(sections, glimpses)]


def overlay(result: "Result", max_side: int = 2048) -> Array:
    """The classes over the image, with square pixels and no side longer than ``max_side``."""
    # A search of lazy labels would work out all of them.
    section = section_showing(result.image, None if is_dask(result.labels) else result.labels, max_side)
    return tint(picture(section), section.sample(result.labels))


def overlay_png(result: "Result", max_side: int = 2048) -> bytes:
    """A PNG file of the classes over the image, or over the slice that shows them best."""
    return png(overlay(result, max_side))


def png(pixels: Array) -> bytes:
    """A grey or RGB uint8 picture as the bytes of a PNG file."""
    file = io.BytesIO()
    Pillow.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()
