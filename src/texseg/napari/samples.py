"""Images for napari's Open Sample menu. None needs a download."""

from typing import Any

from texseg import datasets

Layers = list[tuple[Any, dict[str, Any]]]


def photos() -> Layers:
    return [(datasets.mosaic((512, 512), 3, "photos")[0], {"name": "photographs"})]


def colour() -> Layers:
    return [(datasets.mosaic((512, 512), 5, colour=True)[0], {"name": "colour mosaic", "rgb": True})]


def volume() -> Layers:
    return [(datasets.mosaic((64, 128, 128), 3)[0], {"name": "volume"})]


def phantom() -> Layers:
    return [(datasets.phantom()[0], {"name": "phantom"})]
