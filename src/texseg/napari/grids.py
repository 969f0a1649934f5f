"""Where a layer's pixels lie, and what a user has painted or drawn on them."""

import itertools
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Layer, Shapes
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageDraw

from texseg import TexsegError

Array = NDArray[Any]
Shape = tuple[int, ...]
PLACEMENT = ("scale", "translate", "rotate", "shear", "units", "axis_labels")


def full_size(layer: Layer) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def grid_shape(layer: Layer) -> Shape:
    return tuple(full_size(layer).shape[: layer.ndim])


def same_grid(layer: Layer, image: Image) -> bool:
    """Whether a layer's pixels lie on the image's, or on those of each of its slices."""
    shape, skipped = grid_shape(layer), image.ndim - layer.ndim
    if skipped < 0 or shape != grid_shape(image)[skipped:]:
        return False
    corners = np.array(list(itertools.product(*((0, n - 1) for n in shape))))
    return bool(np.allclose(_in_pixels(corners, layer, image), corners, atol=0.1))


def placement(layer: Layer, corner: Shape = ()) -> dict[str, Any]:
    """Keywords that put a new layer where this one is, with its first pixel on the pixel ``corner``."""
    keywords = {name: getattr(layer, name) for name in PLACEMENT} | {"affine": layer.affine.affine_matrix}
    if any(corner):
        keywords["translate"] = layer.affine.inverse(layer.data_to_world(corner))
    return keywords


def pixel_in_view(layer: Image, dims: Any) -> Array:
    """The layer's pixel at the middle of the canvas."""
    pixel = np.array(layer.world_to_data(dims.point))
    skipped = dims.ndim - layer.ndim
    shown = [axis - skipped for axis in dims.displayed if axis >= skipped]
    pixel[shown] = (layer.corner_pixels.mean(0) * layer.downsample_factors[layer.data_level])[shown]
    return pixel


def drawn_on(layer: Labels | Shapes | None, image: Image) -> Array | None:
    """A copy of what a user painted or drew, on the image's grid; ``None`` if there is nothing yet."""
    if layer is None:
        return None
    if isinstance(layer, Shapes) and layer.ndim <= image.ndim:
        drawn = _filled(layer, image)
        if layer.nshapes and not drawn.any():
            raise TexsegError(f"the shapes in {layer.name!r} lie outside {image.name!r}")
    elif isinstance(layer, Labels) and same_grid(layer, image):
        drawn = np.array(full_size(layer))
    else:
        raise TexsegError(
            f"{layer.name!r} does not lie on the pixels of {image.name!r}: press New for one that does"
        )
    return np.broadcast_to(drawn, grid_shape(image)) if drawn.any() else None


def _in_pixels(points: Array, layer: Layer, image: Image) -> Array:
    """A layer's points in the image's pixel coordinates, along the axes that the two share."""
    return np.array([image.world_to_data(layer.data_to_world(point))[-layer.ndim :] for point in points])


def _filled(layer: Shapes, image: Image) -> Array:
    """The inside of every shape. ``Shapes.to_labels`` would ignore the image's scale and offset."""
    filled = np.zeros(grid_shape(image)[-layer.ndim :], bool)
    for corners, kind in zip(layer.data, layer.shape_type, strict=True):
        points = _in_pixels(corners, layer, image)
        if kind == "ellipse":  # stored as the corners of its box
            turn = np.linspace(0, 2 * np.pi, 360)[:, None]
            first, second = (points[1] - points[0]) / 2, (points[3] - points[0]) / 2
            points = points.mean(0) + np.cos(turn) * first + np.sin(turn) * second
        rows, columns = sorted(np.argsort(np.ptp(points, axis=0))[-2:])
        where: list[Any] = [
            slice(at, at + 1) if at >= 0 else slice(0) for at in points[0].round().astype(int)
        ]
        where[rows] = where[columns] = slice(None)
        plane = np.moveaxis(filled[*where], (rows, columns), (-2, -1))
        canvas = Pillow.new("1", (plane.shape[-1], plane.shape[-2]))
        ImageDraw.Draw(canvas).polygon(points[:, [columns, rows]].round().ravel().tolist(), fill=1)
        plane |= np.asarray(canvas)
    return filled
