"""One plane of an image with its mask and hints, read by region."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from texseg.arrays import Array, Region, Shape

if TYPE_CHECKING:
    from texseg.image import Image


@dataclass(frozen=True, eq=False)
class Source:
    image: "Image"
    plane: Shape = ()
    mask: Any = None  # sliceable, of the image's shape or label shape
    hints: Any = None

    @property
    def shape(self) -> Shape:
        return self.image.shape

    def crop(self, array: Any, region: Region) -> Array:
        """Part of an array that has the image's label shape, or one plane's shape if all planes share it."""
        plane = self.plane if len(array.shape) > len(region) else ()
        return np.asarray(array[(*plane, *region)])

    def read(self, region: Region) -> tuple[Array, Array | None]:
        """Real values ``(channels, *region)``, and which pixels count (``None`` if all do)."""
        values, valid = self.image.read(region, self.plane)
        if self.mask is not None:
            inside = self.crop(self.mask, region) != 0
            valid = inside if valid is None else valid & inside
        return values, None if valid is None or valid.all() else np.ascontiguousarray(valid)
