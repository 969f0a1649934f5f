"""Fit SPLITTING, the log odds from which the number of classes is chosen: python -m tuning.splitting DATA

A softmax over the scores gives each K a chance. The weights lower the mean over the sets of the error that
is then to be expected, each set's taken against its error at the best K.
"""

from multiprocessing import Pool

import numpy as np
from labelled_sets import MOSAICS
from scipy.optimize import minimize
from scipy.special import softmax

from texseg import metrics
from texseg.methods.adaptive.coarse import Regions
from texseg.methods.adaptive.weights import SPLITTING
from tuning.examples import folds, labelled_sets, score_name, single_textures, study_of

MOST_CLASSES, STARTS = 15, 8
RIDGE, LEAST_ERROR = 0.0001, 0.05
MOSAIC_WEIGHT = 6  # only there is the true number of classes beyond doubt


def levels(job):
    """For each K from 1: the sum of the cues of its splits, and its score."""
    name, case = job
    cues = Regions(*study_of(case), None, None).split_cues()
    model = case.segment("auto", detail="coarse", workers=1).model
    result, score = model.apply(case.image, **case.options, workers=1), getattr(metrics, score_name(name))
    counts = range(1, min(MOST_CLASSES, len(cues) + 1) + 1)
    scores = [score(result.with_classes(k).labels, case.truth) for k in counts]
    if name in ("single", "generated"):  # any other count is plainly wrong
        scores = np.equal(counts, len(case.classes)) * scores
    return [cues[k] for k in counts[1:]], np.array(scores)


def summed(cues, names=tuple(SPLITTING)):
    return np.cumsum([np.zeros(len(names)), *([split[name] for name in names] for split in cues)], axis=0)


def fit(examples, names):
    def loss(weights):
        total, slope = RIDGE * weights @ weights, 2 * RIDGE * weights
        for name in names:
            error = LEAST_ERROR + 1 - np.mean([scores.max() for _, scores in examples[name]])
            weight = MOSAIC_WEIGHT if name in MOSAICS else 1
            for cues, scores in examples[name]:
                chances = softmax(cues @ weights)
                regrets = weight * (scores.max() - scores) / (error * len(examples[name]) * len(names))
                total += chances @ regrets
                slope += (chances * (regrets - chances @ regrets)) @ cues
        return total, slope

    # The loss has several minima.
    starts = np.random.default_rng(0).normal(0, 2, (STARTS, examples[names[0]][0][0].shape[1]))
    return min(
        (minimize(loss, start, jac=True, method="L-BFGS-B") for start in starts), key=lambda found: found.fun
    ).x.round(2)


def mean_score(examples, weights):
    return 100 * np.mean([scores[(cues @ weights).argmax()] for cues, scores in examples])


def measured():
    with Pool() as pool:
        sets = labelled_sets(__doc__) | {"single": single_textures()}
        return {name: pool.map(levels, [(name, case) for case in cases]) for name, cases in sets.items()}


def report(examples, cue_names):
    weights = fit(examples, list(examples))
    print(f"{'Set':14} best K  left out   fitted")
    for fold in folds(examples):
        without = fit(examples, [name for name in examples if name not in fold])
        for name in fold:
            best = 100 * np.mean([scores.max() for _, scores in examples[name]])
            print(
                f"{name:14}{best:7.1f}",
                *(f"{mean_score(examples[name], w):8.1f}" for w in (without, weights)),
            )
    print(dict(zip(cue_names, weights.tolist(), strict=True)))


if __name__ == "__main__":
    report(
        {name: [(summed(cues), scores) for cues, scores in found] for name, found in measured().items()},
        SPLITTING,
    )
