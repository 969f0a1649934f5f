"""Which module reads or writes a file."""

import importlib
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from texseg.base.errors import TexsegError, reading
from texseg.image.image import ChannelAxis, Image
from texseg.io.atomic import PathLike, is_zarr, is_zarr_labels

# A file is known by how it starts, whatever its name. Each module has ``read(path, series, channel_axis)``.
_SIGNATURES = {
    "dicom": rb".{128}DICM|[\x02\x08]\0[\0-\x18]\0",  # first, as the 128 bytes may be a TIFF header
    "pictures": rb"\x89PNG|\xff\xd8\xff|BM.{4}\0{4}",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "npy": rb"\x93NUMPY",
    "nrrd": rb"NRRD",
    "nifti": rb".{344}n[+i]1\0|.{4}n[+i]2\0",
}
GZIP = b"\x1f\x8b"
# Each of these has ``write(path, product)``.
WRITERS = {
    ".png": "pictures",
    ".ome.tif": "tiff_writer",
    ".ome.tiff": "tiff_writer",
    ".tif": "tiff_writer",
    ".tiff": "tiff_writer",
    ".npy": "npy",
    ".nii": "nifti",
    ".nii.gz": "nifti",
    ".nrrd": "nrrd",
    ".dcm": "dicom.seg",
    ".geojson": "geojson",
    ".ome.zarr": "zarr_writer",
    ".zarr": "zarr_writer",
}
_EXTRAS = {"nibabel": "medical", "nrrd": "medical", "pydicom": "medical", "highdicom": "medical"}
_EXTRAS |= {"rasterio": "geo", "zarr": "zarr"}


def load(name: str) -> Any:
    """A format's module, or an error with the line that installs what it needs."""
    try:
        return importlib.import_module(f"texseg.io.{name}")
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in _EXTRAS:
            raise
        extra = _EXTRAS[library]
        raise TexsegError(
            f"this format needs the extra texseg[{extra}]: pip install '.[{extra}]' in texseg's folder"
        ) from error


def reader_of(path: Path) -> str:
    if path.is_dir():
        if is_zarr(path):
            return "zarr"
        if next(dicom_files(path), None) is None:
            raise TexsegError("this folder is neither a DICOM series nor a Zarr store: name the files in it")
        return "dicom"
    if path.exists() and not path.is_file():
        raise TexsegError("this is not an ordinary file")
    if path.stat().st_size == 0:
        raise TexsegError("the file is empty")
    reader = _sniff(nifti_header_of(path))
    if reader is None:
        raise TexsegError(
            "not an image that texseg reads (PNG, JPEG, BMP, TIFF, .npy, NIfTI, NRRD, DICOM, Zarr), "
            "or cut off at its start"
        )
    return reader


def nifti_header_of(path: Path) -> Path:
    """The .hdr that goes with an .img of bare voxels; for any other file, itself."""
    if path.suffix.lower() != ".img":
        return path
    header = path.with_suffix(".HDR" if path.suffix.isupper() else ".hdr")
    return header if header.is_file() and _sniff(header) == "nifti" else path


def images_in(folder: Path) -> list[Path]:
    """The images directly in a folder; or the folder itself, if it is a Zarr store or holds DICOM."""
    if is_zarr(folder):
        return [folder]
    entries = [entry for entry in sorted(folder.iterdir()) if not entry.name.startswith(".")]
    if any(entry.is_file() and _sniff(entry) == "dicom" for entry in entries):
        return [folder]
    # By name as well, so that a damaged image is reported and not passed over.
    endings = {*WRITERS, ".jpg", ".jpeg", ".bmp", ".nhdr"} - {".geojson"}
    images = [e for e in entries if e.name.lower().endswith(tuple(endings)) or (e.is_file() and _sniff(e))]
    return images or [folder]


def dicom_files(folder: Path) -> Iterator[Path]:
    return (file for file in sorted(folder.rglob("*")) if file.is_file() and _sniff(file) == "dicom")


def _sniff(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(GZIP):
        with suppress(zlib.error):
            header = zlib.decompressobj(wbits=31).decompress(start, 348)
            return "nifti" if re.match(_SIGNATURES["nifti"], header, re.S) else None
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, start, re.S)), None)


def open_image(path: Path, series: int | str | None = None, channel_axis: ChannelAxis = "auto") -> Image:
    with reading(path):
        reader = reader_of(path)
        if reader not in ("tiff", "dicom", "zarr"):
            choose_series([("the only image",)], series)
        # Absolute, so that a worker in another folder finds it.
        image = load(reader).read(path.absolute(), series, channel_axis)
        return replace(image, path=path, channel_axis=channel_axis)


def choose_series(names: Sequence[Sequence[str]], series: int | str | None) -> int:
    """The index of the series asked for by number from 0, or by any one of its ``names``."""
    matches = [index for index, known in enumerate(names) if series is None or series in known]
    if len(matches) == 1:
        return matches[0]
    if str(series).isdecimal() and int(str(series)) < len(names):
        return int(str(series))
    listed = "; ".join(f"{index}: {', '.join(filter(None, known))}" for index, known in enumerate(names[:30]))
    problem = f"it holds {len(names)} series" if series is None else f"no single series is called {series!r}"
    raise TexsegError(f"{problem}; choose one with --series (series=) from {listed}")


def output_suffix(path: PathLike) -> str | None:
    """The key in ``WRITERS`` that a name ends with, if any."""
    path = Path(path)
    known = (suffix for suffix in WRITERS if path.name.lower().endswith(suffix))
    return next(known, ".zarr" if is_zarr_labels(path) else None)


def stem(path: PathLike) -> str:
    """A file's name without its format's ending, which may be double. A folder's whole name."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolves "..", but a link keeps its own name)
    if (suffix := output_suffix(path)) and path.name.lower().endswith(suffix):
        return path.name[: -len(suffix)]
    return path.stem if path.suffix[1:].isalpha() and not path.is_dir() else path.name
