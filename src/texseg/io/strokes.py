"""Hints as an image editor saves them: strokes of ink on a canvas, with each ink standing for a class."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from texseg.arrays import Array, Shape
from texseg.errors import TexsegError, reading
from texseg.image import Image
from texseg.io.formats import open_image, reader_of
from texseg.io.labels import Labels, read_labels
from texseg.io.pictures import is_jpeg

Inks = tuple[int, ...]  # the colours of classes 1, 2, ..., each as 0xRRGGBB

_BLACK, _WHITE = 0, 0xFFFFFF
_HIGHEST_NUMBER = 63  # a darker grey is hard to see, so was not painted by eye
_LARGEST_PAINTING = 2**26  # pixels; a larger file is read by window, as numbers
_DECODERS_DIFFER = 4  # grey levels, between an editor's reading of a JPEG and ours
_MAIN_SHARE = 0.25  # of a stroke, that its ink covers unblended


class Strokes(Labels):
    """Hints whose numbers stand for ``inks``."""

    def __init__(self, numbers: Array, shape: Shape, path: Path | None, inks: Inks) -> None:
        super().__init__(numbers, shape, path)
        self._numbers, self.inks = numbers, inks

    @property
    def used(self) -> Inks:
        return tuple(self.inks[number - 1] for number in np.unique(self._numbers[self._numbers > 0]))

    def numbered_by(self, inks: Inks) -> "Strokes":
        if unknown := [ink for ink in self.used if ink not in inks]:
            known = ", ".join(map(ink_name, inks))
            raise TexsegError(
                f"{self.path} has a stroke in {ink_name(unknown[0])}, but the classes are {known}"
            )
        table = np.array([0, *(inks.index(ink) + 1 if ink in inks else 0 for ink in self.inks)], np.uint8)
        return Strokes(table[self._numbers], self.shape, self.path, inks)


def read_hints(source: Any, like: Image) -> Labels:
    """As ``read_labels``, but a painted picture gives ``Strokes``."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        with reading(path):
            if (picture := _painting(path, like)) and (found := _strokes(picture, like)):
                return Strokes(found[0], like.label_shape, path, found[1])
    return read_labels(source, like)


def shared_inks(hints: Iterable[Any]) -> Inks:
    """One numbering for all of a study's strokes, where each picture may hold only some of the inks."""
    painted = [strokes for strokes in hints if isinstance(strokes, Strokes)]
    longest = max((strokes.inks for strokes in painted), key=len, default=())
    if all(strokes.inks == longest[: len(strokes.inks)] for strokes in painted):
        return longest
    return tuple(sorted({ink for strokes in painted for ink in strokes.used}))


def in_model_order(hints: Any, inks: Inks, n_classes: int) -> Any:
    """Hints for a model that was fitted on strokes in ``inks``, or on none."""
    if not isinstance(hints, Strokes):
        return hints
    if inks:
        return hints.numbered_by(inks)
    if len(hints.inks) != n_classes:
        raise TexsegError(
            f"{hints.path} does not tell which of the model's {n_classes} classes each colour is: "
            "paint class numbers, or give the strokes to the fit"
        )
    return hints


def ink_name(ink: int) -> str:
    return f"#{ink:06x}"


def _painting(path: Path, like: Image) -> Image | None:
    """The file, if it is a flat picture of bytes, of the image's size and with no position of its own."""
    if like.ndim != 2 or math.prod(like.shape) > _LARGEST_PAINTING:
        return None
    if reader_of(path) not in ("pictures", "tiff"):
        return None
    picture = open_image(path)
    if picture.label_shape != like.shape or picture.dtype != np.uint8 or picture.geometry is not None:
        return None
    if is_jpeg(path):
        raise TexsegError("JPEG blurs the colours of strokes: save them as PNG")
    return picture if picture.colour or picture.n_channels == 1 else None


def _strokes(picture: Image, like: Image) -> tuple[Array, Inks] | None:
    """Each pixel's number and the inks; or ``None`` if the picture holds class numbers already."""
    values, opaque = picture.read()
    grey = (values == values[0]).all(axis=0)
    shown = values[0] if opaque is None else values[0] * opaque
    if grey.all() and shown.max() <= _HIGHEST_NUMBER and (shown.any() or opaque is None):
        return None
    colours = _packed(values)
    inked = _inked(colours, ~_canvas(colours, values, grey, like) if opaque is None else opaque)
    inks = _palette_inks(picture, inked) or tuple(np.unique(colours[inked]).tolist())
    numbers = np.zeros(colours.shape, np.uint8)
    for number, ink in enumerate(inks, 1):
        numbers[inked & (colours == ink)] = number
    return numbers, inks


def _packed(values: Array) -> Array:
    red, green, blue = np.broadcast_to(values[:3], (3, *values.shape[1:]))
    return red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue


def _canvas(colours: Array, values: Array, grey: Array, like: Image) -> Array:
    """What was not painted: black, white, or the image itself, whichever covers most of the picture."""
    for plain in (_BLACK, _WHITE):
        if (canvas := colours == plain).mean() > 0.5:
            own = _unchanged(values, like)  # an image may itself be mostly black or white
            return own if own.sum() > canvas.sum() else canvas
    if (canvas := _unchanged(values, like)).mean() > 0.5:
        return canvas
    return grey if 0.5 < grey.mean() < 1 else colours == _BLACK


def _unchanged(values: Array, like: Image) -> Array:
    if like.planes or like.dtype != np.uint8 or like.n_channels not in (1, len(values)):
        return np.zeros(like.shape, bool)
    return abs(values.astype(np.int16) - like.read()[0]).max(axis=0) <= _DECODERS_DIFFER


def _inked(colours: Array, painted: Array) -> Array:
    """The painted pixels, without the blends along a brush's soft edge."""
    from scipy import ndimage

    strokes, n_strokes = ndimage.label(painted, np.ones((3, 3)))
    stroke = strokes[painted].astype(np.int64)
    pairs, pair, counts = np.unique(stroke << 24 | colours[painted], return_inverse=True, return_counts=True)
    is_ink = counts >= _MAIN_SHARE * np.bincount(stroke)[pairs >> 24]
    solid = ndimage.minimum_filter(colours, 3) == ndimage.maximum_filter(colours, 3)
    is_ink[pair[solid[painted]]] = True  # a small stroke may touch a large one
    found = pairs[is_ink]
    if len(np.unique(found & _WHITE)) > _HIGHEST_NUMBER or len(np.unique(found >> 24)) < n_strokes:
        raise TexsegError(
            "these are not strokes in flat colours: paint with a hard pencil, on a layer of their own"
        )
    inked = painted.copy()
    inked[painted] = is_ink[pair]
    return inked


def _palette_inks(picture: Image, inked: Array) -> Inks:
    """A palette's own order, if it is a labelling tool's: the canvas first, and then the classes."""
    if picture.coding.palette is None:
        return ()
    indexes = np.asarray(picture.stored[...]).reshape(inked.shape)
    highest = int(indexes.max())
    if highest > _HIGHEST_NUMBER or not np.array_equal(indexes > 0, inked):
        return ()
    return tuple(_packed(picture.coding.palette.T)[1 : highest + 1].tolist())
