"""What is handed to a format's writer."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array, Region
from texseg.base.boxes import blocks, streaming_size
from texseg.base.views import View
from texseg.image.classes import ClassTable
from texseg.image.image import Image

SLAB_BYTES = 2**24


@dataclass(frozen=True, eq=False)
class Product:
    """Labels ``label_shape``, or float maps ``(len(names), *label_shape)``, on the grid of ``like``."""

    values: Any
    like: Image
    record: dict[str, Any]
    classes: ClassTable = ()
    names: Sequence[str] = ()

    @property
    def axes(self) -> str:
        return ("C" if self.names else "") + self.like.axes

    @property
    def record_text(self) -> str:
        return json.dumps({"texseg": self.record}, default=str)

    def present(self, order: str) -> str:
        """Those of the axes in ``order`` that the values have."""
        return "".join(axis for axis in order if axis in self.axes)

    def arranged(self, order: str) -> View:
        return View(self.values, self.axes, order)

    def slabs(self, order: str, whole: int = 0) -> Iterator[tuple[Region, Array]]:
        """The values with their axes in ``order``, as consecutive pieces of one C-order array.

        The last ``whole`` axes are never cut.
        """
        values = self.arranged(order)
        least = (1,) * (values.ndim - whole) + values.shape[values.ndim - whole :]
        size = streaming_size(values.shape, SLAB_BYTES // values.dtype.itemsize, least)
        for region in blocks(values.shape, size):
            yield region, np.ascontiguousarray(values[region])
