"""Arrays on disk that are read by window in bounded memory, from any thread."""

import itertools
import math
import os
import tempfile
import threading
import weakref
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, ClassVar

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base import limits
from texseg.base.boxes import region_shape, streaming_size
from texseg.base.errors import TexsegError
from texseg.base.memory import decoded_files_memory
from texseg.base.views import LazyArray

MAPPED_BYTES = 8 * 2**20  # mapped pages count as resident, so a file is mapped a piece at a time
WHOLE_BYTES = 16 * 2**20  # an image this small is decoded whole
WIDEST_TILE = 1024  # pixels; a wider tile or strip is too slow to decode for each window
_ALWAYS_KEPT = 3  # decoded files, whatever their size: an image, its mask and its hints


class RawFile(LazyArray):
    """Uncompressed C-order values at an offset in a file."""

    def __init__(self, file: Path | IO[bytes], shape: Shape, dtype: Any, offset: int = 0) -> None:
        self.file, self.shape, self.dtype, self.offset = file, tuple(shape), np.dtype(dtype), offset
        if isinstance(file, Path) and file.stat().st_size < offset + math.prod(shape) * self.dtype.itemsize:
            claim = limits.describe(tuple(size for size in shape if size != 1))
            raise TexsegError(f"cut off: its header claims {claim} values in {file.stat().st_size:,} bytes")

    def read(self, region: Region) -> Array:
        values = np.empty(region_shape(region), self.dtype)
        if values.size:
            with self._open("rb") as file:
                self._copy(file, self.offset, self.shape, region, values)
        return values

    def __setitem__(self, key: Any, values: Array) -> None:
        # Not through a map: on a full disk that kills the process, where this raises.
        region, within = self._locate(key)
        block = np.empty(region_shape(region), self.dtype)
        block[within] = values
        cut = max((axis for axis in range(self.ndim) if block.shape[axis] != self.shape[axis]), default=0)
        corner = np.reshape([part.start for part in region], (-1, 1))
        starts = np.indices(block.shape[:cut] + (1,) * (self.ndim - cut)).reshape(self.ndim, -1) + corner
        offsets = self.offset + np.ravel_multi_index(tuple(starts), self.shape) * self.dtype.itemsize
        with self._open("rb+") as file:
            for offset, run in zip(offsets.tolist(), block.reshape(len(offsets), -1), strict=True):
                file.seek(offset)
                file.write(run)
            file.flush()

    def _open(self, mode: str) -> AbstractContextManager[IO[Any]]:
        return self.file.open(mode) if isinstance(self.file, Path) else nullcontext(self.file)

    def _copy(self, file: Any, offset: int, shape: Shape, region: Region, values: Array) -> None:
        stride = math.prod(shape[1:]) * self.dtype.itemsize
        step = max(1, MAPPED_BYTES // stride)
        for done in range(0, len(values), step):
            start = offset + (region[0].start + done) * stride
            if stride > MAPPED_BYTES:
                self._copy(file, start, shape[1:], region[1:], values[done])
            else:
                part = values[done : done + step]
                part[...] = np.memmap(file, self.dtype, "r", start, (len(part), *shape[1:]))[:, *region[1:]]


class Decoded(LazyArray):
    """A file that can only be decoded whole.

    It is decoded at once, so that damage shows early. Older ones are dropped, and decoded again when needed,
    so that a study of many files is not all in memory.
    """

    _recent: ClassVar[deque[tuple[weakref.ref["Decoded"], int]]] = deque()

    def __init__(self, decode: Callable[..., Array], *arguments: Any) -> None:
        self._recipe = (decode, *arguments)
        self._lock = threading.Lock()
        self._values: Array | None = None
        values = self._load()
        self.shape, self.dtype = values.shape, values.dtype

    def __getstate__(self) -> tuple[Any, ...]:
        return self._recipe, self.shape, self.dtype

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """A copy decodes only when it is read: a cluster's scheduler unpacks tasks that it never runs."""
        self._recipe, self.shape, self.dtype = state
        self._lock, self._values = threading.Lock(), None

    def read(self, region: Region) -> Array:
        values = self._values
        return (self._load() if values is None else values)[region]

    def _load(self) -> Array:
        with self._lock:
            values = self._values
            if values is None:
                values = self._values = self._recipe[0](*self._recipe[1:])
                self._recent.append((weakref.ref(self), values.nbytes + 2**17))  # a floor keeps this short
        room = decoded_files_memory()
        with suppress(IndexError):  # other threads emptied it meanwhile
            while len(self._recent) > _ALWAYS_KEPT and sum(size for _, size in self._recent.copy()) > room:
                if (oldest := self._recent.popleft()[0]()) is not None:
                    oldest._values = None
        return values


def compressed(labels: Array) -> Decoded:
    """Labels that took work to make. Packed, those of a whole study take little memory."""
    return Decoded(_inflated, zlib.compress(np.ascontiguousarray(labels).data, 1), labels.shape, labels.dtype)


def _inflated(packed: bytes, shape: Shape, dtype: np.dtype[Any]) -> Array:
    return np.frombuffer(zlib.decompress(packed), dtype).reshape(shape)


class Unpacked(LazyArray):
    """A source that decodes a whole ``cell``, such as a strip or a plane, however little of it is asked for.

    Each cell is decoded once, to a temporary file, and windows are read from there.
    """

    def __init__(self, source: LazyArray, cell: Shape) -> None:
        self._source, self._cell = source, tuple(map(min, cell, source.shape))
        self.shape, self.dtype, self.chunks = source.shape, source.dtype, source.chunks
        self._copies: dict[int, _Copy] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Unpacked, (self._source, self._cell)

    def read(self, region: Region) -> Array:
        if all(size >= least for size, least in zip(region_shape(region), self._cell, strict=True)):
            return self._source.read(region)
        if os.getpid() not in self._copies:  # a forked process must not share its parent's file position
            self._copies.setdefault(os.getpid(), _Copy(self.shape, self.dtype))
        copy = self._copies[os.getpid()]
        for index, box in cells_touched(region, self._cell, self.shape):
            with copy.lock:
                if index not in copy.cells:
                    copy.write(box, self._source.read(box))
                    copy.cells.add(index)
        with copy.lock:
            return copy.read(region)


class _Copy:
    """Values and their mask in a temporary file, which is sparse until they are written."""

    def __init__(self, shape: Shape, dtype: np.dtype[Any]) -> None:
        file, size = tempfile.TemporaryFile(), math.prod(shape)  # noqa: SIM115
        weakref.finalize(self, file.close)
        file.truncate(size * (dtype.itemsize + 1))
        self._values = RawFile(file, shape, dtype)
        self._mask = RawFile(file, shape, bool, offset=size * dtype.itemsize)
        self._masked = False
        self.cells: set[Shape] = set()
        self.lock = threading.Lock()

    def write(self, box: Region, values: Array) -> None:
        self._values[box] = np.asarray(values)
        if np.ma.is_masked(values):
            self._mask[box], self._masked = np.ma.getmaskarray(values), True

    def read(self, region: Region) -> Array:
        values = self._values.read(region)
        return np.ma.array(values, mask=self._mask.read(region)) if self._masked else values


def cells_touched(region: Region, cell: Shape, shape: Shape) -> Iterator[tuple[Shape, Region]]:
    """The index and the box of each cell of a regular grid that a region overlaps."""
    spans = (range(part.start // n, -(-part.stop // n)) for part, n in zip(region, cell, strict=True))
    for index in itertools.product(*spans):
        sides = zip(index, cell, shape, strict=True)
        yield index, tuple(slice(at * n, min((at + 1) * n, size)) for at, n, size in sides)


def buffered(source: LazyArray, piece: Shape | None = None, least_bytes: int = 0) -> LazyArray:
    """A source that is quick to read by window. ``piece`` is the least that it decodes, if that is large.

    Pieces are taken ``least_bytes`` at a time, for a source that is slow to open.
    """
    if math.prod(source.shape) * source.dtype.itemsize <= WHOLE_BYTES:
        return Decoded(source.__getitem__, ...)
    if piece is None:
        return source
    limits.check_decoded_size(piece, source.dtype.itemsize)
    return Unpacked(source, streaming_size(source.shape, least_bytes // source.dtype.itemsize, piece))
