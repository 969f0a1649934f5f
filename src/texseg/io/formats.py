"""The file formats: what each can hold, which module reads or writes it, and how a file of it is known."""

import importlib.util
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from texseg.base.errors import TexsegError
from texseg.io.atomic import SIDE_FILES, PathLike, is_zarr, is_zarr_labels
from texseg.io.side_files import header_beside

GZIP = b"\x1f\x8b"
LABELS, OVERLAY = ".labels", ".overlay"  # what a batch adds to an input's name, before the format's ending


@dataclass(frozen=True)
class Format:
    """One file format. Its modules are imported on first use, as their libraries are slow to load."""

    name: str
    suffixes: tuple[str, ...]  # an output is known by these; an input, by its signature
    signature: bytes = b""  # a regular expression for the start of a file
    reader: str = ""  # a module with ``read(path, series, channel_axis)``
    writer: str = ""  # a module with ``write(path, product)`` and ``read_record(path)``
    extra: str = ""  # installs the libraries of both
    labels_suffix: str = ".tif"  # of the output that keeps most of such an input's geometry
    positions: tuple[str, ...] = ()  # those that an output keeps: on a "map" or "stage", or in a "patient"
    flat: bool = False  # an output holds one 2-D image
    holds_maps: bool = True  # of floats, as well as labels
    streamed: bool = False  # an output is written block by block, so may exceed memory
    outlines: bool = False  # an output holds polygons or contours, not pixels

    def load(self, module: str) -> Any:
        """Import the reader or writer, or say what to install."""
        try:
            return importlib.import_module(f"texseg.io.{module}")
        except ModuleNotFoundError as error:
            if not self.extra:
                raise
            raise TexsegError(
                f"this format needs the extra texseg[{self.extra}]: "
                f"pip install '.[{self.extra}]' in texseg's folder"
            ) from error


# fmt: off
PNG = Format("PNG", (".png",), rb"\x89PNG", "pictures", "pictures", labels_suffix=".png",
             flat=True, holds_maps=False)
JPEG = Format("JPEG", (".jpg", ".jpeg"), rb"\xff\xd8\xff", "pictures", labels_suffix=".png")
BMP = Format("BMP", (".bmp",), rb"BM.{4}\0{4}", "pictures", labels_suffix=".png")
WEBP = Format("WebP", (".webp",), rb"RIFF.{4}WEBP", "pictures", labels_suffix=".png")
OME_TIFF = Format("OME-TIFF", (".ome.tif", ".ome.tiff"), writer="tiff_writer", streamed=True)
TIFF = Format("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]", "tiff", "tiff_writer",
              positions=("map",), streamed=True)
NPY = Format(".npy", (".npy",), rb"\x93NUMPY", "npy", "npy", labels_suffix=".npy", streamed=True)
ZARR = Format("Zarr", (".ome.zarr", ".zarr"), b"", "zarr", "zarr_writer", "zarr", labels_suffix=".ome.zarr",
              positions=("stage",), streamed=True)
NIFTI = Format("NIfTI", (".nii.gz", ".nii"), rb".{344}n[+i]1\0|.{4}n[+i]2\0", "nifti", "nifti", "medical",
               labels_suffix=".nii.gz", positions=("patient", "stage"), streamed=True)
ANALYZE = Format("Analyze", (), rb"(\x5c\x01\0\0|\0\0\x01\x5c).{344}", "nifti", extra="medical",
                 labels_suffix=".nii.gz")
NRRD = Format("NRRD", (".nrrd",), rb"NRRD", "nrrd", "nrrd", "medical",
              labels_suffix=".nrrd", positions=("patient", "stage"), streamed=True)
RTSTRUCT = Format("DICOM RTSTRUCT", (".rtstruct.dcm", "rtstruct.dcm"), writer="dicom.rtstruct",
                  extra="medical", positions=("patient",), holds_maps=False, outlines=True)
DICOM = Format("DICOM", (".dcm",), rb".{128}DICM|[\x02\x08]\0[\0-\x18]\0", "dicom", "dicom.seg", "medical",
               labels_suffix=".nii.gz", positions=("patient", "stage"), holds_maps=False)
GEOJSON = Format("GeoJSON", (".geojson",), writer="geojson", extra="geo",
                 positions=("map",), flat=True, holds_maps=False, streamed=True, outlines=True)
GEOPACKAGE = Format("GeoPackage", (".gpkg",), writer="geopackage", extra="geo",
                    positions=("map",), flat=True, holds_maps=False, streamed=True, outlines=True)
SHAPEFILE = Format("shapefile", (".shp",), extra="geo")  # read as annotations, as the two above are
ENVI = Format("ENVI", (), rb"(\xef\xbb\xbf)?ENVI\s", "gdal", extra="geo")
JPEG_2000 = Format("JPEG 2000", (".jp2", ".j2k"), rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "gdal", extra="geo")
VRT = Format("VRT", (".vrt",), rb"(<\?xml[^>]*>)?\s*<VRTDataset", "gdal", extra="geo")
NETCDF = Format("netCDF", (".nc", ".nc4"), rb"CDF[\x01\x02\x05]", "gdal", extra="geo")
RASTER = Format("other rasters of GDAL's", (), b"", "gdal", extra="geo")  # tried when no signature matches
CZI = Format("CZI", (".czi",), rb"ZISRAWFILE", "czi", extra="microscopy")
ND2 = Format("ND2", (".nd2",), rb"\xda\xce\xbe\x0a", "nd2", extra="microscopy")
LIF = Format("LIF", (".lif",), rb"\x70\0\0\0.{4}\x2a.{4}<\0", "lif", extra="microscopy")
MRC = Format("MRC", (".mrc", ".mrcs"), rb".{208}MAP[ \0]", "mrc", extra="microscopy")
HDF5 = Format("HDF5", (".h5", ".hdf5"), rb"(.{512}|.{1024}|.{2048})?\x89HDF\r\n", "hdf5", extra="hdf5")
# fmt: on

FORMATS = (
    PNG, JPEG, BMP, WEBP, OME_TIFF, TIFF, NPY, ZARR, NIFTI, ANALYZE, NRRD, RTSTRUCT, DICOM, GEOJSON,
    GEOPACKAGE, ENVI, JPEG_2000, VRT, NETCDF, CZI, ND2, LIF, MRC, HDF5, RASTER,
)  # fmt: skip
PICTURES = (PNG, JPEG, BMP, WEBP)
READABLE = tuple(known for known in FORMATS if known.reader)
OUTPUTS = {suffix: known for known in FORMATS if known.writer for suffix in known.suffixes}
OUTLINE_SUFFIXES = tuple(suffix for suffix, known in OUTPUTS.items() if known.outlines)
NOT_AN_IMAGE = (
    f"not an image that texseg reads ({', '.join(known.name for known in READABLE)}), or cut off at its start"
)


def format_of(path: Path) -> Format:
    """The format of an input, from its content."""
    if path.is_dir():
        if is_zarr(path):
            return ZARR
        if next(dicom_files(path), None) is None:
            raise TexsegError(
                "this folder is neither a DICOM series nor a Zarr store: name the files in it, "
                "or read them as the slices of one volume with --stack (stack=True)"
            )
        return DICOM
    if path.exists() and not path.is_file():
        raise TexsegError("this is not an ordinary file")
    if path.stat().st_size == 0:
        raise TexsegError("the file is empty")
    found, suffix = _described_by_header(path) or _sniff(path), path.suffix.lower()
    # An old ND2 starts as JPEG 2000 does, netCDF-4 is HDF5 with a position, and an old MRC has no signature.
    for starts_as, named in ((JPEG_2000, ND2), (HDF5, NETCDF), (None, MRC)):
        if found is starts_as and suffix in named.suffixes:
            return named
    if found is None and importlib.util.find_spec("rasterio") is None:
        raise TexsegError(f"{NOT_AN_IMAGE}; GDAL's rasters need the extra texseg[geo]")
    return found or RASTER


def _described_by_header(path: Path) -> Format | None:
    """The format of bare pixels, whose first bytes may look like anything, from the header beside them."""
    header = header_beside(path)
    return found if header and (found := _sniff(header)) in (NIFTI, ANALYZE, ENVI) else None


def images_in(folder: Path) -> list[Path]:
    """List the images directly in a folder.

    Parameters
    ----------
    folder : pathlib.Path
        Its subfolders are not searched. Hidden files, and a raster's overviews, are left out.

    Returns
    -------
    list of pathlib.Path
        Sorted by name, after the folder itself if it holds DICOM files, which are read together. The folder
        alone if it is a Zarr store or holds no image.
    """
    if is_zarr(folder):
        return [folder]
    entries = [
        e for e in sorted(folder.iterdir()) if not (e.name.startswith(".") or e.name.endswith(SIDE_FILES))
    ]
    entries = [entry for entry in entries if not (entry.is_file() and _described_by_header(entry))]
    found = {
        entry: _sniff(entry) if entry.is_file() and os.access(entry, os.R_OK) else None for entry in entries
    }
    # By name as well, so that a damaged image is reported and not passed over.
    endings = (*(suffix for known in READABLE for suffix in known.suffixes), ".nhdr")
    images = [entry for entry in entries if found[entry] or entry.name.lower().endswith(endings)]
    if DICOM not in found.values():
        return images or [folder]
    return [folder, *(e for e in images if found[e] is not DICOM and e.suffix.lower() not in DICOM.suffixes)]


def is_named_as_output(path: Path) -> bool:
    return stem(path).endswith((LABELS, OVERLAY))


def dicom_files(folder: Path) -> Iterator[Path]:
    return (file for file in sorted(folder.rglob("*")) if file.is_file() and _sniff(file) is DICOM)


def _sniff(path: Path) -> Format | None:
    with path.open("rb") as file:
        start = file.read(4096)
    candidates: tuple[Format, ...] = (DICOM, *FORMATS)  # DICOM first, as its preamble may be a TIFF header
    if start.startswith(GZIP):
        with suppress(zlib.error):
            start, candidates = zlib.decompressobj(wbits=31).decompress(start, 348), (NIFTI, ANALYZE, MRC)
    return next((one for one in candidates if one.signature and re.match(one.signature, start, re.S)), None)


def output_suffix(path: PathLike) -> str | None:
    """Find the ending that decides an output's format.

    Parameters
    ----------
    path : str or path-like
        It need not exist. ``IMAGE.zarr/labels/NAME`` counts as ending with ``.zarr``.

    Returns
    -------
    str or None
        In lower case, as ``".nii.gz"``. ``None`` if texseg writes no such format.
    """
    path = Path(path)
    known = (suffix for suffix in OUTPUTS if path.name.lower().endswith(suffix))
    return next(known, ".zarr" if is_zarr_labels(path) else None)


def stem(path: PathLike) -> str:
    """Take the format's ending, which may be double, off a file's name.

    Parameters
    ----------
    path : str or path-like
        A file or folder.

    Returns
    -------
    str
        The bare name. A folder keeps its whole name, unless it is a Zarr store.

    Examples
    --------
    >>> stem("scans/patient.1.nii.gz")
    'patient.1'
    >>> stem("scene.jp2"), stem("IM.001")
    ('scene', 'IM.001')
    """
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolves "..", but a link keeps its own name)
    if (suffix := output_suffix(path)) and path.name.lower().endswith(suffix):
        return path.name[: -len(suffix)] or path.stem
    is_ending = path.suffix[1:].isalpha() or any(path.suffix.lower() in one.suffixes for one in READABLE)
    return path.stem if is_ending and not path.is_dir() else path.name
