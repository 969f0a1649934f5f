"""Names for the array types that pass between the parts, and small steps on any array."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
Region = tuple[slice, ...]  # one slice an axis, each with a start and a stop and no step


def trim(array: Array, margins: Iterable[int]) -> Array:
    """A view without ``margins`` pixels at both ends of each of the last axes."""
    return array[(..., *(slice(margin, -margin or None) for margin in margins))]


def exact_copy(values: Array) -> Array:
    """As floats that lose nothing, in C order: NumPy is slow on channels that lie side by side in memory."""
    return values.astype(np.result_type(values.dtype, np.float32), order="C")


def median(values: Array) -> Array:
    """Along the last axis, and of an even number the upper. It is far quicker than ``np.median``."""
    middle = values.shape[-1] // 2
    return np.partition(values, middle)[..., middle]


def at_places(maps: Array, places: Array) -> Array:
    """``(maps, *places.shape)``: each map's values at flat indices."""
    return maps.reshape(len(maps), -1).take(places, axis=1)


def kernel_array(array: Array) -> Array:
    """Writable float32 in C order: the one layout that the kernels are compiled for."""
    array = np.ascontiguousarray(array, np.float32)
    return array if array.flags.writeable else array.copy()


def columns_of(table: Array, active: Array) -> Array:
    """``(entries, n)``: the active places of ``(entries, *grid)``. It is a view if all are."""
    flat = table.reshape(len(table), -1)
    return flat if active.all() else flat.compress(active.ravel(), axis=1)
