"""Opening a file or an array as an ``Image``."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from texseg.base import limits
from texseg.base.errors import reading
from texseg.image.image import ChannelAxis, Image, bare_image
from texseg.io.formats import format_of
from texseg.io.series import choose_series


def read(
    path: str | os.PathLike[str],
    *,
    channels: Sequence[int | str] | None = None,
    series: int | str | None = None,
    time: int | None = None,
    slices: bool = False,
    channel_axis: ChannelAxis = "auto",
    spacing: float | Sequence[float] | None = None,
) -> Image:
    """Open an image file, a DICOM folder or a Zarr store, with its axes, spacing, nodata and position.

    The format is known by the file's content. Large formats are read later, a window at a time.

    Parameters
    ----------
    path : str or path-like
        The file or folder.
    channels : sequence of int or str, optional
        Those to use, by name or by number from 0. All but alpha by default.
    series : int or str, optional
        Which image, where the file or folder holds several: its number from 0, name or DICOM UID.
    time : int, optional
        One time point, from 0. By default each is labelled, under one model.
    slices : bool
        Label a volume slice by slice, under one model.
    channel_axis : int, None or "auto"
        The channels' axis, or ``None`` for none, where the file does not say (.npy, plain Zarr or TIFF).
    spacing : float or sequence of float, optional
        The step along each spatial axis, in the order of the labels' axes, in place of the file's.

    Returns
    -------
    Image
        On the file's own grid. Nothing is resampled.

    Raises
    ------
    TexsegError
        If the file is missing, damaged or past a limit, or needs an extra. The message names the cause.

    Examples
    --------
    >>> import tempfile, tifffile, numpy as np, texseg
    >>> about = {"axes": "CYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tifffile.imwrite(f"{folder}/cells.ome.tif", np.ones((2, 48, 64), "uint8"), metadata=about)
    ...     image = texseg.read(f"{folder}/cells.ome.tif", channels=[1])
    >>> image.shape, image.n_channels, image.spacing, image.unit
    ((48, 64), 1, (0.5, 0.5), 'um')
    """
    image = open_image(Path(path), series, channel_axis)
    return as_image(image, channels=channels, time=time, slices=slices, spacing=spacing)


def as_image(
    image: Any,
    *,
    channels: Sequence[int | str] | None = None,
    series: int | str | None = None,
    time: int | None = None,
    slices: bool = False,
    channel_axis: ChannelAxis = "auto",
    spacing: float | Sequence[float] | None = None,
) -> Image:
    """Make an ``Image`` of an array, a path or another ``Image``, with no copy of the pixels.

    Parameters
    ----------
    image : array, path-like or Image
        A NumPy, masked, Dask or Zarr array keeps the order of its axes. ``(H, W)`` is grey, ``(H, W, 3)`` is
        colour, and three axes that are all longer than 4 are a volume. Any other needs ``channel_axis``.
    channels, series, time, slices, channel_axis, spacing
        As for ``texseg.read``.

    Returns
    -------
    Image

    Examples
    --------
    >>> import numpy as np, texseg
    >>> image = texseg.as_image(np.zeros((5, 48, 64)), channel_axis=0, spacing=0.5)
    >>> image.axes, image.shape, image.n_channels, image.spacing
    ('YX', (48, 64), 5, (0.5, 0.5))
    """
    if isinstance(image, str | os.PathLike):
        image = open_image(Path(image), series, channel_axis)
    elif not isinstance(image, Image):
        image = bare_image(image if hasattr(image, "shape") else np.asarray(image), channel_axis)
    with reading(image.path):
        image = image.select(channels, time, slices, spacing)
        limits.check_least_size(image.shape)
    return image


def open_image(path: Path, series: int | str | None = None, channel_axis: ChannelAxis = "auto") -> Image:
    """All of one image in a file, however small."""
    with reading(path):
        found = format_of(path)
        # Absolute, so that a worker in another folder finds it.
        image = found.load(found.reader).read(path.absolute(), series, channel_axis)
        if image.series is None:
            choose_series([("the only image",)], series)
        return replace(image, path=path, channel_axis=channel_axis)
