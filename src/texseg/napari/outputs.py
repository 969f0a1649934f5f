"""The layers that the widget adds to the viewer."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from napari import Viewer
from napari.layers import Image, Labels, Layer, Shapes

from texseg.arrays import Array
from texseg.napari.layers import class_colormap, grid_shape, placement
from texseg.report.pictures import OPACITY

MARK = "texseg"  # in the metadata of layers that hold results, which are not offered as inputs


@dataclass
class Outputs:
    """Each image has one layer of each kind, which later runs update unless the user has painted in it."""

    viewer: Viewer
    _made: WeakKeyDictionary[Layer, dict[str, Layer]] = field(default_factory=WeakKeyDictionary)

    def labels(self, image: Image, levels: list[Array]) -> None:
        def keep(_event: object) -> None:
            self._made.get(image, {}).pop("classes", None)

        layer = self._update(image, "classes", levels)
        if layer is None:
            layer = self._add(Labels, image, "classes", levels, colormap=class_colormap(), opacity=OPACITY)
            layer.events.paint.connect(keep)

    def map(self, image: Image, kind: str, levels: list[Array], limits: tuple[float, float]) -> None:
        layer = self._update(image, kind, levels) or self._add(
            Image, image, kind, levels, colormap="viridis", rgb=False
        )
        layer.contrast_limits_range = layer.contrast_limits = limits

    def has(self, image: Image, kind: str) -> bool:
        return self._made.get(image, {}).get(kind) in self.viewer.layers

    def discard(self, image: Image, kind: str) -> None:
        if self.has(image, kind):
            self.viewer.layers.remove(self._made[image].pop(kind))

    def hints(self, image: Image) -> Labels:
        """An empty layer on the image's grid, with the brush in hand."""
        data = np.zeros(grid_shape(image), np.uint8)
        layer = self.viewer.add_labels(
            data, name="hints", colormap=class_colormap(), opacity=1, **placement(image)
        )
        layer.mode, layer.brush_size = "paint", max(1, max(data.shape[-2:]) // 80)
        return layer

    def outline(self, image: Image, name: str, tool: str) -> Shapes:
        """A flat layer to draw in, so that in a volume its shapes hold for every slice."""
        style = {
            "edge_color": "white",
            "face_color": "#ffffff30",
            "edge_width": max(grid_shape(image)[-2:]) / 300,
        }
        layer = self.viewer.add_shapes(name=name, ndim=2, **style, **placement(image, last=2))
        layer.mode = tool
        return layer

    def _update(self, image: Image, kind: str, levels: list[Array]) -> Any:
        if not self.has(image, kind):
            return None
        layer = self._made[image][kind]
        if layer.multiscale != (len(levels) > 1) or layer.ndim != levels[0].ndim:
            self.discard(image, kind)
            return None
        layer.data = levels if layer.multiscale else levels[0]
        for name, value in placement(image).items():
            if not np.array_equal(placement(layer)[name], value):
                setattr(layer, name, value)
        return layer

    def _add(
        self, kind_of_layer: type[Layer], image: Image, kind: str, levels: list[Array], **style: Any
    ) -> Any:
        multiscale = len(levels) > 1
        options = {"name": f"{image.name} {kind}", "metadata": {MARK: kind}, **style, **placement(image)}
        layer = kind_of_layer(levels if multiscale else levels[0], multiscale=multiscale, **options)
        self._made.setdefault(image, {})[kind] = self.viewer.add_layer(layer)
        return layer
