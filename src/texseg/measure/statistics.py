"""The size and intensity of each class."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image as Pillow

from texseg.arrays import Array
from texseg.base.boxes import blocks, streaming_size
from texseg.image.classes import ClassTable, class_table
from texseg.image.geometry import pixel_measure
from texseg.image.image import Image


def class_statistics(
    image: Image, labels: Any, classes: ClassTable | int, intensities: bool = True
) -> list[dict[str, Any]]:
    """A row for each class, and for each time point if there are several.

    Each has ``class``, ``name``, ``pixels``, ``share`` of the labelled pixels, ``area`` or ``volume`` and its
    ``unit`` where the spacing is known, and the ``mean`` and ``std`` of each channel in the image's real
    values. Without ``intensities`` those two are left out, and only the labels are read.
    """
    table = classes if isinstance(classes, tuple) else class_table(classes)
    timed = "T" in image.axes
    endings = column_endings(image.channel_names) if intensities else []
    rows = []
    for time in range(image.label_shape[0] if timed else 1):
        pieces = _pieces(image, labels, time, intensities)
        count, size, mean, squares = _moments(pieces, len(table) + 1, len(endings))
        for label, entry in enumerate(table, 1):
            row: dict[str, Any] = {"time": time} if timed else {}
            row |= {"class": label, "name": entry.name, "pixels": int(count[label])}
            row["share"] = float(count[label] / max(count[1:].sum(), 1))
            row |= size_columns(image, float(size[label]))
            for channel, name in enumerate(endings):
                found = count[label] > 0
                row[f"mean{name}"] = float(mean[channel, label]) if found else None
                row[f"std{name}"] = float(np.sqrt(squares[channel, label] / count[label])) if found else None
            rows.append(row)
    return rows


def label_counts(labels: Array) -> Array:
    """How many pixels have each label from 0 to 255. NumPy's count would first widen them to 64 bits."""
    return np.array(Pillow.fromarray(labels.astype(np.uint8, copy=False).reshape(1, -1)).histogram())


def has_every_class(labels: Any, n_classes: int) -> bool:
    counts = sum(
        label_counts(labels[region]) for region in blocks(labels.shape, streaming_size(labels.shape))
    )
    return bool(np.asarray(counts)[1 : n_classes + 1].all())


def size_columns(image: Image, size: Any) -> dict[str, Any]:
    """An area or volume with its unit, where the spacing is known."""
    if pixel_measure(image) is None:
        return {}
    name, power = ("volume", 3) if "Z" in image.axes else ("area", 2)
    return {name: size, "unit": f"{image.unit}^{power}" if image.unit else ""}


def column_endings(names: Sequence[str]) -> list[str]:
    if len(names) == 1:
        return [""]
    return [f" {name}" + (f" ({at})" if names.count(name) > 1 else "") for at, name in enumerate(names)]


def _pieces(image: Image, labels: Any, time: int, intensities: bool) -> Iterator[tuple[Array, Array, Array]]:
    """Flat labels, values and pixel sizes, a block at a time. Where all have one size, it is given once."""
    known = pixel_measure(image)
    measure = np.asarray(0.0 if known is None else known)
    computed = getattr(labels, "chunksize", None)  # by whole chunks, so that Dask labels each once
    chunks = computed[-image.ndim :] if computed else image.chunks
    size = streaming_size(image.shape, 2**20 // image.n_channels, chunks)
    timed = "T" in image.axes
    for rest in np.ndindex(image.planes[timed:]):
        plane = (time, *rest) if timed else rest
        for region in blocks(image.shape, size):
            values, valid = image.read(region, plane) if intensities else (np.empty(0), None)
            classes = np.asarray(labels[(*plane, *region)], np.intp if intensities else None)
            if valid is not None:
                classes, values = np.where(valid, classes, 0), np.where(valid, values, 0)
            sizes = np.broadcast_to(measure, image.shape)[region].ravel() if measure.ndim else measure
            yield classes.ravel(), values.reshape(-1, classes.size), sizes


def _moments(pieces: Iterable[tuple[Array, Array, Array]], bins: int, n_channels: int) -> tuple[Array, ...]:
    """Count, size, mean and summed squared deviation, merged so that a large offset costs no precision."""
    count, size = np.zeros(bins), np.zeros(bins)
    mean, squares = np.zeros((2, n_channels, bins))
    for classes, values, measure in pieces:
        added = label_counts(classes)[:bins]
        size += np.bincount(classes, measure, bins) if measure.ndim else added * measure
        weight = added / np.maximum(count + added, 1)
        for channel, band in enumerate(values):
            local = np.bincount(classes, band, bins) / np.maximum(added, 1)
            shift = local - mean[channel]
            squares[channel] += np.bincount(classes, (band - local[classes]) ** 2, bins)
            squares[channel] += shift**2 * count * weight
            mean[channel] += shift * weight
        count += added
    return count, size, mean, squares
