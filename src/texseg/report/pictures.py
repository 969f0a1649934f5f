"""Pictures of images and their labels, as RGB uint8 arrays."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image as Pillow

from texseg.arrays import Array
from texseg.palette import class_colours
from texseg.report.section import Section

if TYPE_CHECKING:
    from texseg.image import Image
    from texseg.result import Result

OPACITY = 0.45
NO_DATA_GREY = 24
CONTRAST_SAMPLE = 50_000
CANDIDATE_SLICES = 48


@dataclass(frozen=True)
class Contrast:
    """Turns real values into screen brightness. One is shared by all the sections of an image."""

    low: Array  # one for each shown band, or one for all
    high: Array
    gamma: float = 1.0

    @classmethod
    def fit(cls, image: "Image", sections: Sequence[Array]) -> "Contrast":
        """Choose the range from some sections' ``values``. Ordinary colour pictures stay as they are."""
        if image.colour and image.dtype == np.uint8:
            return cls(np.array([0.0]), np.array([255.0]))
        rng = np.random.default_rng(0)
        flat = [values.reshape(len(values), -1) for values in sections]
        sample = np.hstack([f[:, rng.integers(f.shape[1], size=CONTRAST_SAMPLE // len(flat))] for f in flat])
        sample = sample[:, np.isfinite(sample).all(0)]
        if not sample.size:
            return cls(np.array([0.0]), np.array([1.0]))
        low, high, median = np.transpose([_spread(band) for band in ([sample] if image.colour else sample)])
        # PET, fluorescence and radar power are mostly dark, with a few very bright pixels.
        middle = np.clip(np.mean((median - low) / (high - low)), 0.01, 0.3)
        return cls(low, high, max(0.5, float(np.log(0.3) / np.log(middle))))

    def picture(self, values: Array) -> Array:
        low, span = (v[:, None, None].astype(np.float32) for v in (self.low, self.high - self.low))
        unit = np.clip((values - low) / span, 0, 1)
        levels = np.nan_to_num(unit**self.gamma * 255 + 0.5, nan=NO_DATA_GREY).astype(np.uint8)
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
    values = section.values()
    return Contrast.fit(section.image, [values]).picture(values)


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


def spread_numbers(count: int, most: int) -> list[int]:
    """Up to ``most`` of the numbers below ``count``, evenly spaced."""
    taken = min(count, most)
    return [(2 * i + 1) * count // (2 * taken) for i in range(taken)]


def variety(labels: Array) -> float:
    """How much a section shows. Roots of areas favour the one that holds a small class."""
    return float(np.sqrt(np.bincount(labels.ravel())[1:]).sum())


def telling_section(result: "Result", max_side: int) -> Section:
    """The slice that shows the classes best, or the middle one where labels are costly to read."""
    count = Section.count(result.image)
    numbers = spread_numbers(count, CANDIDATE_SLICES if isinstance(result.labels, np.ndarray) else 1)
    numbers.sort(key=lambda number: abs(number - count // 2))
    if len(numbers) > 1:
        numbers.sort(key=lambda n: -variety(Section.numbered(result.image, n, 256).sample(result.labels)))
    return Section.numbered(result.image, numbers[0], max_side)


def overlay(result: "Result", max_side: int = 2048) -> Array:
    """The classes over the image, with square pixels and no side longer than ``max_side``."""
    section = telling_section(result, max_side)
    return tint(picture(section), section.sample(result.labels))


def png(pixels: Array) -> bytes:
    """A grey or RGB uint8 picture as the bytes of a PNG file."""
    file = io.BytesIO()
    Pillow.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()
