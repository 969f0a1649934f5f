"""An image's real values as screen brightness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image as Pillow

from texseg.arrays import Array
from texseg.image.image import Image
from texseg.measure.section import Section

NO_DATA_GREY = 24
CONTRAST_SAMPLE = 50_000


@dataclass(frozen=True)
class Contrast:
    """Turns real values into screen brightness. One is shared by all the sections of an image."""

    low: Array  # one for each shown band, or one for all
    high: Array
    gamma: Array

    @classmethod
    def fit(cls, image: Image, sections: Sequence[Array]) -> "Contrast":
        """Choose the range from some sections' ``values``. Ordinary colour pictures stay as they are."""
        if image.colour and image.dtype == np.uint8:
            return cls(np.zeros(1), np.full(1, 255), np.ones(1))
        rng, count = np.random.default_rng(0), min(CONTRAST_SAMPLE // len(sections), sections[0][0].size)
        flat = [values.reshape(len(values), -1) for values in sections]
        sample = np.hstack([f[:, rng.choice(f.shape[1], count, replace=False, shuffle=False)] for f in flat])
        sample = sample[:, np.isfinite(sample).all(0)]
        if not sample.size:
            return cls(np.zeros(1), np.ones(1), np.ones(1))
        low, high, median = np.transpose(
            [_display_range(band) for band in ([sample] if image.colour else sample)]
        )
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


def _display_range(values: Array) -> tuple[float, float, float]:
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
