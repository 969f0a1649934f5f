"""A microscope's file, which its library reads a whole plane at a time."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from texseg.arrays import Array, Region
from texseg.base import limits
from texseg.base.boxes import region_shape
from texseg.base.views import LazyArray
from texseg.io.stores import buffered

# Yields the plane at each place, which is an index for each of the outer axes. It must pickle.
Loader = Callable[[list[dict[str, int]]], Iterable[Array]]


def open_planes(load: Loader, outer: Mapping[str, int], plane: Mapping[str, int], dtype: Any) -> LazyArray:
    """An array with the ``outer`` axes and then those of a ``plane``, each given with its length."""
    limits.check_size((*outer.values(), *plane.values()))
    return buffered(
        _Planes(load, outer, plane, dtype), (*[1] * len(outer), *plane.values()), least_bytes=2**25
    )


class _Planes(LazyArray):
    def __init__(self, load: Loader, outer: Mapping[str, int], plane: Mapping[str, int], dtype: Any) -> None:
        self._load, self._outer = load, tuple(outer)
        self.shape, self.dtype = (*outer.values(), *plane.values()), np.dtype(dtype)

    def read(self, region: Region) -> Array:
        n_outer = len(self._outer)
        values = np.empty(region_shape(region), self.dtype)
        indexes = list(np.ndindex(values.shape[:n_outer]))
        corner = [part.start for part in region[:n_outer]]
        places = [dict(zip(self._outer, np.add(corner, at).tolist(), strict=True)) for at in indexes]
        for at, plane in zip(indexes, self._load(places), strict=True):
            values[at] = plane.reshape(self.shape[n_outer:])[region[n_outer:]]
        return values
