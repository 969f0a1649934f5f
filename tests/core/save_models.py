"""Save a model of every feature and method, with the labels that it gives, for later releases to match.

    PYTHONPATH=tests python tests/core/save_models.py

This adds only what is missing. A released model is never made again: users hold others like it.
"""

from pathlib import Path

import numpy as np
from core_helpers import COVER, scene

import texseg
from texseg import datasets

FOLDER = Path(__file__).with_name("saved_models")


def save(name, pair, shape, n_classes, n_channels, spacing):
    path = FOLDER / f"{name}.texseg"
    if path.exists():
        return

    def image(seed):
        truth = datasets.regions(shape, n_classes, seed=seed)
        return np.stack([scene(truth, seed + channel) for channel in range(n_channels)], axis=-1)

    model = texseg.fit(
        image(0), n_classes, features=pair[0], method=pair[1], channel_axis=-1, spacing=spacing
    )
    model.save(path)
    labels = model.apply(image(1), channel_axis=-1).labels
    np.savez_compressed(path.with_suffix(".npz"), image=image(1), labels=labels)
    print(f"Wrote {path}")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for pair in COVER:
        save("+".join(pair), pair, (80, 96), 3, 1, None)
    save("+".join(COVER[0]) + "-colour", COVER[0], (80, 96), 3, 3, 0.5)
    save("+".join(COVER[0]) + "-volume", COVER[0], (14, 36, 40), 2, 1, (2, 1, 1))
