"""Opening a file or an array as an ``Image``."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from texseg.base import limits
from texseg.base.errors import TexsegError, reading
from texseg.image.image import ChannelAxis, Image, bare_image
from texseg.image.spacing import Spacing
from texseg.io.atomic import PathLike
from texseg.io.formats import DICOM, format_of, images_in, is_named_as_output
from texseg.io.series import choose_series
from texseg.io.slices import in_natural_order, numbered_slices, stack_slices
from texseg.io.xarrays import is_xarray, xarray_image


def read(
    path: PathLike | Sequence[PathLike],
    *,
    channels: Sequence[int | str] | None = None,
    series: int | str | None = None,
    time: int | None = None,
    slices: bool = False,
    channel_axis: ChannelAxis = "auto",
    spacing: Spacing | None = None,
    stack: bool = False,
) -> Image:
    """Open an image file, a DICOM folder or a Zarr store, with its axes, spacing, nodata and position.

    The format is known by the file's content. Large formats are read later, a window at a time.

    Parameters
    ----------
    path : str or path-like
        The file or folder. With ``stack``, it may be a list of files.
    channels : sequence of int or str, optional
        Those to use, by name or by number from 0. All but alpha by default.
    series : int or str, optional
        Which image, where the file or folder holds several: its number from 0, name or DICOM UID.
        The coarser levels of a pyramid are numbered on from those, so a slide's level 2 is ``series=2``.
    time : int, optional
        One time point, from 0. By default each is labelled, under one model.
    slices : bool
        Label a volume slice by slice, under one model.
    channel_axis : int, None or "auto"
        The channels' axis, or ``None`` for none, where the file does not say (.npy, plain Zarr or TIFF).
    spacing : float, str or sequence of them, optional
        The step along each spatial axis, in the order of the labels' axes, in place of the file's.
        It is in the file's unit unless it names one, as in ``"0.5um"`` or ``"2,0.5,0.5um"``.
    stack : bool
        Read a folder's numbered files, or a list of files, as the slices of one volume, in natural order.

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
    if not (stack or isinstance(path, str | os.PathLike)):
        raise TexsegError(
            "read takes one path, or a list of slices with stack=True; for arrays, use as_image"
        )
    return as_image(
        path,
        channels=channels,
        series=series,
        time=time,
        slices=slices,
        channel_axis=channel_axis,
        spacing=spacing,
        stack=stack,
    )


def as_image(
    image: Any,
    *,
    channels: Sequence[int | str] | None = None,
    series: int | str | None = None,
    time: int | None = None,
    slices: bool = False,
    channel_axis: ChannelAxis = "auto",
    spacing: Spacing | None = None,
    stack: bool = False,
) -> Image:
    """Make an ``Image`` of an array, a path or another ``Image``, with no copy of the pixels.

    Parameters
    ----------
    image : array, path-like or Image
        A NumPy, masked, Dask or Zarr array keeps the order of its axes. ``(H, W)`` is grey, ``(H, W, 3)`` is
        colour, and three axes that are all longer than 4 are a volume. Any other needs ``channel_axis``.
        An xarray's axes, nodata, scaling, pixel size and CRS come from its dimensions and attributes.
    channels, series, time, slices, channel_axis, spacing, stack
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
    if stack and not isinstance(image, Image):
        image = open_stack(image, series, channel_axis)
    elif isinstance(image, str | os.PathLike):
        image = open_image(Path(image), series, channel_axis)
    elif is_xarray(image):
        image = xarray_image(image, channel_axis)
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


def open_stack(paths: Any, series: int | str | None = None, channel_axis: ChannelAxis = "auto") -> Image:
    """The volume whose slices are a folder's numbered files, or a list of files."""
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if not files:
        raise TexsegError("there are no slices to stack")
    folder = files[0] if files[0].is_dir() and len(files) == 1 else None
    with reading(folder):
        if folder:
            files = [file for file in images_in(folder) if not is_named_as_output(file)]
            if files == [folder]:  # a DICOM series or a Zarr store, which has an order of its own
                return open_image(folder, series, channel_axis)
            files = numbered_slices(files)
        with reading(files[0]):
            if format_of(files[0]) is DICOM and not folder:  # placed by their headers, not by their names
                volume = DICOM.load("dicom").read_files([file.absolute() for file in files], files[0], series)
                return replace(volume, path=files[0])
        files = in_natural_order(files)
    volume = stack_slices([open_image(file, series, channel_axis).select() for file in files])
    return replace(volume, path=folder or files[0].parent, channel_axis=channel_axis)
