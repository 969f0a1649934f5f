"""Opening a file as texseg reads it, so that its layers keep their tags, position and missing pixels."""

import math
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from napari.layers import Image

import texseg
from texseg.io.series import series_offered
from texseg.napari.grids import Array, check_fits

ORIGIN = "texseg origin"  # in a layer's metadata
_COLOURS = ("green", "magenta", "cyan", "yellow", "red", "blue")
LayerData = tuple[Array, dict[str, Any], str]


@dataclass(frozen=True)
class Origin:
    """The file that a layer shows, and which of its channels; ``None`` for all three of a colour image."""

    image: texseg.Image
    channel: int | None
    data: Callable[[], Array | None]  # what the layer was given


def reader_of(path: str | list[str]) -> Callable[[str | list[str]], list[LayerData]]:
    return read_layers


def read_layers(path: str | list[str]) -> list[LayerData]:
    """A layer for each channel, on the file's own axes. Several files are the slices of one volume."""
    paths = [Path(path)] if isinstance(path, str) else list(map(Path, path))
    image, name = _open(paths), texseg.io.stem(paths[0])
    check_fits(name, image.label_shape)
    values, valid = _pixels(image)
    options: dict[str, Any] = {
        "axis_labels": tuple(image.axes),
        "scale": [image.voxel.get(axis, 1.0) for axis in image.axes],
        "units": [(axis in image.voxel and image.unit) or "pixel" for axis in image.axes],
    }

    def layer(data: Array, channel: int | None, **style: Any) -> LayerData:
        data.flags.writeable = False  # as it is the file that gets segmented
        origin = Origin(image, channel, weakref.ref(data))
        return data, {"name": name, "metadata": {ORIGIN: origin}, "rgb": False, **options, **style}, "image"

    if image.colour:
        return [layer(np.moveaxis(values, 0, -1), None, rgb=True)]
    layers = []
    for channel, channel_name in enumerate(image.channel_names):
        style: dict[str, Any] = {"contrast_limits": _limits(values[channel][valid])}
        if image.n_channels > 1:
            colour = _COLOURS[channel % len(_COLOURS)] if image.n_channels <= len(_COLOURS) else "gray"
            style |= {"name": f"{name} {channel_name}", "colormap": colour}
            style["blending"] = "translucent" if colour == "gray" else "additive"
        layers.append(layer(values[channel], channel, **style))
    return layers


def _open(paths: list[Path]) -> texseg.Image:
    stack = len(paths) > 1 or paths[0].is_dir()
    read = partial(texseg.read, paths if stack else paths[0], stack=stack)
    try:
        return read()
    except texseg.TexsegError as error:
        if (series := _ask_for_series(series_offered(error), paths[0].name)) is None:
            raise
    return read(series=series)


def _ask_for_series(choices: Sequence[str], name: str) -> int | None:
    """``None`` if the user cancels, or if napari has no window on show, as in a script."""
    if not choices or napari.current_viewer() is None:
        return None
    from qtpy.QtWidgets import QApplication, QInputDialog  # late, as a script can read with no Qt

    if not (shown := [window for window in QApplication.topLevelWidgets() if window.isVisible()]):
        return None
    parent = QApplication.activeWindow() or shown[0]
    choice, accepted = QInputDialog.getItem(parent, name, "Which series?", choices, 0, False)
    return choices.index(choice) if accepted else None


def file_behind(layers: Sequence[Image]) -> texseg.Image | None:
    """The image of which these layers are channels, unless one is from elsewhere or has new pixels."""
    origins: list[Any] = [layer.metadata.get(ORIGIN) for layer in layers]
    for layer, origin in zip(layers, origins, strict=True):
        if origin is None or origin.data() is not layer.data or origin.image is not origins[0].image:
            return None
    image, channels = origins[0].image, {origin.channel for origin in origins}
    return image if image.colour else image.select(channels=sorted(channels))


def _pixels(image: texseg.Image) -> tuple[Array, Array]:
    values = np.empty((image.n_channels, *image.label_shape), image.dtype)
    valid = np.ones(image.label_shape, bool)
    for plane in np.ndindex(image.planes):
        values[:, *plane], has_data = image.read(None, plane)
        if has_data is not None:
            valid[plane] = has_data
    return values, valid


def _limits(values: Array) -> tuple[float, float]:
    """Of the pixels that have data, since a nodata of -9999 would leave the rest white."""
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    return low, high if high > low else low + max(1, math.ulp(low))
