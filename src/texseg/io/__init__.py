"""Reading images, and writing results that land on them."""

from collections.abc import Sequence
from pathlib import Path

from texseg.image.image import ChannelAxis, Image, as_image
from texseg.io.atomic import PathLike, atomic_output, check_output
from texseg.io.formats import images_in, output_suffix, stem
from texseg.io.labels import read_labels
from texseg.io.output import check_format, default_suffix, read_record, write_labels, write_maps
from texseg.io.strokes import read_hints
from texseg.io.tables import write_statistics

__all__ = [
    "atomic_output",
    "check_format",
    "check_output",
    "default_suffix",
    "images_in",
    "output_suffix",
    "read",
    "read_hints",
    "read_labels",
    "read_record",
    "stem",
    "write_labels",
    "write_maps",
    "write_statistics",
]


def read(
    path: PathLike,
    *,
    channels: Sequence[int | str] | None = None,
    series: int | str | None = None,
    time: int | None = None,
    slices: bool = False,
    channel_axis: ChannelAxis = "auto",
    spacing: float | Sequence[float] | None = None,
) -> Image:
    """Open an image file, a DICOM folder or a Zarr store, with its axes, spacing, nodata and geometry.

    Parameters
    ----------
    channels
        Those to use, by name or by number from 0. All by default.
    series
        Which image, where the file or folder holds several: its number from 0, name or DICOM UID.
    time
        One time point, from 0. By default each is labelled, under one model.
    slices
        Label a volume slice by slice, under one model.
    channel_axis
        The channels' axis, or ``None`` for none, where the file does not say (.npy, plain Zarr or TIFF).
    spacing
        The step along each spatial axis, in place of the file's.
    """
    return as_image(
        Path(path),
        channels=channels,
        series=series,
        time=time,
        slices=slices,
        channel_axis=channel_axis,
        spacing=spacing,
    )
