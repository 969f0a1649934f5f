"""The default method, with its two readings of an image."""

from dataclasses import dataclass, field
from typing import Literal

from texseg.base.errors import check_range
from texseg.features.base import Extractor
from texseg.methods.adaptive.coarse import Regions
from texseg.methods.adaptive.labeller import AdaptiveLabeller
from texseg.study.study import Study


@dataclass(frozen=True)
class Adaptive:
    """The default method: it learns from the image which differences matter, and needs no settings.

    The run's ``detail`` says whether it finds regions of one texture, or phases to the pixel. With
    ``hints`` it trains a classifier on them.

    Parameters
    ----------
    smoothness : float or "auto"
        The price of boundaries, from 0 to 100: 0.5 keeps thin regions, and 2 suits large ones.
    """

    smoothness: float | Literal["auto"] = field(
        default="auto",
        metadata={"help": "The price of boundaries: 0.5 keeps thin regions, and 2 suits large ones."},
    )

    def __post_init__(self) -> None:
        if self.smoothness != "auto":
            check_range("smoothness", self.smoothness, 0, 100)

    @property
    def given_smoothness(self) -> float | None:
        return None if self.smoothness == "auto" else float(self.smoothness)

    def fit(self, study: Study, extractor: Extractor, n_classes: int | None) -> AdaptiveLabeller:
        """The coarse reading."""
        return Regions(study, extractor, n_classes, self.given_smoothness).labeller()
