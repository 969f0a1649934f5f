"""Fit BLEND, the weights of a class's logit under strokes: python -m tuning.blending DATA [--features deep]

The weights raise a smooth mean IoU, on painted images and on the others of their studies. One factor on all of
them then sets the probabilities, by the least calibration error on those others.
"""

from multiprocessing import Pool

import numpy as np
from labelled_sets import UNSHARED_CLASSES, painted_and_others, strokes
from scipy.optimize import minimize, minimize_scalar
from scipy.special import softmax

import texseg
from texseg.base import boxes
from texseg.methods.taught.senses import Senses
from texseg.study.source import sources_of
from texseg.study.study import steps_of
from texseg.study.window import Window
from tuning.examples import arguments, folds, real_and_mosaics

PIXELS = 3000  # of each image
SHARPNESS, RIDGE = 3, 1e-4


def terms_of(model, case, numbers, hints=None):
    """The terms ``(terms, classes, pixels)`` at some pixels, those pixels' true classes, and the terms' names."""
    options = case.options
    mask = options.pop("mask")
    sources = sources_of(texseg.as_image(case.image, **options), mask, hints, model.spacing, model.unit)
    (source,) = model.corrections.applied(sources)
    window = Window(source, boxes.whole(source.shape), model.scaling, steps_of(model.spacing, model.ndim))
    labeller, senses, truth = model.labeller, Senses.of(model.extractor), window.crop(case.truth)
    places = np.random.default_rng(0).choice(np.flatnonzero(truth), PIXELS)
    maps = labeller.terms(window, senses)
    rows = np.array([values.reshape(len(values), -1)[:, places] for values in maps.values()])
    return rows, np.searchsorted(numbers, truth.ravel()[places]), list(maps)


def alone(case, features):
    hints = strokes(case.truth, case.classes)
    return terms_of(case.segment(hints=hints, features=features, workers=1).model, case, case.classes, hints)


def taught(cases, features):
    numbers, painted, others = painted_and_others(cases)
    options = painted[0].options | {"mask": [case.mask for case in painted], "check_units": False}
    hints = [strokes(case.truth, numbers) for case in painted]
    model = texseg.fit([case.image for case in painted], hints=hints, features=features, **options)
    rows, truths, names = zip(*(terms_of(model, case, numbers) for case in others), strict=True)
    return np.concatenate(rows, axis=2), np.concatenate(truths), names[0]


def overlap(chances, truth):
    """The mean IoU of probabilities ``(classes, pixels)``, and its slope along each."""
    true = truth == np.arange(len(chances))[:, None]
    shared, sizes = (chances * true).sum(axis=1, keepdims=True), true.sum(axis=1, keepdims=True)
    union = chances.sum(axis=1, keepdims=True) + sizes - shared + 1e-6
    weights = (sizes > 0) / np.count_nonzero(sizes)
    return float((weights * shared / union).sum()), weights * (true / union - ~true * shared / union**2)


def fit(groups):
    """``groups`` are lists of examples, and each weighs the same."""

    def loss(weights):
        total, slope = RIDGE * weights @ weights, 2 * RIDGE * weights
        for group in groups:
            for rows, truth, _ in group:
                chances = softmax(SHARPNESS * np.tensordot(weights.astype(np.float32), rows, 1), axis=0)
                score, along = overlap(chances, truth)
                along = SHARPNESS * chances * (along - (along * chances).sum(axis=0))
                total -= score / len(group) / len(groups)
                slope -= np.tensordot(rows, along.astype(np.float32), 2) / len(group) / len(groups)
        return total, slope

    count = len(groups[0][0][0])
    return minimize(
        loss, np.full(count, 0.3), jac=True, bounds=[(0, None)] * count, options={"maxiter": 25}
    ).x


def mean_iou(group, weights):
    def score(rows, truth, _):
        logits = np.tensordot(weights, rows, 1)
        return overlap(logits == logits.max(axis=0), truth)[0]

    return 100 * np.mean([score(*example) for example in group])


def calibration_error(example, weights):
    rows, truth, _ = example
    chances = softmax(np.tensordot(weights, rows, 1), axis=0)
    confidence = chances.max(axis=0)
    gaps = np.bincount(
        (10 * confidence).astype(int).clip(0, 9), confidence - (chances.argmax(axis=0) == truth)
    )
    return np.abs(gaps).sum() / len(truth)


def calibrated(examples, names):
    weights = fit([group for (name, _), group in examples.items() if name in names])
    studies = [group[0] for (name, task), group in examples.items() if name in names and task == "taught"]

    def error(factor):
        return np.mean([calibration_error(study, factor * weights) ** 2 for study in studies])

    return minimize_scalar(error, bounds=(0.05, 5)).x * weights


def measured(asked):
    sets, examples = real_and_mosaics(asked.data), {}
    with Pool() as pool:
        for name, cases in sets.items():
            if asked.features == "texture" or cases[0].truth.ndim == 2:
                examples[name, "strokes"] = pool.starmap(alone, [(case, asked.features) for case in cases])
    for name, cases in sets.items():
        if name not in UNSHARED_CLASSES and cases[0].truth.ndim == 2:
            examples[name, "taught"] = [taught(cases, asked.features)]
    return examples


def report(examples):
    names = list(dict.fromkeys(name for name, _ in examples))
    weights = calibrated(examples, names)
    print(f"{'Mean IoU':24}left out   fitted  Calibration error, left out")
    for fold in folds(names):
        without = calibrated(examples, [name for name in names if name not in fold])
        for (name, task), group in examples.items():
            if name in fold:
                error = f"{calibration_error(group[0], without):8.2f}" * (task == "taught")
                print(
                    f"{name:14}{task:8}", *(f"{mean_iou(group, w):8.1f}" for w in (without, weights)), error
                )
    print(dict(zip(next(iter(examples.values()))[0][2], weights.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    report(measured(arguments(__doc__, features="texture")))
