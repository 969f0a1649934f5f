"""The outline of each connected region, from labels of any size, in bounded memory.

GDAL holds all the outlines of a raster at once, so it is given one small square at a time. The pieces that
reach a square's edge wait on disk until they are joined.
"""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio import features
from rasterio.transform import Affine
from skimage.measure import label as connected_regions

from texseg.arrays import Array
from texseg.base.boxes import blocks
from texseg.io.polygon_pieces import pieces_in

SIDE = 256  # pixels: a square that is a chessboard takes GDAL about 30 MB
_SQUARES_READ = 32  # at a time


def traced(labels: Any, folder: Path, most_corners: int) -> Generator[tuple[Any, int], None, None]:
    """Each region as a Shapely polygon in pixels, with its class. ``folder`` takes a temporary file.

    A region with more than about ``most_corners`` comes as several polygons, with a warning.
    """
    with pieces_in(folder) as pieces:
        above, left = np.zeros(labels.shape[1], np.int64), np.zeros(0, np.int64)
        for top, start, square in _squares(labels):
            regions = connected_regions(square, connectivity=1).astype(np.int32)
            numbers = np.zeros(regions.max() + 1, int)
            numbers[regions] = square
            edges = regions[0], regions[:, 0], regions[-1], regions[:, -1]
            keys = pieces.new_keys(numbers)
            columns = slice(start, start + SIDE)
            pieces.link(above[columns], keys[edges[0]])
            if start:
                pieces.link(left, keys[edges[1]])
            above[columns], left = keys[edges[2]], keys[edges[3]]

            on_edge = set(np.concatenate(edges).tolist())
            shift = Affine.translation(start, top)
            for shape, value in features.shapes(regions, square > 0, transform=shift):
                (outer, *holes), region = shape["coordinates"], int(value)
                if region in on_edge:
                    pieces.add(int(keys[region]), shapely.polygons(outer, _rings(holes)))
                else:
                    yield shapely.polygons(outer, _rings(holes)), int(numbers[region])
        yield from pieces.joined(most_corners)


def _squares(labels: Any) -> Iterator[tuple[int, int, Array]]:
    """The first row and column of each square, and its labels, row by row."""
    for rows, columns in blocks(labels.shape, (SIDE, SIDE * _SQUARES_READ)):
        strip = np.asarray(labels[rows, columns])
        for start in range(0, strip.shape[1], SIDE):
            yield rows.start, columns.start + start, strip[:, start : start + SIDE]


def _rings(holes: list[Any]) -> list[Any] | None:
    return [shapely.linearrings(hole) for hole in holes] or None
