"""Segments that may overlap, as one label image."""

import warnings
from collections.abc import Mapping

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegWarning


def smallest_last(sizes: Mapping[int, int]) -> list[int]:
    """The order in which to paint segments of these voxel counts, so that an organ hides no lesion."""
    return sorted(sizes, key=lambda number: -sizes[number])


def warn_of_overlap(labels: Array, sizes: Mapping[int, int], name: str) -> None:
    if covered := sum(sizes.values()) - np.count_nonzero(labels):
        message = f"{name}: its segments overlap in {covered:,} voxels, which go to the smaller segment"
        warnings.warn(message, TexsegWarning, stacklevel=2)
