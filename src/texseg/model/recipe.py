"""What a user asks of a fit."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from texseg import features as all_features
from texseg import methods as all_methods
from texseg.base.errors import TexsegError, check_range
from texseg.base.limits import MAX_CLASSES
from texseg.features.base import Feature
from texseg.methods.base import Method

Auto = Literal["auto"]
SCALES = (0.1, 32)


@dataclass(frozen=True)
class Recipe:
    """Checked settings. ``None`` stands for "auto"."""

    features: Feature
    method: Method
    n_classes: int | None
    scale: float | None
    seed: int

    @classmethod
    def of(
        cls,
        features: str | Feature,
        method: str | Method,
        n_classes: int | Auto,
        scale: float | Auto,
        seed: int,
    ) -> "Recipe":
        return cls(
            feature_of(features),
            _settings("method", method, all_methods.BY_NAME),
            classes_of(n_classes),
            scale_of(scale),
            seed_of(seed),
        )

    @property
    def record(self) -> dict[str, Any]:
        return {
            "features": _described(self.features, all_features.BY_NAME),
            "method": _described(self.method, all_methods.BY_NAME),
            "n_classes": self.n_classes or "auto",
            "scale": self.scale or "auto",
            "seed": self.seed,
        }


def feature_of(features: str | Feature) -> Feature:
    return _settings("features", features, all_features.BY_NAME)


def classes_of(n_classes: int | Auto | None) -> int | None:
    if n_classes is None or n_classes == "auto":
        return None
    check_range("n_classes", n_classes, 1, MAX_CLASSES, whole=True)
    return int(n_classes)


def scale_of(scale: float | Auto | None) -> float | None:
    if scale is None or scale == "auto":
        return None
    check_range("scale", scale, *SCALES)
    return float(scale)


def seed_of(seed: int) -> int:
    check_range("seed", seed, 0, 2**63, whole=True)
    return int(seed)


def _settings(kind: str, given: Any, by_name: Mapping[str, type]) -> Any:
    chosen = by_name.get(given) if isinstance(given, str) else given
    chosen = chosen() if isinstance(chosen, type) else chosen
    other_kind = {*all_features.BY_NAME.values(), *all_methods.BY_NAME.values()} - {*by_name.values()}
    if not hasattr(chosen, "fit") or type(chosen) in other_kind:
        raise TexsegError(f"{kind} must be one of {', '.join(by_name)}, or a settings object, not {given!r}")
    return chosen


def _described(settings: Any, by_name: Mapping[str, type]) -> dict[str, Any]:
    name = next((name for name, kind in by_name.items() if kind is type(settings)), type(settings).__name__)
    fields = dataclasses.fields(settings)
    return {"name": name} | {field.name: _plain(getattr(settings, field.name)) for field in fields}


def _plain(value: Any) -> Any:
    """A setting as JSON. An array the size of an image is only named."""
    if isinstance(value, tuple) and all(map(dataclasses.is_dataclass, value)):
        return [_described(part, all_features.BY_NAME) for part in value]
    if hasattr(value, "shape") and value.size > 4096:
        return f"array of shape {tuple(value.shape)}"
    return np.asarray(value).tolist()
