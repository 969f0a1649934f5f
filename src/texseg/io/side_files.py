"""The files that lie beside an image and belong to it."""

import re
from pathlib import Path

# The endings of bare pixels that a .hdr file may describe.
_RAW_ENDINGS = (".img", ".dat", ".raw", ".bil", ".bip", ".bsq", ".bin", "")


def has_map_files(path: Path) -> bool:
    """Whether a GIS has left a position, a mask or a scale beside an image."""
    ending = path.suffix[1:]
    world_files = (f".{ending[:1]}{ending[-1:]}w", f".{ending}w", ".wld")
    if _existing(path.with_suffix(""), (*world_files, ".rpb", "_rpc.txt")) or _existing(path, (".msk",)):
        return True
    notes = _existing(path, (".aux.xml",))  # these are also left for mere statistics
    return bool(
        notes and re.search(rb"<(GeoTransform|GCPList|SRS|NoDataValue|Scale|Offset)", notes.read_bytes())
    )


def header_beside(path: Path) -> Path | None:
    """The .hdr file of an ENVI, Analyze or NIfTI file of bare pixels."""
    plain = _without_gz(path)
    if plain.suffix.lower() not in _RAW_ENDINGS:
        return None
    return _existing(plain.with_suffix(""), (".hdr", ".hdr.gz")) or _existing(plain, (".hdr",))


def data_beside(header: Path, endings: tuple[str, ...] = _RAW_ENDINGS) -> Path | None:
    """The file of bare pixels that a .hdr file describes."""
    return _existing(_without_gz(header).with_suffix(""), endings)


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _existing(start: Path, endings: tuple[str, ...]) -> Path | None:
    names = (start.name + spelling for ending in endings for spelling in (ending.lower(), ending.upper()))
    return next((path for path in map(start.with_name, names) if path.is_file()), None)
