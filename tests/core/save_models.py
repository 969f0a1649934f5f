"""Save models, with an image and the labels that they give it, for later releases to match.

    PYTHONPATH=tests python tests/core/save_models.py

This adds only what is missing. A released model is never made again: users hold others like it.
The hard cases leave many pixels in doubt, so that any change in the labelling shows. Their pictures come with
scikit-image; the stained section is from the Center for Microscopy and Molecular Imaging.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import tiny_network
from core_helpers import COVER, blurred_scan, scene
from skimage import data

import texseg
from texseg import datasets

FOLDER = Path(__file__).with_name("saved_models")
PUBLISHED = [
    ("fractal", "iterative-kmeans"),
    ("energy", "iterative-kmeans"),
    ("wavelet", "kmeans"),
    ("wavelet", "fcm"),
    ("wavelet", "chan-vese"),
]


def save(name, fitted, n_classes, applied=None, mask=None, **options):
    """Both images have their channels last."""
    path = FOLDER / f"{name}.texseg"
    if path.exists():
        return
    applied = fitted if applied is None else applied
    masks = {} if mask is None else {"mask": mask}
    model = texseg.fit(fitted, n_classes, channel_axis=-1, **masks, **options)
    model.save(path)
    labels = model.apply(applied, channel_axis=-1, **masks).labels
    np.savez_compressed(path.with_suffix(".npz"), image=applied, labels=labels, **masks)
    print(f"Wrote {path}")


def save_plain(name, pair, shape, n_classes, n_channels, spacing):
    def image(seed):
        truth = datasets.regions(shape, n_classes, seed=seed)
        return np.stack([scene(truth, seed + channel) for channel in range(n_channels)], axis=-1)

    save(name, image(0), n_classes, image(1), features=pair[0], method=pair[1], spacing=spacing)


def save_hard():
    section = data.immunohistochemistry()[160:352, 160:384]
    similar = datasets.mosaic((192, 192), 3, "photos", "scattered")[0][..., None]
    rows, columns = np.indices(section.shape[:2])
    hints = np.zeros(section.shape[:2], np.uint8)
    hints[20:23, 10:50], hints[150:153, 160:200], hints[90:130, 100:103] = 3, 1, 2
    volume = datasets.phantom((24, 40, 40))[0].astype(np.float32)
    volume += np.random.default_rng(0).normal(0, volume.std(), volume.shape)

    save("stained-section", section, 4)
    save("similar-textures", similar, 3)
    save("hints", section, 4, hints=hints)
    save("mask", section, 3, mask=np.hypot(rows - 90, columns - 120) % 70 < 55)
    save("noisy-volume", volume.round().astype(np.int16)[..., None], 4, spacing=(2, 1, 1))
    save("one-class", similar[:64, :64], 1)
    save("constant", np.zeros((16, 16, 1), np.uint8), "auto", similar[:32, :32] * 0)
    save("double-scale", section, 3, scale=2)
    save("five-bands", np.dstack([section[:96, :96], similar[:96, :96], similar[96:, 96:]]), 3)
    lit = np.pad(np.uint8(section * np.linspace(0.3, 1, section.shape[1])[:, None]), ((2, 2), (2, 2), (0, 0)))
    in_air = (np.hypot(*np.indices((192, 192)) - 96) < 80)[..., None] * (similar + np.int16(400))
    save("framed-and-shaded", lit, 3, detail="coarse")
    save("specimen-in-air", in_air, 4, detail="coarse")
    save("fine-section", lit, 3, detail="fine")
    save("fine-volume", volume.round().astype(np.int16)[..., None], 3, spacing=(2, 1, 1), detail="fine")
    lesion = blurred_scan(abs(np.linalg.norm(np.indices((36, 36, 36)) - 18, axis=0) - 9) < 3)
    save("cold-core", np.int16(100 * lesion)[..., None], 2, detail="fine")
    thin = hints.copy()
    thin[170, 20:120], lined = 4, section.copy()
    lined[170], lined[:, 140] = (0, 200, 0), (0, 200, 0)
    save("taught", lined, 4, hints=thin)
    save("taught-deep", section, 3, hints=hints, features="deep")
    strokes = np.zeros(volume.shape, np.uint8)
    strokes[12, 20, 4:10], strokes[12, 20, 17:23] = 1, 2
    save("taught-volume", volume.round().astype(np.int16)[..., None], 2, hints=strokes, spacing=(2, 1, 1))
    save("energy+adaptive-hard", similar[:128, :128], 3, features="energy")
    save("texture+kmeans-hard", similar[:128, :128], 3, method="kmeans")
    for features, method in PUBLISHED:
        count = 2 if method == "chan-vese" else 3
        save(f"{features}+{method}-hard", similar[:128, :128], count, features=features, method=method)
    save("intensity+chan-vese-hard", section[:96, :96], 3, features="intensity", method="chan-vese")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    scratch = tempfile.TemporaryDirectory()
    os.environ["TEXSEG_WEIGHTS"] = str(tiny_network.write(Path(scratch.name)))
    os.environ["TEXSEG_CACHE"] = scratch.name
    for pair in COVER:
        save_plain("+".join(pair), pair, (80, 96), 3, 1, None)
    save_plain("+".join(COVER[0]) + "-colour", COVER[0], (80, 96), 3, 3, 0.5)
    save_plain("+".join(COVER[0]) + "-volume", COVER[0], (14, 36, 40), 2, 1, (2, 1, 1))
    save_hard()
