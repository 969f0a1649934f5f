"""From napari's layers to texseg's inputs, and from its results back to layers."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Layer, Shapes
from napari.utils import DirectLabelColormap

import texseg
from texseg import TexsegError
from texseg.arrays import Array, Shape
from texseg.coding import Coding
from texseg.limits import MAX_CLASSES
from texseg.palette import class_colours

PLACEMENT = ("scale", "translate", "rotate", "shear", "affine", "units", "axis_labels")
PLANE_AXES = "ABDEFGT"  # letters that texseg takes for neither space nor channels


def class_colormap() -> DirectLabelColormap:
    colours = dict(enumerate(class_colours(MAX_CLASSES) / 255))
    return DirectLabelColormap(color_dict=colours | {0: "transparent", None: "transparent"})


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


def _in_pixels(points: Array, layer: Layer, image: Image) -> Array:
    """A layer's points in the image's pixel coordinates, along the axes that the two share."""
    return np.array([image.world_to_data(layer.data_to_world(point))[-layer.ndim :] for point in points])


def drawn_on(layer: Labels | Shapes | None, image: Image) -> Array | None:
    """A copy of what a user painted or drew, on the image's grid; ``None`` if there is nothing yet."""
    if layer is None:
        return None
    if isinstance(layer, Shapes) and layer.ndim <= image.ndim:
        if not layer.nshapes:
            return None
        moved = Shapes(
            [_in_pixels(points, layer, image) for points in layer.data], shape_type=layer.shape_type
        )
        drawn = moved.to_labels(grid_shape(image)[-layer.ndim :]) > 0
        if not drawn.any():
            raise TexsegError(f"the shapes in {layer.name!r} lie outside {image.name!r}")
    elif isinstance(layer, Labels) and same_grid(layer, image):
        drawn = np.array(full_size(layer))
    else:
        raise TexsegError(
            f"{layer.name!r} does not lie on the pixels of {image.name!r}: press New for one that does"
        )
    return np.broadcast_to(drawn, grid_shape(image)) if drawn.any() else None


def placement(layer: Image, last: int | None = None) -> dict[str, Any]:
    """Keywords that put a new layer where this one is; with ``last``, along only that many axes."""
    if last is None or last == layer.ndim:
        return {name: getattr(layer, name) for name in PLACEMENT} | {"affine": layer.affine.affine_matrix}
    return {name: getattr(layer, name)[-last:] for name in ("scale", "translate", "units")}


@dataclass(frozen=True)
class Subject:
    """An image layer as it was when a run began. Only ``layer`` must stay on the window's thread."""

    layer: Image
    image: texseg.Image
    shape: Shape
    levels: list[Shape]  # the step along each axis at each level of a multiscale layer

    @classmethod
    def of(cls, layer: Image, others: Sequence[Image] = (), slices: bool = False) -> "Subject":
        """``others`` are further channels. Axes before the last three are labelled one by one, as time is."""
        data, shape = full_size(layer), grid_shape(layer)
        axes = (PLANE_AXES + "ZYX")[-layer.ndim :]
        if layer.rgb:
            coding = Coding(alpha=3 if data.shape[-1] == 4 else None)
            image = texseg.Image.of(data, axes + "S", colour=True, coding=coding)
        elif others:
            image = texseg.Image.of(np.stack([full_size(each) for each in (layer, *others)]), "C" + axes)
        else:
            image = texseg.Image.of(data, axes)
        steps = dict(zip(axes, np.abs(layer.scale), strict=True))
        spacing = [steps[axis] for axis in image.axes[-image.ndim :]]
        # A scale of 1 is what napari gives a layer whose pixel size is unknown.
        image = texseg.as_image(image, slices=slices, spacing=None if set(spacing) == {1} else spacing)
        levels = [tuple(np.rint(factors).astype(int)) for factors in layer.downsample_factors]
        return cls(layer, image, shape, levels)

    def taken(self, drawn: Array | None) -> Array | None:
        """An array of the layer's shape in the image's, which leaves out axes of length 1."""
        return None if drawn is None else drawn.reshape(self.image.label_shape)

    def shown(self, array: Any) -> list[Array]:
        """A result as the levels of a layer. Coarse levels pick pixels and never blend them."""
        array = np.asarray(array).reshape(self.shape)
        return [array[*(slice(None, None, step) for step in steps)] for steps in self.levels]
