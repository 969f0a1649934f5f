"""Accuracy on labelled sets, which `labelled_sets.py` describes.

    python benchmarks/accuracy.py DATA                       # every set, each image alone, with K given
    python benchmarks/accuracy.py DATA real --task auto --seeds 0 1 2
    python benchmarks/accuracy.py DATA skin --copy blemished

Tasks:
  given       each image alone, with its true number of classes
  auto        the same, with no number given
  strokes     each image alone, with three short strokes on each class
  study       one model for the whole set, and one matching of its classes to the truth
  taught      one model from strokes on a quarter of the images, scored on the others
  stability   how many labels stay under another seed, and under a flip
  confidence  how well confidence, and distance from a boundary, rank right pixels above wrong ones (AUROC)
  gabor, tone  the peers, with K given: K-means on Gabor energy and colour (2-D), or on smoothed tone
  speed       the time that a picture's middle 512² takes, as a share of the `gabor` peer's
  exposure    the labels that change when a model fitted on every other image gets the rest at other gains
  boxes       the median change in a lesion's volume, over boxes with margins of 3 to 15 voxels

Figures are in percent: means over the images, or for a study pooled over them.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import labelled_sets
import numpy as np
from baseline import baseline, tone_baseline
from labelled_sets import COPIES, expected_calibration_error, painted_and_others, strokes
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import roc_auc_score
from timing import medians, print_header, print_row

import texseg
from texseg import metrics

EXPOSURES = (0.9, 0), (0.8, 0.3), (0.5, 0.6), (2, -1)  # gains, and offsets in standard deviations


def matched_scores(labels, truth):
    scores = {"Mean IoU": metrics.mean_iou(labels, truth), "Accuracy": metrics.accuracy(labels, truth)}
    return scores | {"CS": metrics.prague(labels, truth)["cs"]}


def numbered_scores(labels, truth, numbers):
    """Label 1 must be the class ``numbers[0]``, and so on."""
    found, true = np.r_[0, numbers][labels[truth > 0]], truth[truth > 0]
    overlaps = [
        np.sum((found == k) & (true == k)) / np.sum((found == k) | (true == k)) for k in np.unique(true)
    ]
    return {"Mean IoU": np.mean(overlaps), "Accuracy": np.mean(found == true)}


def given(case, settings):
    return matched_scores(case.segment(**settings).labels, case.truth)


def by_peer(peer, case, settings):
    return matched_scores(peer(case.image, len(case.classes), **case.options), case.truth)


def auto(case, settings):
    result = case.segment("auto", **settings)
    return matched_scores(result.labels, case.truth) | {
        "K within 1": abs(result.n_classes - len(case.classes)) <= 1
    }


def with_strokes(case, settings):
    labels = case.segment(hints=strokes(case.truth, case.classes), **settings).labels
    return numbered_scores(labels, case.truth, case.classes)


def stability(case, settings):
    first, reseeded = (case.segment(**settings | {"seed": settings["seed"] + more}).labels for more in (0, 1))
    flipped = case.flipped().segment(**settings).labels[:, ::-1]
    return {"Another seed": metrics.accuracy(reseeded, first), "A flip": metrics.accuracy(flipped, first)}


def speed(case, settings):
    middle = tuple(slice(max(side - 512, 0) // 2, (side + 512) // 2) for side in case.truth.shape)
    part = replace(case, image=case.image[middle], mask=None if case.mask is None else case.mask[middle])
    peer = partial(baseline, part.image, len(case.classes), **part.options)
    ours, theirs = medians((partial(part.segment, **settings), peer), 3, 10)
    return {"Time": ours / theirs}


def confidence(case, settings):
    result, known = case.segment(**settings), case.truth > 0
    labels, names = result.labels, np.zeros(result.n_classes + 1, int)
    rows, columns = linear_sum_assignment(metrics.overlaps(labels, case.truth), maximize=True)
    names[np.unique(labels[known])[rows]] = case.classes[columns]
    right = (names[labels] == case.truth)[known]
    spread = labels[tuple(ndimage.distance_transform_edt(labels == 0, return_indices=True)[1])]
    depth = ndimage.distance_transform_edt(ndimage.morphological_gradient(spread, 3) == 0)
    maps = {"Confidence": result.confidence, "Distance from a boundary": depth}
    return {name: roc_auc_score(right, values[known]) for name, values in maps.items()}


def study(cases, settings, taught=False):
    numbers, painted, others = painted_and_others(cases)
    fitted, scored = (painted, others) if taught else (cases, cases)
    hints = [strokes(case.truth, numbers) for case in painted] if taught else None
    options = fitted[0].options | {"mask": [case.mask for case in fitted]}
    model = texseg.fit([case.image for case in fitted], len(numbers), hints=hints, **options, **settings)
    labels, confidence = [], []
    for case in scored:
        result = model.apply(case.image, **case.options)
        labels.append(result.labels[case.truth > 0])
        confidence.append(result.confidence[case.truth > 0] if taught else [])
    labels, truth = np.concatenate(labels), np.concatenate([case.truth[case.truth > 0] for case in scored])
    if not taught:
        return matched_scores(labels, truth)
    error = expected_calibration_error(np.concatenate(confidence), numbers[labels - 1] == truth)
    return numbered_scores(labels, truth, numbers) | {"Calibration error": error}


def exposure(cases, settings):
    fitted = cases[::2]
    options = fitted[0].options | {"mask": [case.mask for case in fitted]}
    model = texseg.fit(
        [case.image for case in fitted], len(painted_and_others(cases)[0]), **options, **settings
    )
    changes = []
    for case in cases[1::2]:
        plain, spread = model.apply(case.image, **case.options).labels, case.image.std()
        for gain, offset in EXPOSURES:
            labels = model.apply(np.float32(gain) * case.image + offset * spread, **case.options).labels
            changes.append(np.mean((labels != plain)[plain > 0]))
    return {"Mean change": np.mean(changes), "Greatest": np.max(changes)}


def boxes(folder, settings):
    changes = []
    for path in sorted(folder.glob("images/*.nii.gz")):
        loose = (labelled_sets.volume_case(path, folder / "truth" / path.name, n) for n in (3, 6, 10, 15))
        volumes = [np.count_nonzero(case.segment(**settings).labels == 2) for case in loose]
        changes.append(np.ptp(volumes) / np.median(volumes))
    return {"Change in volume": np.median(changes)}


EACH_ALONE = {
    "given": given,
    "auto": auto,
    "strokes": with_strokes,
    "stability": stability,
    "confidence": confidence,
    "speed": speed,
    "gabor": partial(by_peer, baseline),
    "tone": partial(by_peer, tone_baseline),
}


def measure(folder, task, copy, settings):
    """A list of scores, which is empty where the task does not apply to the set."""
    if task == "boxes":
        return [boxes(folder, settings)]
    if folder.name in labelled_sets.NEEDS_STROKES and task not in ("strokes", "taught"):
        return []
    cases = labelled_sets.cases(folder)
    if task in ("gabor", "speed") and cases[0].truth.ndim == 3:
        return []
    if copy:
        cases = [COPIES[copy](case) for case in cases if case.truth.ndim == 2]
    if task in EACH_ALONE:
        return [EACH_ALONE[task](case, settings) for case in cases]
    if folder.name in labelled_sets.UNSHARED_CLASSES:
        return []
    return [exposure(cases, settings) if task == "exposure" else study(cases, settings, task == "taught")]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help="names, or `real` or `mosaics`")
    parser.add_argument(
        "--task", default="given", choices=[*EACH_ALONE, "study", "taught", "exposure", "boxes"]
    )
    parser.add_argument("--copy", choices=COPIES, help="alter each picture first")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    for name in ("features", "method", "detail"):
        parser.add_argument(f"--{name}")
    asked = parser.parse_args()
    settings = {name: value for name in ("features", "method", "detail") if (value := getattr(asked, name))}
    means = []
    for name in labelled_sets.set_names(asked.data, asked.sets):
        runs = (
            measure(asked.data / name, asked.task, asked.copy, settings | {"seed": s}) for s in asked.seeds
        )
        if scores := [score for run in runs for score in run]:
            if not means:
                print_header(("Set", *scores[0]))
            means.append(100 * np.mean([list(score.values()) for score in scores], axis=0))
            print_row((name, *(f"{value:.1f}" for value in means[-1])))
    print_row(("Mean", *(f"{value:.1f}" for value in np.mean(means, axis=0))))


if __name__ == "__main__":
    main()
