"""Check texseg's DINOv2 against that of transformers, and time `deep` beside the usual recipe for strokes.

    make bench-network                 # all rows
    python benchmarks/network.py --save   # writes the tokens that the tests expect

It needs PyTorch and transformers, which texseg itself does not.
"""

import json
import sys
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import torch
from skimage import data
from sklearn.linear_model import LogisticRegression
from timing import Quality, Race, main
from transformers import AutoModel

import texseg
from texseg import datasets
from texseg.features import Deep
from texseg.features.network import extractor, runtime, weights

EXPECTED = Path(__file__).parents[1] / "tests/features/dinov2_tokens.json"


@cache
def reference():
    return AutoModel.from_pretrained(weights.REPOSITORY, revision=weights.REVISION).eval()


def reference_tokens(picture):
    planes = ((picture / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).transpose(2, 0, 1)
    with torch.inference_mode():
        tokens = reference()(torch.tensor(planes[None], dtype=torch.float32)).last_hidden_state
    return tokens[0, 1:].numpy().reshape(picture.shape[0] // 14, picture.shape[1] // 14, -1)


def tokens(quantised):
    """One view. texseg gives it one core, as its other cores take other views, and so does the peer."""
    picture, network = data.astronaut()[:280, :252], runtime.Network(weights.PINNED, quantised)

    def on_one_core():
        cores = torch.get_num_threads()
        torch.set_num_threads(1)
        found = reference_tokens(picture)
        torch.set_num_threads(cores)
        return found

    def check(ours, theirs):
        if not quantised:
            error = np.abs(ours - theirs).max()
            return Quality(error < 1e-3, f"largest difference {error:.0e}")
        lengths = np.linalg.norm(ours, axis=-1) * np.linalg.norm(theirs, axis=-1)
        cosine = np.mean((ours * theirs).sum(axis=-1) / lengths)
        return Quality(cosine > 0.97, f"mean cosine {cosine:.3f}")

    work = f"Tokens of one view, {'8 bits' if quantised else 'float32'}"
    return Race(work, "transformers", lambda: network(picture), on_one_core, 2 if quantised else 1, check)


def regression_on_tokens(image, hints):
    """The recipe of convpaint: one pass over the whole picture, and a classifier of its patches."""
    side = 14 * round(len(image) / 14)
    vectors = reference_tokens(cv2.resize(image, (side, side), interpolation=cv2.INTER_CUBIC))
    painted = np.nonzero(hints)
    rows = vectors[tuple(at * len(vectors) // len(image) for at in painted)]
    model = LogisticRegression(C=0.05, max_iter=300).fit(rows, hints[painted])
    scores = model.predict_proba(vectors.reshape(-1, vectors.shape[-1])).reshape(*vectors.shape[:2], -1)
    return model.classes_[cv2.resize(scores.astype(np.float32), hints.shape[::-1]).argmax(axis=-1)]


def strokes():
    image, truth = datasets.mosaic((512, 512), 3, "photos", colour=True)
    rows, columns = np.indices(truth.shape)
    hints = np.where(((rows + 64) % 128 < 3) & ((columns + 88) % 170 < 40), truth, 0).astype(np.uint8)

    def ours():
        extractor.recent_tokens.clear()  # or every run but the first would skip the network
        return texseg.segment(image, 3, hints=hints, features=Deep(weights.PINNED)).labels

    def check(*labels):
        ours, theirs = (np.mean(found == truth) for found in labels)
        return Quality(ours >= theirs - 0.005, f"{ours:.1%} / {theirs:.1%} right")

    theirs = partial(regression_on_tokens, image, hints)
    return Race("Strokes with `deep`, 512² colour", "DINOv2 and logistic regression", ours, theirs, 2, check)


def save_expected():
    pixels, patches = (210, 280), [(0, 0), (3, 17), (8, 9), (14, 19)]
    found = reference_tokens(data.astronaut()[: pixels[0], : pixels[1]])
    first_entries = [found[patch][:12].astype(float).round(4).tolist() for patch in patches]
    EXPECTED.write_text(json.dumps({"pixels": pixels, "patches": patches, "tokens": first_entries}) + "\n")


ROWS = {"float32": partial(tokens, False), "int8": partial(tokens, True), "strokes": strokes}

if __name__ == "__main__":
    if sys.argv[1:] == ["--save"]:
        save_expected()
    else:
        main(ROWS)
