"""Settings and fitted parts as JSON values plus arrays. Only the ``STORED_TYPES`` are ever built."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.model.storage.types import STORED_TYPES, stored_name


@dataclasses.dataclass(frozen=True)
class Record:
    """A stored object before it is built, which an upgrade may still reshape."""

    name: str
    fields: dict[str, Any]

    @classmethod
    def of(cls, name: str, /, **fields: Any) -> "Record":
        return cls(name, fields)

    def built(self) -> Any:
        kind = STORED_TYPES.get(self.name)
        if kind is None or set(self.fields) != {field.name for field in dataclasses.fields(kind)}:
            raise TexsegError(
                f"the model's part {self.name!r} is not texseg's own, or is from a newer release than this"
            )
        return kind(**self.fields)


def replaced(value: Any, change: Callable[[Record], Any]) -> Any:
    """Decoded contents with ``change`` applied to each record, innermost first."""
    if isinstance(value, Record):
        return change(Record(value.name, replaced(value.fields, change)))
    if isinstance(value, dict):
        return {key: replaced(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(replaced(item, change) for item in value)
    return value


def encode(value: Any, arrays: list[Array]) -> Any:
    """A tree of JSON values that refers by index to the arrays that it appends to ``arrays``."""
    if isinstance(value, np.generic) or hasattr(value, "__array__"):
        arrays.append(np.asarray(value))
        return {"scalar" if isinstance(value, np.generic) else "array": len(arrays) - 1}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return {
            "type": stored_name(type(value)),
            "fields": {n: encode(getattr(value, n), arrays) for n in names},
        }
    if isinstance(value, Mapping):
        return {"pairs": [[encode(key, arrays), encode(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple | range):
        items = [encode(item, arrays) for item in value]
        return {"list": items} if isinstance(value, list) else items
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise TexsegError(f"a model cannot hold a {type(value).__name__}")


def decode(tree: Any, arrays: list[Array]) -> Any:
    """The inverse of ``encode``, with a ``Record`` for each dataclass."""
    match tree:
        case {"type": name, "fields": fields}:
            return Record(name, {field: decode(item, arrays) for field, item in fields.items()})
        case {"array": index}:
            return arrays[index]
        case {"scalar": index}:
            return arrays[index][()]
        case {"float": text}:
            return float(text)
        case {"pairs": pairs}:
            return {decode(key, arrays): decode(item, arrays) for key, item in pairs}
        case {"list": items}:
            return [decode(item, arrays) for item in items]
        case list():
            return tuple(decode(item, arrays) for item in tree)
    return tree


def digest(tree: Any, arrays: list[Array]) -> str:
    found = hashlib.sha256(json.dumps(tree, sort_keys=True).encode())
    for array in arrays:
        found.update(f"{array.dtype.str}{array.shape}".encode() + array.tobytes())
    return found.hexdigest()
