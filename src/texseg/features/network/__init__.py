"""The texture features, joined to those of a pretrained network."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from texseg.base.errors import TexsegError
from texseg.features.base import Extractor
from texseg.features.cells import cell_windows
from texseg.features.joined import JoinedExtractor
from texseg.features.network import weights as weight_files
from texseg.features.network.extractor import Encoder, NetworkExtractor
from texseg.features.network.fitting import fit_network
from texseg.features.network.runtime import network_of
from texseg.features.network.views import Views
from texseg.features.texture import Texture
from texseg.study.study import Study
from texseg.study.window import Window

__all__ = ["Deep", "Encoder", "NetworkExtractor", "Views"]

# Of the variance of all the entries. The network's vary smoothly, so with more of it a method that has no
# strokes to follow joins small regions into large ones.
_NETWORK_SHARE = 1 / 30
_LEAST_VARIANCE = 1e-3
_SAMPLE_STRIDE = 13  # in cells


@dataclass(frozen=True)
class Deep:
    """The default texture features, joined to those of the pretrained network DINOv2-small.

    This needs the ``deep`` extra. The first use downloads the weights (88 MB), unless a folder is named.

    Parameters
    ----------
    weights : path, optional
        A folder with the ``model.safetensors`` of ``facebook/dinov2-small``, or of another DINOv2. The
        default is the folder in the environment variable ``TEXSEG_WEIGHTS``, or else the download. It is
        replaced at once by the file's hash, as ``"sha256:..."``, so that no model or record holds the path.

    Raises
    ------
    TexsegError
        If the folder holds no such file.
    """

    weights: Path | str | None = field(
        default=None, metadata={"help": "A folder with DINOv2's model.safetensors, in place of the download."}
    )

    def __post_init__(self) -> None:
        if weight_files.is_hash(self.weights):
            return
        if not isinstance(self.weights, str | Path | None):
            raise TexsegError(f"weights must be the path of a folder, not {self.weights!r}")
        folder = self.weights or os.environ.get(weight_files.FOLDER_VARIABLE)
        object.__setattr__(self, "weights", weight_files.hash_in(folder) if folder else weight_files.PINNED)
        if folder:  # not a field, so it is never saved; but it travels in a pickle, for a worker that fits
            object.__setattr__(self, "_folder", Path(folder).expanduser().absolute())

    def fit(self, study: Study) -> JoinedExtractor:
        """The texture's extractor, and then the network's."""
        if (folder := getattr(self, "_folder", None)) and folder.exists():
            weight_files.hash_in(folder)
        encoder = Encoder(str(self.weights))
        network_of(encoder.weights, encoder.quantised)  # if it is missing, say so at once
        texture = Texture().fit(study)
        windows = cell_windows(study, texture, study.feature_scale)
        variance = _total_variance(texture, windows) * _NETWORK_SHARE / (1 - _NETWORK_SHARE)
        return JoinedExtractor((texture, fit_network(study, encoder, windows, math.sqrt(variance))))


def _total_variance(extractor: Extractor, windows: list[Window]) -> float:
    cell, samples = extractor.alignment, []
    for window in windows:
        table, places = window.features(extractor, cell).stacked(), np.flatnonzero(window.valid_blocks(cell))
        samples.append(table.reshape(len(table), -1)[:, places[::_SAMPLE_STRIDE]])
    return max(float(np.concatenate(samples, axis=1).var(axis=1).sum()), _LEAST_VARIANCE)
