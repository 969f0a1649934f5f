"""The pixels that a method is fitted to."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array
from texseg.base.cached import cached_property
from texseg.base.threads import parallel_map
from texseg.features.base import Extractor
from texseg.numerics.kmeans import Anchors
from texseg.numerics.neighbours import coverage, window_radii, window_total
from texseg.study.pixels import sample_pixels
from texseg.study.study import Study
from texseg.study.window import Window

_TABLE_VALUES = 1 << 20
_POINTS = (1 << 14, 1 << 16)  # the least and the most, whatever the vectors' length


@dataclass(frozen=True)
class Sample:
    """Valid pixels in a study's windows."""

    windows: list[Window]
    extractor: Extractor
    points: list[Array]  # for each window, coordinates (ndim, n)

    @classmethod
    def of(
        cls,
        study: Study,
        extractor: Extractor,
        pixels: int = 1 << 21,
        bytes_per_pixel: int = 64,
        count: int | None = None,
    ) -> "Sample":
        """``count`` pixels drawn evenly from windows that add up to ``pixels``, and some from each stroke.

        ``bytes_per_pixel`` is what the method holds for each pixel of the windows, beyond the features.
        """
        windows = study.windows(pixels, 256 if study.ndim == 2 else 64, extractor.alignment, bytes_per_pixel)
        count = count or int(np.clip(_TABLE_VALUES // len(extractor.names), *_POINTS))
        points = sample_pixels(windows, count, np.random.default_rng(study.seed), study.hint_labels)
        return cls(windows, extractor, points)

    def at_points(self, arrays: Iterable[Array]) -> Array:
        """The sampled pixels' values, from an array ``(..., *shape)`` for each window."""
        parts = [array[..., *points] for array, points in zip(arrays, self.points, strict=True)]
        return np.concatenate(parts, axis=-1)

    def table(self, width: float = 1) -> Array:
        """The feature vectors ``(entries, n)``, averaged over windows ``width`` finest pixels across."""
        parts = parallel_map(lambda i: self._vectors(i, width), range(len(self.windows)))
        return np.concatenate(parts, axis=1)

    def _vectors(self, index: int, width: float) -> Array:
        window, points = self.windows[index], self.points[index]
        block, radii, valid = window.features(self.extractor), window_radii(width, window.steps), window.valid
        grid = block.maps.shape[1:]
        places = np.ravel_multi_index(tuple(points), grid)
        shifts = np.ravel_multi_index(tuple(block.entries[:, 1:].T), grid)
        if any(radii):
            if valid is not None:  # maps with shifted entries reach a little past the window
                margins = [((m - n) // 2, (m - n + 1) // 2) for m, n in zip(grid, block.shape, strict=True)]
                valid = np.pad(valid, margins, "edge")
            counted = coverage(grid, radii, valid)
        table = np.empty((len(block.entries), len(places)), np.float32)

        def gather(source: int) -> None:
            rows = np.flatnonzero(block.entries[:, 0] == source)
            wanted = shifts[rows, None] + places
            if any(radii):
                table[rows] = window_total(block.maps[source], radii, valid).take(wanted) / counted.take(
                    wanted
                )
            else:
                table[rows] = block.maps[source].take(wanted)

        parallel_map(gather, range(len(block.maps)))
        return table

    @cached_property
    def hints(self) -> Array:
        """Each sampled pixel's stroke, or 0."""
        return self.at_points(
            np.zeros(w.shape, np.uint8) if w.hints is None else w.hints for w in self.windows
        )

    def strokes(self, table: Array) -> tuple[Array, Anchors | None]:
        """The labels that the user painted, and their mean vectors as anchors for the first centres."""
        labels = np.unique(self.hints[self.hints > 0]).astype(int)
        means = np.array([table[:, self.hints == label].mean(axis=1) for label in labels])
        return labels, Anchors(np.arange(len(labels)), means) if len(labels) else None

    @property
    def brightness(self) -> Array:
        return self.at_points(w.scaled(w.region)[0] for w in self.windows).mean(axis=0)


def class_means(table: Array, labels: Array, fallback: Array) -> Array:
    """The mean vector of each label, or its row of ``fallback`` if it has no vector. -1 is no label."""
    members = labels == np.arange(len(fallback))[:, None]
    counts = members.sum(axis=1, keepdims=True)
    origin = table[:, 0]  # summing differences keeps float32 accurate
    sums = members.astype(np.float32) @ (table.T - origin)
    return np.where(counts > 0, origin + sums / np.maximum(counts, 1), fallback).astype(np.float32)
