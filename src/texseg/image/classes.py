"""The one table of classes, which every output reads."""

from dataclasses import dataclass

from texseg.base.palette import class_colours


@dataclass(frozen=True)
class LabelClass:
    """One class, as files, legends and viewers show it."""

    number: int  # its value in the labels, from 1
    name: str
    colour: tuple[int, int, int]  # red, green and blue bytes

    @property
    def hex_colour(self) -> str:
        return "#" + bytes(self.colour).hex()


ClassTable = tuple[LabelClass, ...]


def class_table(n_classes: int) -> ClassTable:
    """Classes 1 to ``n_classes``, with their usual names and colours."""
    colours = class_colours(n_classes).tolist()
    return tuple(LabelClass(n, f"class {n}", tuple(colours[n])) for n in range(1, n_classes + 1))
