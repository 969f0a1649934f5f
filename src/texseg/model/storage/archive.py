"""The model file: a zip archive of ``model.json`` and .npy arrays. It holds no code and no pickle."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError, reading
from texseg.base.version import __version__
from texseg.io import atomic_output
from texseg.io.atomic import PathLike
from texseg.model.storage.tree import Record, decode, digest, encode, replaced
from texseg.model.storage.upgrades import FORMAT_VERSION, upgraded

FORMAT = "texseg model"
MAX_BYTES = 2**30  # unpacked; real models take kilobytes


def write(contents: dict[str, Any], path: PathLike, overwrite: bool) -> None:
    arrays: list[Array] = []
    tree = encode(contents, arrays)
    replaced(decode(tree, arrays), Record.built)  # refuse now what could not be opened later
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "written_by": __version__}
    header |= {"arrays": len(arrays), "sha256": digest(tree, arrays), "model": tree}
    members = {"model.json": json.dumps(header, indent=1).encode()}
    for index, array in enumerate(arrays):
        np.save(content := io.BytesIO(), array, allow_pickle=False)
        members[f"{index}.npy"] = content.getvalue()
    with atomic_output(path, overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in members.items():
            # A ZipInfo's date is fixed, so one model always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def read(path: PathLike) -> Any:
    if Path(path).is_dir():
        raise TexsegError(f"{path}: a folder, and not a texseg model")
    with reading(Path(path)), Path(path).open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise TexsegError("not a texseg model, or damaged or cut off")
        with zipfile.ZipFile(file) as archive:
            header = _header(archive)
            arrays = [
                np.load(io.BytesIO(archive.read(f"{index}.npy")), allow_pickle=False)
                for index in range(header["arrays"])
            ]
        if digest(header["model"], arrays) != header["sha256"]:
            raise TexsegError("the model is damaged: its contents do not match its checksum")
        return replaced(upgraded(decode(header["model"], arrays), header["format_version"]), Record.built)


def _header(archive: zipfile.ZipFile) -> dict[str, Any]:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise TexsegError(f"it unpacks to more than a model's limit of {MAX_BYTES // 2**30} GiB")
    header = json.loads(archive.read("model.json")) if "model.json" in archive.namelist() else {}
    if header.get("format") != FORMAT:
        raise TexsegError("not a texseg model")
    if header["format_version"] > FORMAT_VERSION:
        raise TexsegError(
            f"the model has the newer format version {header['format_version']}, from texseg "
            f"{header.get('written_by')}; this is texseg {__version__}, so upgrade it"
        )
    return header
