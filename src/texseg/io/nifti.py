"""NIfTI-1 and NIfTI-2."""

import json
import logging
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from texseg import limits, units
from texseg.arrays import Array
from texseg.coding import Coding
from texseg.errors import TexsegError
from texseg.image import ChannelAxis, Image
from texseg.io.geometry import PatientGrid, affine_of, known_steps, patient_fields
from texseg.io.product import Product
from texseg.io.stores import Decoded, RawFile
from texseg.views import View

_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # NIfTI's axes point right and forward: from LPS, and back
# All that an output takes from its source's header. The text fields may name the patient.
_GRID_FIELDS = (
    "qform_code", "sform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z",
    "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units", "toffset",
)  # fmt: skip

logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)  # it prints what it then raises or repairs


def read(path: Path, series: int | str | None, channel_axis: ChannelAxis) -> Image:
    scan: Any = nibabel.load(path, mmap=False)
    header, stored = scan.header, scan.dataobj
    if len(stored.shape) < 2 or any(size > 1 for size in stored.shape[5:]):
        raise TexsegError(f"an image needs 2 to 5 axes, but this is {limits.describe(stored.shape)}")
    limits.check_size(stored.shape)
    samples = len(stored.dtype.names or "S")  # colour voxels are records of bytes
    shape = (*stored.shape[:5][::-1], samples)
    dtype = np.dtype(np.uint8) if stored.dtype.names else stored.dtype
    if path.name.lower().endswith(".nii"):
        voxels: Any = RawFile(path, shape, dtype, stored.offset)
    else:
        limits.check_claim(stored.shape, path.stat().st_size)
        limits.check_decoded_size(stored.shape, stored.dtype.itemsize)
        voxels = Decoded(_decompress, path, shape, dtype)
    axes = "XYZTC"[: len(shape) - 1]
    channels = samples * (shape[0] if "C" in axes else 1)
    scaled = (stored.slope, stored.inter) != (1, 0)
    coding = Coding(
        alpha=3 if samples == 4 else None,
        scaling=np.tile(np.array([stored.slope, stored.inter], float), (channels, 1)) if scaled else None,
    )
    source = View(voxels, axes[::-1] + "S", axes + "S")
    return Image.of(source, axes + "S", coding=coding, colour=samples > 1, **_grid_fields(header))


def _decompress(path: Path, shape: tuple[int, ...], dtype: Any) -> Array:
    scan: Any = nibabel.load(path, mmap=False)
    return scan.dataobj.get_unscaled().T.reshape(-1).view(dtype).reshape(shape)


def _grid_fields(header: Any) -> dict[str, Any]:
    unit = {1: "m", 2: "mm", 3: "um"}.get(header["xyzt_units"] & 7)
    if not (header["qform_code"] or header["sform_code"]):
        voxel = known_steps(dict(zip("XYZ", header.get_zooms(), strict=False)))
        return {"geometry": PatientGrid(None, header), "voxel": voxel, "unit": unit}
    affine = _RAS @ header.get_best_affine()
    affine[:3] *= units.ratio(unit, "mm")
    return patient_fields(affine, header)


def write(path: Path, product: Product) -> None:
    last = max("XYZTC".index(axis) for axis in product.axes)
    values = product.arranged("XYZTC"[: last + 1])[...]
    source: Any = getattr(product.like.geometry, "header", None)
    same_family = isinstance(source, nibabel.Nifti1Header)
    if values.ndim == 2 and (len(source.get_data_shape()) > 2 if same_family else product.like.directions):
        values = values[..., None]  # a slice that has a place in the patient is a volume one voxel thick
    wide = isinstance(source, nibabel.Nifti2Header) or max(values.shape) >= 2**15
    scan = (nibabel.Nifti2Image if wide else nibabel.Nifti1Image)(values, None)
    header: Any = scan.header
    if same_family:
        for name in _GRID_FIELDS:
            header[name] = source[name]
    else:
        _place(header, product.like)
    header.set_intent("vector" if product.names else "label")
    header["descrip"] = b"texseg"
    text = json.dumps({"texseg": product.record, "maps": product.names}, default=str)
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", text.encode()))
    scan.to_filename(path)


def _place(header: Any, like: Image) -> None:
    affine = _RAS @ affine_of(like)
    header.set_xyzt_units("mm" if like.unit else "unknown")
    header.set_sform(affine, "scanner")
    header.set_qform(affine, "scanner")
    if not np.allclose(header.get_qform(), affine, atol=1e-3):
        header["qform_code"] = 0  # a quaternion cannot hold the shear of a tilted gantry


def read_record(path: Path) -> Any:
    scan: Any = nibabel.load(path)
    return json.loads(scan.header.extensions[0].get_content())
