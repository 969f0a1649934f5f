"""An option for every setting of every feature and method, made from their dataclasses."""

import dataclasses
import types
import typing
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal

import click
import numpy as np

from texseg import api, features, methods
from texseg.arrays import Array
from texseg.cli.options import OptionGroup, Parsed, Values, listed, option
from texseg.model.recipe import Recipe

_ON_THE_GRID = ("contour",)  # settings that are label images, and so are read for each input


class Family:
    """The features, or the methods: one option to choose among them, and their settings."""

    def __init__(self, argument: str, by_name: Mapping[str, type], default: str, purpose: str) -> None:
        self.argument, self.by_name, self.default = argument, by_name, default
        self.owners: dict[str, dict[str, dataclasses.Field[Any]]] = {}
        for name, settings in by_name.items():
            for field in dataclasses.fields(settings):
                self.owners.setdefault(field.name, {})[name] = field
        text = f"{purpose}: {', '.join(by_name)}. [default: {default}]"
        choice = option(f"--{argument}", type=click.Choice(by_name), metavar="NAME", help=text)
        settings_options = (self._option(setting, self.owners[setting]) for setting in self.owners)
        self.group = OptionGroup(argument, argument.capitalize(), choice, *settings_options)

    def build(self, given: Values) -> Any:
        """The chosen settings object, without the settings that are ``on_the_grid``."""
        name = given.get(self.argument, self.default)
        texts = {setting: text for setting, text in given.items() if setting != self.argument}
        for setting in texts:
            if name not in self.owners[setting]:
                owners = " or ".join(self.owners[setting])
                raise click.UsageError(f"{_flag(setting)} goes with --{self.argument} {owners}, not {name}")
        return self.by_name[name](**self._values(name, texts))

    def _values(self, name: str, texts: Values) -> Values:
        """Settings in the types that one owner gives them, which another of the same name need not share."""
        values = {}
        for setting in texts.keys() - _ON_THE_GRID:
            try:
                values[setting] = self._type(name, setting).convert(texts[setting], None, None)
            except click.BadParameter as error:
                raise click.BadParameter(error.message, param_hint=[_flag(setting)]) from error
        return values

    def options_of(self, name: str, without: Collection[str] = ()) -> list[click.Option]:
        """The options of one owner, for a command that offers no choice of it."""
        fields = (field for field in dataclasses.fields(self.by_name[name]) if field.name not in without)
        return [self._option(field.name, {name: field}) for field in fields]

    def _type(self, name: str, setting: str) -> click.ParamType:
        return _type_of(typing.get_type_hints(self.by_name[name])[setting])

    def _option(self, setting: str, owners: Mapping[str, dataclasses.Field[Any]]) -> click.Option:
        sharing: dict[str, list[str]] = {}
        for name, field in owners.items():
            sharing.setdefault(field.metadata["help"] + _shown_default(field), []).append(name)
        text = " ".join(f"({', '.join(names)}) {meaning}" for meaning, names in sharing.items())
        flag, kind = _flag(setting), self._type(next(iter(owners)), setting)
        if kind is click.BOOL:
            return option(f"{flag}/--no-{flag[2:]}", help=text)
        shown = "|".join(kind.choices) if isinstance(kind, click.Choice) else kind.name.upper()
        return option(flag, metavar=kind.name if isinstance(kind, Parsed) else shown, help=text)


def recipe_of(fitting: Values, feature: Values, method: Values) -> Values:
    """The arguments of a fit. They are checked here, once, and not for each file of a batch."""
    arguments: Values = fitting | {"features": FEATURES.build(feature), "method": METHODS.build(method)}
    checked: Values = {"n_classes": "auto", "scale": "auto", "seed": 0} | arguments
    Recipe.of(**{name: value for name, value in checked.items() if name != "check_units"})
    return arguments


def on_the_grid(method: Values) -> Values:
    return {setting: method[setting] for setting in _ON_THE_GRID if setting in method}


def files_in(*settings: Values) -> list[Path]:
    """The files that the options of features or methods name. They are inputs too."""
    options = {option.name: option for family in (FEATURES, METHODS) for option in family.group.options}
    named = (item for given in settings for item in given.items())
    return [Path(text) for name, text in named if options[name].metavar in ("FILE", "FOLDER")]


def _flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def _shown_default(field: dataclasses.Field[Any]) -> str:
    if field.default in (None, dataclasses.MISSING):
        return ""
    if isinstance(field.default, bool):
        return f" [default: {'on' if field.default else 'off'}]"
    return f" [default: {','.join(map(str, np.atleast_1d(field.default)))}]"


def _type_of(annotation: Any) -> click.ParamType:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        kind, *others = sorted(arguments, key=lambda part: part is type(None) or part == Literal["auto"])
        if Literal["auto"] not in others:
            return _type_of(kind)
        return Parsed("N|auto", "auto or a number", lambda text: text if text == "auto" else kind(text))
    if origin is Literal:
        return click.Choice(arguments)
    if origin is tuple:
        return Parsed("A,B,...", "a list of values separated by commas", listed(arguments[0]))
    if annotation is Path:
        return Parsed("FOLDER", "a folder", str)
    if annotation == Array:
        return Parsed(
            "FILE",
            "a .npy file, or a CSV file with a number such as 0.5 in every cell and no header",
            _read_table,
        )
    return click.types.convert_type(annotation)


def _read_table(name: str) -> Array:
    if name.lower().endswith(".npy"):
        table = np.load(name)
    else:
        text = Path(name).read_text("utf-8-sig")
        separator = next((mark for mark in ";\t" if mark in text), ",")
        rows = [row for line in text.splitlines() if (row := line.rstrip(f"{separator} "))]
        # With no comments, or a spreadsheet's #N/A would hide its row.
        table = np.loadtxt(rows, delimiter=separator, quotechar='"', comments=None, ndmin=2)
    if not table.size or not np.isfinite(table).all():
        raise ValueError
    return table


FEATURES = Family("features", features.BY_NAME, api.DEFAULT_FEATURES, "What is measured at each pixel")
METHODS = Family("method", methods.BY_NAME, api.DEFAULT_METHOD, "How classes arise from the features")
