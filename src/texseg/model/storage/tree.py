"""Settings and fitted parts as JSON values plus arrays. Decoding builds only texseg's own dataclasses."""

import dataclasses
import hashlib
import importlib
import json
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError

_PACKAGES = ("texseg.features", "texseg.filters", "texseg.methods")
_MODULES = ("texseg.study.scaling", "texseg.model.model", "texseg.model.recipe")


def encode(value: Any, arrays: list[Array]) -> Any:
    """A tree of JSON values that refers by index to the arrays that it appends to ``arrays``."""
    if isinstance(value, np.generic) or hasattr(value, "__array__"):
        arrays.append(np.asarray(value))
        return {"scalar" if isinstance(value, np.generic) else "array": len(arrays) - 1}
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return {"type": type(value).__name__, "fields": {n: encode(getattr(value, n), arrays) for n in names}}
    if isinstance(value, dict):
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
    match tree:
        case {"type": name, "fields": fields}:
            kind = known_types().get(name)
            if kind is None or set(fields) - {field.name for field in dataclasses.fields(kind)}:
                raise TexsegError(
                    f"the model's part {name!r} is not texseg's own, or is from a newer release than this"
                )
            return kind(**{field: decode(item, arrays) for field, item in fields.items()})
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


@cache
def known_types() -> Mapping[str, type]:
    """The dataclasses that a model may hold, by their bare names, so that one can move to another module."""
    names = [*_MODULES]
    for package in _PACKAGES:
        path = importlib.import_module(package).__path__
        names += [package, *(module.name for module in pkgutil.walk_packages(path, f"{package}."))]
    types: dict[str, type] = {}
    for name in names:
        for item in vars(importlib.import_module(name)).values():
            if isinstance(item, type) and dataclasses.is_dataclass(item) and item.__module__ == name:
                assert types.setdefault(item.__name__, item) is item, f"two types are named {item.__name__}"
    return types
