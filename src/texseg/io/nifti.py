"""NIfTI-1 and NIfTI-2, and reading Analyze 7.5."""

import gzip
import json
import logging
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import nibabel
import numpy as np

from texseg.arrays import Array, Shape
from texseg.base import limits, units
from texseg.base.errors import TexsegError
from texseg.base.views import View
from texseg.image.coding import Coding
from texseg.image.geometry import PatientGrid, affine_of, known_steps, patient_fields
from texseg.image.image import ChannelAxis, Image, axis_number
from texseg.io.formats import GZIP
from texseg.io.product import Product
from texseg.io.side_files import data_beside, header_beside
from texseg.io.stores import Decoded, RawFile

_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # NIfTI's axes point right and forward: from LPS, and back
# All that an output takes from its source's header. The text fields may name the patient.
_GRID_FIELDS = (
    "qform_code", "sform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z",
    "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units", "toffset",
)  # fmt: skip
_PIECE_BYTES = 2**20

logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)  # it prints what it then raises or repairs


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    # Not ``nibabel.load``, which goes by the name: browsers unpack a .nii.gz, or put " (1)" in its ending.
    header_file = header_beside(path) or path
    header = _read_header(header_file)
    sizes, stored = header.get_data_shape(), header.get_data_dtype()
    if len(sizes) < 2 or any(size > 1 for size in sizes[5:]):
        raise TexsegError(f"an image needs 2 to 5 axes, but this is {limits.describe(sizes)}")
    limits.check_size(sizes)
    samples = len(stored.names or "S")  # colour voxels are records of bytes
    shape, dtype = (*sizes[:5][::-1], samples), np.dtype(np.uint8) if stored.names else stored
    if header["magic"] == header.pair_magic:
        file, offset = _voxel_file(header_file), header.get_data_offset()
    else:
        file, offset = path, header.get_data_offset() or header.single_vox_offset
    if _is_gzip(file) and (file == header_file or file.suffix.lower() == ".gz"):
        limits.check_claim(sizes, file.stat().st_size)
        limits.check_decoded_size(sizes, stored.itemsize)
        voxels: Any = Decoded(_decompress, file, shape, dtype, offset)
    else:
        voxels = RawFile(file, shape, dtype, offset)
    axes = "XYZTC"[: len(sizes)]
    if len(sizes) == 4 and channel_axis not in ("auto", None) and axis_number(channel_axis, sizes) == 3:
        axes = "XYZC"  # the format calls the fourth axis time, but data sets keep several contrasts there
    channels = samples * (shape[0] if "C" in axes else 1)
    scaling = (1, 0) if stored.names else header.get_slope_inter()  # the standard exempts colours
    coding = Coding(
        alpha=3 if samples == 4 else None,
        scaling=None if scaling in ((1, 0), (None, None)) else np.tile(scaling, (channels, 1)),
    )
    return Image.of(
        View(voxels, axes[::-1] + "S", axes + "S"),
        axes + "S",
        coding=coding,
        colour=samples > 1,
        files=(header_file, file),
        **_grid_fields(header),
    )


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == GZIP


def _open(path: Path) -> Any:
    return gzip.open(path) if _is_gzip(path) else path.open("rb")


def _read_header(path: Path) -> Any:
    with _open(path) as file:
        start = file.read(nibabel.Nifti2Header.sizeof_hdr)
    if start[4:7] in (b"n+2", b"ni2"):
        return nibabel.Nifti2Header(start)
    start = start[: nibabel.Nifti1Header.sizeof_hdr]
    return nibabel.Nifti1Header(start) if start[344:347] in (b"n+1", b"ni1") else _from_analyze(start, path)


def _from_analyze(block: bytes, path: Path) -> Any:
    """A NIfTI header with the scaling, and any position, that SPM gives an Analyze image."""
    analyze, header = nibabel.Spm2AnalyzeHeader(block), nibabel.nifti1.Nifti1PairHeader()
    header = header.as_byteswapped(analyze.endianness)
    header.set_data_dtype(analyze.get_data_dtype())
    header.set_data_shape(analyze.get_data_shape())
    header.set_zooms(analyze.get_zooms())
    header.set_data_offset(analyze.get_data_offset())
    header.set_xyzt_units("mm")
    if (scaling := analyze.get_slope_inter())[0] is not None:
        header.set_slope_inter(scaling[0], scaling[1] or 0)
    in_mat_file = data_beside(path, (".mat", ".mat.gz"))
    affine = nibabel.Spm2AnalyzeImage.from_filename(path).affine if in_mat_file else analyze.get_best_affine()
    if not np.allclose(affine, header.get_base_affine()):
        header.set_sform(affine, "aligned")
    return header


def _voxel_file(header_file: Path) -> Path:
    if (file := data_beside(header_file, (".img", ".img.gz"))) is None:
        raise TexsegError(f"its data file {Path(header_file.name.removesuffix('.gz')).stem}.img is missing")
    return file


def _decompress(path: Path, shape: Shape, dtype: Any, offset: int) -> Array:
    voxels = np.empty(shape, dtype)
    flat = voxels.reshape(-1).view(np.uint8)
    with gzip.open(path) as file:
        file.seek(offset)
        for start in range(0, len(flat), _PIECE_BYTES):
            piece = flat[start : start + _PIECE_BYTES]
            if file.readinto(piece.data) < len(piece):
                raise TexsegError(f"cut off: its header claims {limits.describe(shape[-2::-1])} values")
        file.read(1)  # at the end, gzip tests its checksum
    return voxels


def _grid_fields(header: Any) -> dict[str, Any]:
    unit = {1: "m", 2: "mm", 3: "um"}.get(header["xyzt_units"] & 7)
    if not (header["qform_code"] or header["sform_code"]):
        voxel = known_steps(dict(zip("XYZ", header.get_zooms(), strict=False)))
        return {"geometry": PatientGrid(None, header), "voxel": voxel, "unit": unit}
    affine = _RAS @ header.get_best_affine()
    affine[:3] *= units.ratio(unit, "mm")
    return patient_fields(affine, header)


def write(path: Path, product: Product) -> None:
    axes = "XYZTC"[: 1 + max("XYZTC".index(axis) for axis in product.axes)]
    source: Any = getattr(product.like.geometry, "header", None)
    same_family = isinstance(source, nibabel.Nifti1Header)
    if axes == "XY" and (len(source.get_data_shape()) > 2 if same_family else product.like.directions):
        axes = "XYZ"  # a slice that has a place in the patient is a volume one voxel thick
    shape = product.arranged(axes).shape
    wide = isinstance(source, nibabel.Nifti2Header) or max(shape) >= 2**15
    header: Any = nibabel.Nifti2Header() if wide else nibabel.Nifti1Header()
    header.set_data_shape(shape)
    header.set_data_dtype(product.values.dtype)
    if same_family:
        for name in _GRID_FIELDS:
            header[name] = source[name]
    else:
        _place(header, product.like)
    header.set_intent("vector" if product.names else "label")
    header["descrip"] = b"texseg"
    text = json.dumps({"texseg": product.record, "maps": product.names}, default=str)
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", text.encode()))
    with path.open("wb") as plain, _compressor(plain, path) as file:
        header.write_to(file)
        for _, block in product.slabs(axes[::-1]):
            file.write(block.data)


def _compressor(file: IO[bytes], path: Path) -> Any:
    # With no name or date inside, so that equal labels make equal files.
    return gzip.GzipFile("", "wb", 1, file, mtime=0) if path.suffix.lower() == ".gz" else nullcontext(file)


def _place(header: Any, like: Image) -> None:
    affine = _RAS @ affine_of(like)
    header.set_xyzt_units("mm" if like.unit else "unknown")
    header.set_sform(affine, "scanner")
    header.set_qform(affine, "scanner")
    if not np.allclose(header.get_qform(), affine, atol=1e-3):
        header["qform_code"] = 0  # a quaternion cannot hold the shear of a tilted gantry


def read_record(path: Path) -> Any:
    with _open(path) as file:
        return json.loads(type(_read_header(path)).from_fileobj(file).extensions[0].get_content())
