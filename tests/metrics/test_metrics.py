import itertools

import numpy as np
import pytest
from scipy import ndimage
from sklearn import metrics as sklearn_metrics

from texseg import datasets, metrics
from texseg.base.errors import TexsegError


def flawed(shape, n_labels, seed=0):
    """A truth of four classes, and labels that are shifted, speckled and numbered otherwise."""
    rng = np.random.default_rng(seed)
    truth = datasets.regions(shape, 4, seed=seed)
    labels = np.roll(truth, 3, axis=0) * 3 % n_labels + 1
    return np.where(rng.random(shape) < 0.02, rng.integers(1, n_labels + 1, shape), labels), truth


@pytest.mark.parametrize("shape", [(40, 50), (12, 14, 16)])
def test_matched_scores_agree_with_scikit_learn_on_the_best_numbering(shape):
    labels, truth = (classes.ravel() for classes in flawed(shape, 4))
    numberings = [np.array([0, *order])[labels] for order in itertools.permutations(range(1, 5))]
    best = max(numberings, key=lambda numbering: (numbering == truth).sum())
    assert metrics.accuracy(labels, truth) == pytest.approx(sklearn_metrics.accuracy_score(truth, best))
    assert metrics.dice(labels, truth) == pytest.approx(
        sklearn_metrics.f1_score(truth, best, average="macro")
    )
    iou = sklearn_metrics.jaccard_score(truth, best, average="macro")
    assert metrics.mean_iou(labels, truth) == pytest.approx(iou)


@pytest.mark.parametrize("n_labels", [1, 2, 7])
def test_adjusted_rand_agrees_with_scikit_learn(n_labels):
    labels, truth = flawed((600, 500), n_labels)
    expected = sklearn_metrics.adjusted_rand_score(truth.ravel(), labels.ravel())
    assert metrics.adjusted_rand(labels, truth) == pytest.approx(expected)


def test_a_class_with_no_label_scores_nothing():
    scores = metrics.score(np.ones((2, 4), int), [[1, 1, 1, 2]] * 2)
    assert (scores["accuracy"], scores["mean_iou"], scores["boundary_f"]) == (0.75, 0.375, 0)


def test_consistency_errors_follow_their_definition():
    labels, truth = (classes.ravel() for classes in flawed((20, 20), 3))
    same_label, same_class = labels[:, None] == labels, truth[:, None] == truth
    one_way = (same_label & ~same_class).sum(axis=1) / same_label.sum(axis=1)
    other_way = (same_class & ~same_label).sum(axis=1) / same_class.sum(axis=1)
    scores = metrics.prague(labels, truth)
    assert scores["gce"] == pytest.approx(min(one_way.mean(), other_way.mean()))
    assert scores["lce"] == pytest.approx(np.minimum(one_way, other_way).mean())


def test_correct_split_and_merged_classes():
    truth = [1, 1, 2, 2, 2, 3, 3, 3, 4, 4]
    labels = [1, 1, 2, 2, 3, 4, 4, 4, 4, 4]
    scores = metrics.prague(labels, truth)
    assert (scores["cs"], scores["os"], scores["us"]) == (0.2, 0.3, 0.5)


@pytest.mark.parametrize("shape", [(40, 50), (12, 14, 16)])
@pytest.mark.parametrize("tolerance", [0, 1.5, 2])
def test_boundary_f_agrees_with_a_distance_transform(shape, tolerance):
    labels, truth = flawed(shape, 4)
    found, true = (
        np.any([np.diff(c, axis=axis, append=c.take([-1], axis)) for axis in range(c.ndim)], axis=0)
        for c in (labels, truth)
    )
    precision = (ndimage.distance_transform_edt(~true)[found] <= tolerance).mean()
    recall = (ndimage.distance_transform_edt(~found)[true] <= tolerance).mean()
    expected = 2 / (1 / precision + 1 / recall)
    assert metrics.boundary_f(labels, truth, tolerance=tolerance) == pytest.approx(expected)


@pytest.mark.parametrize("renumber", [lambda c: c * 1000, lambda c: -c, np.float32, np.uint64])
def test_the_numbers_that_name_classes_do_not_matter(renumber):
    labels, truth = flawed((40, 50), 5)
    renumbered = metrics.score(renumber(labels), renumber(truth.astype(int)))
    assert renumbered == pytest.approx(metrics.score(labels, truth))


def test_unlabelled_truth_is_left_out():
    labels, truth = flawed((40, 50), 4)
    truth[:, 30:] = 0
    assert metrics.score(labels, truth) == metrics.score(labels[:, :30], truth[:, :30])


def test_zero_can_be_a_class():
    labels, truth = [2, 2, 2, 2], np.array([0, 0, 0, 1])
    assert metrics.accuracy(labels, truth) == 1
    assert metrics.accuracy(labels, truth, ignore=None) == metrics.accuracy(labels, truth > 0) == 0.75


def test_dice_of_two_masks_is_not_matched():
    mask = np.array([True, True, False, False])
    assert metrics.dice(mask, ~mask) == 0
    assert metrics.dice(mask, [True, False, False, False]) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("labels", "truth", "cause"),
    [
        (np.ones((2, 3)), np.ones((3, 2)), r"\(2, 3\).*\(3, 2\)"),
        ([1, 2], [0, 0], "no labelled pixels"),
        ([0.5, 1], [1, 2], "whole numbers"),
        (np.arange(5000), np.ones(5000), "not 5000"),
    ],
)
def test_bad_maps_name_their_cause(labels, truth, cause):
    with pytest.raises(TexsegError, match=cause):
        metrics.score(labels, truth)
