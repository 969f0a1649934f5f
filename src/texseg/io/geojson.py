"""The classes as GeoJSON polygons, by RFC 7946."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio import transform, warp

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.base.memory import writing_memory
from texseg.image.geometry import MapGrid
from texseg.image.maps import ellipsoid_of
from texseg.io.product import Product
from texseg.io.tracing import traced

BOW = 0.005  # pixels: how far a straight edge in degrees may lie from the pixels' edge
_SHORTEST_EDGE = 1 / 32  # pixels
_BATCH = 20_000  # corners that are placed at a time
_CORNER_BYTES = 1200  # at most, which is while a polygon with many holes is cut at the antimeridian
_FEATURES_BEGIN = '"features": [\n'
_EARTH_RADII = (6.3e6, 6.4e6)  # metres
_OFF_THE_GLOBE = "some labelled pixels have no longitude and latitude: mask them to get polygons"
Placing = Callable[[Array], Array]  # takes points (n, 2) from column and row to x and y


def write(path: Path, product: Product) -> None:
    """One feature for each connected region, in longitude and latitude, or in pixels if there is no map."""
    properties = {
        one.number: json.dumps({"class": one.number, "name": one.name, "fill": one.hex_colour})
        for one in product.classes
    }
    most_corners = max(writing_memory() // _CORNER_BYTES, _BATCH)
    regions = traced(product.arranged("YX"), path.parent, most_corners)
    with closing(regions), path.open("w", encoding="utf-8") as file:
        file.write(f'{{"type": "FeatureCollection", {product.record_text[1:-1]}, {_FEATURES_BEGIN}')
        separator = ""
        for polygons, numbers in _batches(regions):
            # A region that the antimeridian cuts gives a feature for each piece, so that all are polygons.
            pieces, owners = shapely.get_parts(_placed(polygons, product.like.geometry), return_index=True)
            outlines = shapely.to_geojson(shapely.orient_polygons(pieces))  # anticlockwise, holes clockwise
            for outline, owner in zip(outlines, owners, strict=True):
                about = properties[numbers[owner]]
                file.write(f'{separator}{{"type": "Feature", "properties": {about}, "geometry": {outline}}}')
                separator = ",\n"
        file.write("\n]}\n")


def _batches(regions: Iterable[tuple[Any, int]]) -> Iterator[tuple[list[Any], list[int]]]:
    """Polygons and their classes, gathered until they have ``_BATCH`` corners."""
    polygons, numbers, corners = [], [], 0
    for polygon, number in regions:
        polygons.append(polygon)
        numbers.append(number)
        corners += shapely.get_num_coordinates(polygon)
        if corners >= _BATCH:
            yield polygons, numbers
            polygons, numbers, corners = [], [], 0
    if polygons:
        yield polygons, numbers


def _placed(in_pixels: list[Any], grid: Any) -> Array:
    """Shapely polygons in their final coordinates."""
    rings, polygon_of_ring = shapely.get_rings(in_pixels, return_index=True)
    points, ring_of_point = shapely.get_coordinates(rings, return_index=True)
    del rings
    in_degrees = False
    if isinstance(grid, MapGrid) and grid.profile.keys() & {"transform", "gcps", "rpcs"}:
        crs = grid.profile["crs"]
        in_degrees = _is_on_earth(crs)
        place = partial(_on_map, profile=grid.profile, in_degrees=in_degrees)
        if in_degrees:
            points, ring_of_point = _densified(points, ring_of_point, place)
        else:
            points = place(points)
    outlines = shapely.linearrings(points.round(9), indices=ring_of_point)
    polygons = shapely.polygons(outlines, indices=polygon_of_ring)
    if in_degrees:
        jumps = (abs(np.diff(points[:, 0], append=0)) > 180) & (np.diff(ring_of_point, append=-1) == 0)
        for index in np.unique(polygon_of_ring[ring_of_point[jumps | (abs(points[:, 0]) > 180)]]):
            outer, *holes = map(_cut_at_antimeridian, shapely.get_rings(polygons[index]))
            polygons[index] = outer.difference(shapely.union_all(holes)) if holes else outer
    return polygons


def _is_on_earth(crs: Any) -> bool:
    known = crs and (crs.is_projected or crs.is_geographic)
    return bool(known) and _EARTH_RADII[0] < ellipsoid_of(crs)[0] < _EARTH_RADII[1]


def _on_map(points: Array, profile: dict[str, Any], in_degrees: bool) -> Array:
    placing = profile.get("transform") or profile.get("gcps") or profile["rpcs"]
    x, y = transform.xy(placing, points[:, 1], points[:, 0], offset="ul")
    if in_degrees:
        try:
            x, y = warp.transform(profile["crs"], "EPSG:4326", x, y)
        except Exception as error:  # rasterio keeps the classes of GDAL's errors private
            raise TexsegError(f"{_OFF_THE_GLOBE} ({error})") from error
        if not np.isfinite([x, y]).all():
            raise TexsegError(_OFF_THE_GLOBE)
    return np.column_stack([x, y])


def _densified(pixels: Array, ring_of_point: Array, place: Placing) -> tuple[Array, Array]:
    """Longitude and latitude, with each edge halved until it is straight in them to within ``BOW``."""
    degrees = place(pixels)
    doubtful = np.diff(ring_of_point, append=-1) == 0  # of the edge that starts at each point
    while (starts := np.flatnonzero(doubtful)).size:
        middles = (pixels[starts] + pixels[starts + 1]) / 2
        placed = place(middles)
        first, second = _step(degrees[starts], placed), _step(placed, degrees[starts + 1])
        turns_far = abs(first[:, 0]) + abs(second[:, 0]) > 90  # so that a larger step is always a wrap
        length = abs(pixels[starts + 1] - pixels[starts]).sum(axis=1)
        split = (turns_far | _bows(first, second, placed[:, 1], length)) & (length > _SHORTEST_EDGE)
        doubtful[starts[~split]] = False
        after = starts[split] + 1
        pixels = np.insert(pixels, after, middles[split], axis=0)
        degrees = np.insert(degrees, after, placed[split], axis=0)
        ring_of_point = np.insert(ring_of_point, after, ring_of_point[after])
        doubtful = np.insert(doubtful, after, True)
    return degrees, ring_of_point


def _step(start: Array, end: Array) -> Array:
    """In longitude, the short way round, and in latitude."""
    east, north = (end - start).T
    return np.column_stack([(east + 180) % 360 - 180, north])


def _bows(first: Array, second: Array, latitude: Array, length: Array) -> Array:
    """Whether the middle of an edge of ``length`` pixels, given as two steps, lies too far off its chord."""
    to_ground = np.column_stack([np.cos(np.radians(latitude)), np.ones(len(latitude))])
    (x, y), (chord_x, chord_y) = (first * to_ground).T, ((first + second) * to_ground).T
    return abs(x * chord_y - y * chord_x) * length > BOW * (chord_x**2 + chord_y**2)


def _cut_at_antimeridian(ring: Any) -> Any:
    """The area inside a ring, in pieces that each lie between longitudes -180 and 180."""
    points = shapely.get_coordinates(ring)[:-1]
    start = abs(points[:, 1]).argmax()  # from here, a line to the pole crosses no edge
    longitude, latitude = np.concatenate([points[start:], points[: start + 1]]).T
    points = np.column_stack([np.unwrap(longitude, period=360), latitude])
    if abs(points[-1, 0] - points[0, 0]) > 180:  # it goes round a pole
        pole = np.copysign(90, latitude[0])
        points = np.vstack([points, [points[-1, 0], pole], [points[0, 0], pole]])
    area = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
    laps = np.floor((points[:, 0] + 180) / 360).astype(int)
    pieces = []
    for shift in 360 * np.arange(laps.min(), laps.max() + 1):
        shifted = shapely.transform(area, partial(np.add, [-shift, 0]))
        pieces.extend(shapely.get_parts(shifted.intersection(shapely.box(-180, -90, 180, 90))))
    return shapely.union_all([piece for piece in pieces if piece.area > 0], grid_size=1e-9)


def read_record(path: Path) -> Any:
    """From the first line, since the polygons may be far larger than memory."""
    with path.open(encoding="utf-8") as file:
        first = file.readline()
        return json.loads(first + ("]}" if first.endswith(_FEATURES_BEGIN) else file.read()))
