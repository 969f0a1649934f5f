"""Fit MERGING, the weights of the cost of merging two parts: python -m tuning.merging DATA

An evolution strategy starts from the present weights. It lowers the mean over the sets of the logarithm of
their error, which is taken on the nodes, with no reassignment between merges.
"""

from multiprocessing import Pool

import numpy as np
from labelled_sets import blemished
from scipy.optimize import linear_sum_assignment

from texseg.methods.adaptive.coarse import Regions
from texseg.methods.adaptive.merging import TIDY_AT
from texseg.methods.adaptive.metric import class_sums
from texseg.methods.adaptive.weights import IN_CONTEXT, MERGING
from texseg.numerics.raster import block_means
from tuning.examples import folds, labelled_sets, score_name, study_of

STEPS, TRIALS, NOISE, RATE = 60, 500, 0.15, 0.02
LEAST_ERROR = 0.04  # so that a set which is all but solved does not outweigh the rest


def starting_points(case):
    """Each hierarchy's sums at each stage, with every part's count of each true class."""
    regions = Regions(*study_of(case), len(case.classes), None)
    node, rows = regions.cells.sample.node, []
    for window in regions.cells.sample.windows:
        shares = block_means(np.equal.outer(case.classes, window.crop(case.truth)), node)
        rows.append(shares[:, window.valid_blocks(node)].T)
    stages = [
        cuts[k]
        for cuts in (member.in_context for member in regions.ensemble.members())
        for k in {max(cuts), TIDY_AT}
        if k in cuts and k > len(case.classes)
    ]
    return [(cut.tally, class_sums(np.concatenate(rows), cut.parts.labels, len(cut.parts))) for cut in stages]


def score(start, weights, name):
    tally, truth = start
    owners = tally.merges(weights, len(truth) - truth.shape[1])[0][-1]
    table = np.equal.outer(np.unique(owners), owners) @ truth
    matched = linear_sum_assignment(table, maximize=True)
    if score_name(name) == "accuracy":
        return table[matched].sum() / table.sum()
    return (table / (table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table + 1e-9))[matched].mean()


def mean_score(starts, weights, name):
    return np.mean([score(start, weights, name) for start in starts[name]])


def fit(starts, names):
    rng, weights, later = np.random.default_rng(0), IN_CONTEXT.copy(), []
    chances = np.array([1 / (LEAST_ERROR + 1 - mean_score(starts, weights, name)) for name in names])
    for _ in range(STEPS):
        slope = np.zeros_like(weights)
        for name in rng.choice(names, TRIALS, p=chances / chances.sum()):
            start, change = starts[name][rng.integers(len(starts[name]))], rng.normal(size=weights.shape)
            slope += change * (
                score(start, weights + NOISE * change, name) - score(start, weights - NOISE * change, name)
            )
        weights += RATE * slope
        weights *= np.linalg.norm(IN_CONTEXT) / np.linalg.norm(weights)  # only their ratios matter
        later.append(weights.copy())
    return np.mean(later[STEPS // 2 :], axis=0).round(2)


def main():
    starts = {}
    with Pool() as pool:
        for name, cases in labelled_sets(__doc__).items():
            cases += [blemished(case) for case in cases[::3] if case.truth.ndim == 2]
            starts[name] = [start for found in pool.map(starting_points, cases) for start in found]
    weights = fit(starts, list(starts))
    print(f"{'Set':14} before   left out   fitted")
    for fold in folds(starts):
        without = fit(starts, [name for name in starts if name not in fold])
        for name in fold:
            print(
                f"{name:14}",
                *(f"{100 * mean_score(starts, w, name):8.1f}" for w in (IN_CONTEXT, without, weights)),
            )
    print(dict(zip(MERGING, map(tuple, weights.T.tolist()), strict=True)))


if __name__ == "__main__":
    main()
