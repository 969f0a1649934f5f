"""What every feature provides."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.numerics.feature_block import FeatureBlock
from texseg.study.extractor import Extractor
from texseg.study.study import Study

__all__ = ["Extractor", "Feature", "FeatureBlock", "channel_labels", "single_channel"]


class Feature(Protocol):
    """A feature's settings: a frozen dataclass."""

    def fit(self, study: Study) -> Extractor: ...


def channel_labels(study: Study) -> tuple[str, ...]:
    """What the names of each channel's maps begin with."""
    if study.colour and study.n_channels == 3:
        return ("red_", "green_", "blue_")
    return ("",) if study.n_channels == 1 else tuple(f"channel{c}_" for c in range(study.n_channels))


def single_channel(image: ArrayLike) -> Array:
    """The argument of a function that takes a bare image or volume."""
    image = np.asarray(image)
    if image.ndim not in (2, 3) or not image.size:
        raise TexsegError(f"expected an image or a volume with one channel, not shape {image.shape}")
    return image
