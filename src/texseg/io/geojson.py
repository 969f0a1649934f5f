"""The classes as polygons."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rasterio import features, transform, warp

from texseg.arrays import Array
from texseg.image.geometry import MapGrid
from texseg.io.product import Product

_FEATURE = '{"type": "Feature", "properties": %s, "geometry": {"type": "Polygon", "coordinates": [%s]}}'


def write(path: Path, product: Product) -> None:
    """One feature for each connected region, in longitude and latitude, or in pixels if there is no map."""
    labels = np.ascontiguousarray(product.arranged("YX")[...])
    polygons, rings = [], []
    for shape, label in features.shapes(labels, labels > 0):
        polygons.append((int(label), len(shape["coordinates"])))
        rings += [np.array(ring, np.int32) for ring in shape["coordinates"]]
    outlines = _ring_texts(rings, [at == 0 for _, count in polygons for at in range(count)], product)
    properties = {
        one.number: json.dumps({"class": one.number, "name": one.name, "fill": one.hex_colour})
        for one in product.classes
    }
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"type": "FeatureCollection", {product.record_text[1:-1]}, "features": [')
        for at, (label, count) in enumerate(polygons):
            coordinates = ", ".join(itertools.islice(outlines, count))
            file.write((",\n" if at else "\n") + _FEATURE % (properties[label], coordinates))
        file.write("\n]}\n")


def _ring_texts(rings: list[Array], outer: list[bool], product: Product) -> Iterator[str]:
    """Neighbours share their corners, so each corner is placed and spelt once."""
    width = product.arranged("YX").shape[1] + 1
    numbers, order = np.unique(np.concatenate(rings) @ [1, width], return_inverse=True)
    corners = np.column_stack([numbers % width, numbers // width])
    if isinstance(product.like.geometry, MapGrid):
        corners = _on_map(corners, product.like.geometry.profile)
    texts = np.array([f"[{x:.12g}, {y:.12g}]" for x, y in corners.tolist()], object)
    ends = np.cumsum([len(ring) for ring in rings])[:-1]
    for ring, is_outer in zip(np.split(order, ends), outer, strict=True):
        # RFC 7946 wants outlines anticlockwise, and holes clockwise.
        x, y = (corners[ring] - corners[ring[0]]).T
        step = 1 if (x[:-1] @ y[1:] > x[1:] @ y[:-1]) == is_outer else -1
        yield f"[{', '.join(texts[ring[::step]].tolist())}]"


def _on_map(corners: Array, profile: dict[str, Any]) -> Array:
    placing = profile.get("transform") or profile.get("gcps") or profile.get("rpcs")
    if placing is None:
        return corners
    x, y = transform.xy(placing, corners[:, 1], corners[:, 0], offset="ul")
    if profile["crs"] and (profile["crs"].is_projected or profile["crs"].is_geographic):
        x, y = warp.transform(profile["crs"], "EPSG:4326", x, y)
    return np.column_stack([x, y])


def read_record(path: Path) -> Any:
    return json.loads(path.read_bytes())
