"""The classes as polygons."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from rasterio import features, transform, warp

from texseg.arrays import Array
from texseg.io.geometry import MapGrid
from texseg.io.product import Product
from texseg.palette import class_colours


def write(path: Path, product: Product) -> None:
    """One feature for each connected region, in longitude and latitude, or in pixels if there is no map."""
    labels = np.ascontiguousarray(product.arranged("YX")[...])
    polygons = [(shape["coordinates"], int(label)) for shape, label in features.shapes(labels, labels > 0)]
    corners = np.array([corner for rings, _ in polygons for ring in rings for corner in ring]).reshape(-1, 2)
    if isinstance(product.like.geometry, MapGrid):
        corners = _on_map(corners, product.like.geometry.profile)
    colours = ["#" + bytes(colour).hex() for colour in class_colours(product.n_classes)]
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"type": "FeatureCollection", {product.record_text[1:-1]}, "features": [')
        done = 0
        for rings, label in polygons:
            separator = ",\n" if done else "\n"
            placed: list[Any] = []
            for ring in rings:
                placed.append(_wound(corners[done : done + len(ring)], anticlockwise=not placed).tolist())
                done += len(ring)
            feature = {
                "type": "Feature",
                "properties": {"class": label, "fill": colours[label]},
                "geometry": {"type": "Polygon", "coordinates": placed},
            }
            file.write(separator + json.dumps(feature))
        file.write("\n]}\n")


def _on_map(corners: Array, profile: dict[str, Any]) -> Array:
    placing = profile.get("transform") or profile.get("gcps") or profile.get("rpcs")
    if placing is None:
        return corners
    x, y = transform.xy(placing, corners[:, 1], corners[:, 0], offset="ul")
    if profile["crs"] and (profile["crs"].is_projected or profile["crs"].is_geographic):
        x, y = warp.transform(profile["crs"], "EPSG:4326", x, y)
    return np.column_stack([x, y]).round(9)


def _wound(ring: Array, anticlockwise: bool) -> Array:
    """RFC 7946 wants outlines anticlockwise, and holes clockwise."""
    x, y = (ring - ring[0]).T
    return ring if (x[:-1] @ y[1:] > x[1:] @ y[:-1]) == anticlockwise else ring[::-1]


def read_record(path: Path) -> Any:
    return json.loads(path.read_bytes())
