"""Finding the field that gives each feature's class, and numbering the classes."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.base.limits import MAX_CLASSES
from texseg.image.classes import usual_name
from texseg.io.annotations.drawing import Feature
from texseg.io.names import Names, given_names, is_code, one_line, sorted_names
from texseg.metrics import MAX_LABELS

Column = list[str | None]  # a field's value for each feature, as text

# The names of a field that holds the class, the surest first.
_LIKELY = ("class", "classification", r".*(class|label|categor|cover|lulc).*|type")
_NAME_FIELD = r"(class|c|cover|label)?_?name|classification|label"
_SERIAL_FIELD = r"(f|o|object|ogc_f)?id"
_MOST_SKIPPED = 20  # with more numbers unused, they are codes, such as 10, 20, 30


def columns_of(features: Sequence[Feature]) -> dict[str, Column]:
    """The fields that could hold a class: those whose values are all text or whole numbers."""
    columns = {}
    for name in dict.fromkeys(key for feature in features for key in feature.fields):
        values = [feature.fields.get(name) for feature in features]
        if all(map(_could_be_a_class, values)) and any(column := list(map(_text, values))):
            columns[name] = column
    return columns


def column_named(columns: Mapping[str, Column], name: str) -> Column:
    matches = [name] if name in columns else [one for one in columns if one.casefold() == name.casefold()]
    if not matches:
        held = f"those are {', '.join(columns)}" if columns else "it has none"
        raise TexsegError(f"{name!r} is not a field of text or whole numbers: {held}")
    return columns[matches[0]]


def matching(columns: Mapping[str, Column], kept: Mapping[str, set[str]], count: int) -> Array:
    """Which features have one of the wanted values in each field."""
    chosen = np.ones(count, bool)
    for name, wanted in kept.items():
        column = column_named(columns, name)
        if unknown := {_text(value) for value in wanted} - set(column):
            raise TexsegError(f"no feature has {name}={unknown.pop()}: the values are {_listed(column, 30)}")
        chosen &= [value in set(map(_text, wanted)) for value in column]
    return chosen


def class_columns(columns: Mapping[str, Column], choice: str | None) -> tuple[Column | None, Column | None]:
    """The field that holds the classes, if any does, and one that names them if they are numbers."""
    if choice is not None:
        column = column_named(columns, choice)
    elif not columns:
        return None, None
    else:
        tiers = ([name for name in columns if re.fullmatch(likely, name, re.I)] for likely in _LIKELY)
        candidates = next(filter(None, tiers), None) or [
            name for name in columns if not _is_serial(name, columns[name])
        ]
        candidates.sort(key=lambda name: not _is_numeric(columns[name]))
        pair = [columns[name] for name in candidates]
        if len(pair) == 2 and _gives_names(*pair):
            return pair[0], pair[1]
        if len(candidates) != 1:
            listed = "; ".join(f"{name} ({_listed(columns[name], 3)})" for name in candidates or columns)
            raise TexsegError(
                f"cannot tell which field gives the class: add #FIELD to the file's name, from {listed}"
            )
        column = pair[0]
    naming = (columns[name] for name in columns if re.fullmatch(_NAME_FIELD, name, re.I))
    return column, next((other for other in naming if _gives_names(column, other)), None)


def held_out(classes: Column | None, among: Array) -> Array:
    """Every third feature of each class, from its second on, so that a class of two is tested too."""
    seen, held = Counter[str | None](), np.zeros(len(among), bool)
    for index in np.flatnonzero(among).tolist():
        value = classes[index] if classes else None
        held[index] = seen[value] % 3 == 1
        seen[value] += 1
    return held


def numbered(column: Column, naming: Column | None, shown: Array) -> tuple[Array, Names]:
    """Each feature's class number, 0 unless it has a class and is ``shown``, and the classes' names."""
    values = {column[index] for index in shown.tolist()}
    present = [value for value in values if value is not None]
    if len(present) > MAX_LABELS:
        raise TexsegError(
            f"its class field has {len(present):,} different values: choose another with #FIELD"
        )
    name_of = {str(value): str(name) for value, name in zip(column, naming or column, strict=True)}
    if _are_class_numbers(column, naming):
        number_of = {value: int(value) for value in present}
        highest = max(number_of.values(), default=0) if naming else 0
        names = given_names([name_of.get(str(n), usual_name(n)) for n in range(1, highest + 1)])
    else:
        names = sorted_names(name_of[value] for value in present)
        number_of_name = {name: number for number, name in enumerate(names, 1)}
        number_of = {value: number_of_name[name_of[value]] for value in present}
    numbers = np.zeros(len(column), np.min_scalar_type(max(number_of.values(), default=0)))
    numbers[shown] = [number_of.get(column[index] or "", 0) for index in shown.tolist()]
    return numbers, names


def _are_class_numbers(column: Column, naming: Column | None) -> bool:
    """Other numbers, such as 0 or 311, are codes, and serve as names."""
    if not _is_numeric(column):
        return False
    numbers = {int(value) for value in column if value}
    is_ours = naming is not None and all(
        name == usual_name(int(value)) for value, name in zip(column, naming, strict=True) if value
    )
    skips_few = is_ours or max(numbers) - len(numbers) <= _MOST_SKIPPED
    return min(numbers) >= 1 and max(numbers) <= MAX_CLASSES and skips_few


def _gives_names(numbers: Column, names: Column) -> bool:
    one_to_one = len(set(zip(numbers, names, strict=True))) == len(set(numbers)) == len(set(names))
    complete = all(name for number, name in zip(numbers, names, strict=True) if number)
    return _is_numeric(numbers) and not _is_numeric(names) and one_to_one and complete


def _is_numeric(column: Column) -> bool:
    return all(is_code(value) for value in set(column) if value)


def _is_serial(name: str, column: Column) -> bool:
    """People do type classes into the ``id`` that a GIS offers, but then some repeat."""
    return bool(re.fullmatch(_SERIAL_FIELD, name, re.I)) and 1 < len(column) == len(set(column))


def _could_be_a_class(value: Any) -> bool:
    if isinstance(value, float):  # as a column of integers with gaps comes back
        return math.isnan(value) or value.is_integer()
    return value is None or isinstance(value, str | int)


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", one_line(value).strip()) or None
    return None if value is None or math.isnan(value) else str(int(value))


def _listed(column: Column, most: int) -> str:
    values = [value[:40] for value in dict.fromkeys(column) if value]
    return ", ".join(values[:most] + ["..."] * (len(values) > most))
