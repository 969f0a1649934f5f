"""The size on the ground of a map's pixels."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from texseg.image.geometry import MapGrid
from texseg.image.image import Image


def on_map(image: Image, grid: MapGrid) -> Image:
    """With its pixel size in metres: on the map's plane, or on the ellipsoid for a grid in degrees."""
    if "transform" not in grid.profile:
        return replace(image, geometry=grid)
    crs, transform = grid.profile["crs"], grid.profile["transform"]
    east = north = crs.units_factor[1] if crs else 1.0  # to metres, or to radians
    if crs and crs.is_geographic:
        height, width = image.sizes["Y"], image.sizes["X"]
        radius, flattening = ellipsoid_of(crs)
        eccentricity_squared = flattening * (2 - flattening)
        latitude = (transform.d * width / 2 + transform.e * (np.arange(height) + 0.5) + transform.f) * north
        curvature = 1 - eccentricity_squared * np.sin(latitude) ** 2
        easts = east * radius * abs(np.cos(latitude)) / curvature**0.5
        norths = north * radius * (1 - eccentricity_squared) / curvature**1.5
        grid = replace(grid, row_areas=easts * norths * abs(transform.determinant))
        east, north = easts[height // 2], norths[height // 2]
    voxel = {
        "X": math.hypot(transform.a * east, transform.d * north),
        "Y": math.hypot(transform.b * east, transform.e * north),
    }
    return replace(image, geometry=grid, voxel=voxel, unit="m" if crs else None)


def ellipsoid_of(crs: Any) -> tuple[float, float]:
    """The equatorial radius in metres, and the flattening, of a geographic or projected CRS."""
    stated = re.findall(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([^,]+),([^,\]]+)', crs.to_wkt())
    radius, inverse_flattening = map(float, stated[0])
    return radius, inverse_flattening and 1 / inverse_flattening
