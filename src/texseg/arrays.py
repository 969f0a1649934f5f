"""Names for the array types that pass between the parts."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
Region = tuple[slice, ...]  # one slice an axis, each with a start and a stop and no step
