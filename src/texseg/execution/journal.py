"""Finished tiles on disk, so that a run that was killed can go on."""

import hashlib
import shutil
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from texseg.arrays import Array, Shape


def folder_beside(output: Path) -> Path:
    return output.absolute().with_name(f".{output.name[:200]}.tiles")


def discard(output: Path) -> None:
    shutil.rmtree(folder_beside(output), ignore_errors=True)


@dataclass(frozen=True)
class Journal:
    """A hidden folder beside the output, with a file for each tile.

    A file is named by a hash of the model and of the tile's pixels, mask and hints, so nothing stale can
    be taken for the present run's. Its checksum exposes one that was cut off.
    """

    folder: Path
    model_digest: str

    def recall(self, contents: Iterable[Array | None], shape: Shape, label: Callable[[], Array]) -> Array:
        """The labels of a window with these contents: from an earlier run, or else from ``label``."""
        digest = hashlib.sha256(self.model_digest.encode())
        for array in contents:
            digest.update(b"none" if array is None else repr(array.shape).encode())
            digest.update(b"" if array is None else array.data)
        file = self.folder / digest.hexdigest()
        with suppress(FileNotFoundError, zlib.error):
            return np.frombuffer(zlib.decompress(file.read_bytes()), np.uint8).reshape(shape)
        labels = np.ascontiguousarray(label())
        self.folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(zlib.compress(labels.data, 1))
        return labels
