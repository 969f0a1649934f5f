"""Names for the array types that pass between the parts."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
Region = tuple[slice, ...]  # one slice an axis, each with a start and a stop and no step


def trim(array: Array, margins: Iterable[int]) -> Array:
    """A view without ``margins`` pixels at both ends of each of the last axes."""
    return array[(..., *(slice(margin, -margin or None) for margin in margins))]
