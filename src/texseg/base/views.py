"""Lazy arrays that are read a box at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from texseg.arrays import Array, Region, Shape
from texseg.base.boxes import region_shape


class LazyArray:
    """Gives NumPy's basic indexing to a class that can read a box."""

    shape: Shape
    dtype: np.dtype[Any]
    chunks: Shape | None = None

    def read(self, region: Region) -> Array:
        raise NotImplementedError

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Array:
        region, within = self._locate(key)
        return self.read(region)[within]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self[...], dtype, copy=copy)

    def _locate(self, key: Any) -> tuple[Region, tuple[Any, ...]]:
        """The box that holds what ``key`` asks for, and the index of that within the box."""
        parts = list(key) if isinstance(key, tuple) else [key]
        if Ellipsis not in parts:
            parts.append(Ellipsis)
        at = parts.index(Ellipsis)
        parts[at : at + 1] = [slice(None)] * (self.ndim - len(parts) + 1)
        region: list[slice] = []
        within: list[Any] = []
        for part, size in zip(parts, self.shape, strict=True):
            picked = range(size)[part]
            ends = [picked] if isinstance(picked, int) else [*picked[:1], *picked[-1:]]
            region.append(slice(min(ends, default=0), max(ends, default=-1) + 1))
            within.append(0 if isinstance(picked, int) else slice(None, None, picked.step))
        return tuple(region), tuple(within)


class View(LazyArray):
    """Any sliceable array with its axes, each named by a letter, in another order.

    Axes that ``order`` adds have length 1. Those that it leaves out are held at ``fixed``, or at 0.
    Those in ``flipped`` run backwards.
    """

    def __init__(
        self, array: Any, axes: str, order: str, flipped: str = "", fixed: Mapping[str, int] | None = None
    ) -> None:
        self.array, self.axes, self.order, self.flipped, self.fixed = array, axes, order, flipped, fixed or {}
        self.shape = self._arranged(array.shape)
        self.dtype = np.dtype(array.dtype)
        chunks = getattr(array, "chunksize", None) or getattr(array, "chunks", None)  # Dask's name, Zarr's
        self.chunks = self._arranged(chunks) if chunks else None

    def read(self, region: Region) -> Array:
        block = self.array[self._source_region(region)]
        block = block.compute() if hasattr(block, "compute") else block
        return self._flip(rearrange(np.asanyarray(block), self.axes, self.order))

    def __setitem__(self, key: Any, values: Array) -> None:
        region, within = self._locate(key)
        block = np.empty(region_shape(region), self.dtype)
        block[within] = values
        self.array[self._source_region(region)] = rearrange(self._flip(block), self.order, self.axes)

    def _arranged(self, sizes: Shape) -> Shape:
        return tuple(int(sizes[self.axes.index(axis)]) if axis in self.axes else 1 for axis in self.order)

    def _flip(self, block: Array) -> Array:
        return np.flip(block, tuple(at for at, axis in enumerate(self.order) if axis in self.flipped))

    def _source_region(self, region: Region) -> Region:
        parts = {axis: slice(index, index + 1) for axis, index in self.fixed.items()}
        for axis, part, size in zip(self.order, region, self.shape, strict=True):
            parts[axis] = slice(size - part.stop, size - part.start) if axis in self.flipped else part
        return tuple(parts.get(axis, slice(0, 1)) for axis in self.axes)


def rearrange(block: Array, axes: str, order: str) -> Array:
    """Transpose from one naming of the axes to another, dropping and adding axes of length 1."""
    kept = [axis for axis in axes if axis in order]
    block = block[tuple(slice(None) if axis in order else 0 for axis in axes)]
    block = block.transpose([kept.index(axis) for axis in order if axis in kept])
    return block[tuple(slice(None) if axis in kept else None for axis in order)]
