"""A pixel size as users give it."""

import re
from collections.abc import Sequence

import numpy as np

from texseg.arrays import Array
from texseg.base import units
from texseg.base.errors import TexsegError

Spacing = float | str | Sequence[float | str]
_LENGTH = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*")


def parse_spacing(spacing: Spacing) -> tuple[Array, str | None]:
    """The steps and their unit, from ``0.5``, ``(2, 0.5, 0.5)``, ``"0.5um"`` or ``"2um,500nm,500nm"``.

    The last unit that is named serves for the steps that have none.
    """
    given = np.array(spacing.split(",") if isinstance(spacing, str) and "," in spacing else spacing)
    if given.dtype.kind != "U":
        return given.astype(float), None
    lengths = [_length(text) for text in given.ravel().tolist()]
    unit = next((named for _, named in reversed(lengths) if named), None)
    return np.reshape([step * units.ratio(named, unit) for step, named in lengths], given.shape), unit


def _length(text: str) -> tuple[float, str | None]:
    parts = _LENGTH.fullmatch(text)
    if parts is None or (parts[2] and not units.unit_named(parts[2])):
        known = ", ".join(units.MILLIMETRES)
        raise TexsegError(f"spacing must be numbers, with or without a unit ({known}), not {text!r}")
    return float(parts[1]), units.unit_named(parts[2])
