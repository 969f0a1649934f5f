"""Outputs appear whole or not at all, and never in place of an input."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from texseg.base.errors import TexsegError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = (), overwrite: bool = False) -> None:
    """Refuse an output that would destroy something, or that cannot be written.

    Parameters
    ----------
    path : str or path-like
        The file or Zarr store to be written.
    inputs : iterable of path-like
        Files and folders that must not be replaced, even with ``overwrite``.
    overwrite : bool
        Whether an existing output may be replaced.

    Raises
    ------
    TexsegError
        With the reason.
    """
    target = Path(path).resolve()
    if target.exists():
        sources = (Path(name) for name in inputs if name is not None)
        if any(source.exists() and _would_destroy(target, source) for source in sources):
            raise TexsegError(f"{path}: this is an input, and an input is never replaced")
        if target.is_dir() and any(target.iterdir()) and not is_zarr(target):
            raise TexsegError(f"{path}: this is a folder; give the name of a file")
        if not (target.is_file() or target.is_dir()):
            raise TexsegError(f"{path}: this is not an ordinary file")
        if not overwrite:
            raise TexsegError(f"{path}: already exists; use --overwrite (overwrite=True) to replace it")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise TexsegError(f"{path}: cannot write in {folder}")


def _would_destroy(target: Path, source: Path) -> bool:
    if not (target.is_dir() or source.is_dir()):  # resolving each slice of a series takes longer than writing
        return target.samefile(source)
    source = source.resolve()
    inside = source in target.parents and is_zarr(source) and not is_zarr_labels(target)
    return target.samefile(source) or target in source.parents or inside


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup"))


def is_zarr_labels(path: Path) -> bool:
    """Whether this is where OME-Zarr keeps a label image inside its source."""
    return path.parent.name == "labels" and is_zarr(path.parent.parent)


@contextmanager
def atomic_output(
    path: PathLike, overwrite: bool = False, inputs: Iterable[PathLike | None] = ()
) -> Iterator[Path]:
    """Write a file or folder so that it appears whole or not at all.

    Parameters
    ----------
    path, overwrite, inputs
        As for ``check_output``.

    Yields
    ------
    pathlib.Path
        A draft with the same name, to write at. It is moved into place if the block ends without an error.
    """
    inputs = list(inputs)
    check_output(path, inputs, overwrite)
    target = Path(path).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", ".texseg-", target.parent) as scratch:
            draft = Path(scratch, Path(path).name)
            yield draft
            if draft.is_file():
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
            check_output(path, inputs, overwrite)  # another run may have got there meanwhile
            _move(draft, target)
    except OSError as error:
        raise TexsegError(f"{path}: cannot write it: {error.strerror or error}") from error


def _move(draft: Path, target: Path) -> None:
    old = draft.with_name("earlier.output")
    try:
        if target.exists() and (target.is_dir() or draft.is_dir()):
            target.rename(old)  # a rename cannot replace a folder
        draft.replace(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
