"""What is handed to a format's writer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from texseg.image import Image
from texseg.views import View


@dataclass(frozen=True, eq=False)
class Product:
    """Labels ``label_shape``, or float maps ``(len(names), *label_shape)``, on the grid of ``like``."""

    values: Any
    like: Image
    record: dict[str, Any]
    n_classes: int = 0
    names: Sequence[str] = ()

    @property
    def axes(self) -> str:
        return ("C" if self.names else "") + self.like.axes

    @property
    def record_text(self) -> str:
        return json.dumps({"texseg": self.record}, default=str)

    def present(self, order: str) -> str:
        return "".join(axis for axis in order if axis in self.axes)

    def arranged(self, order: str) -> View:
        return View(self.values, self.axes, order)
