"""Seeded test images. Each function returns ``(image, truth)``, with the classes numbered from 1."""

from texseg.datasets.fields import binary_noise, phantom
from texseg.datasets.layouts import LAYOUTS, regions
from texseg.datasets.mosaics import mosaic

__all__ = ["LAYOUTS", "binary_noise", "mosaic", "phantom", "regions"]
