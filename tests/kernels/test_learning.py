"""The classifier's kernels, against slow and obvious references."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from sklearn.tree import ExtraTreeClassifier

from texseg import TexsegError
from texseg.features.scale_space import shapes_of
from texseg.kernels.consensus import most_typical
from texseg.numerics.forest import Forest
from texseg.numerics.guided import guided
from texseg.numerics.raster import Raster


@pytest.mark.parametrize("most_leaves", [6, 300])
def test_a_forest_votes_as_scikit_learn_s_trees_do(most_leaves):
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 1, 3], 400, p=[0.6, 0.3, 0.1])
    rows = np.float32(rng.normal(size=(400, 9)) + rng.normal(size=(4, 9))[labels])
    maps = rng.normal(size=(9, 131, 157)).astype(np.float32)
    tree = ExtraTreeClassifier(max_leaf_nodes=most_leaves, random_state=np.random.RandomState(5))
    weights = np.rint(1024 * np.bincount(labels).max() / np.bincount(labels)[labels])
    votes = [tree.fit(rows, labels, weights).predict(maps.reshape(9, -1).T) for _ in range(7)]
    expected = np.equal.outer(np.arange(4), votes).mean(axis=1).reshape(4, 131, 157)
    np.testing.assert_allclose(
        Forest.grown(rows, labels, 4, 7, most_leaves, 5).shares(maps), expected, atol=1e-6
    )


@pytest.mark.parametrize("n_classes", [2, 6, 7, 40])
def test_every_tree_gives_its_own_rows_back(n_classes):
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(200, 9)).astype(np.float32), 1 + rng.integers(n_classes, size=200)
    shares = Forest.grown(rows, labels, n_classes + 1, 4, 256, 0).shares(rows.T)
    assert np.all(shares[labels, np.arange(200)] == 1)


def test_trees_that_point_past_their_features_are_refused():
    forest = Forest.grown(np.eye(4, dtype=np.float32), np.arange(4), 4, 2, 8, 0)
    for damaged in (replace(forest, splits=forest.splits + np.int32([0, 9])), replace(forest, n_classes=2)):
        with pytest.raises(TexsegError, match="do not fit"):
            damaged.shares(np.zeros((4, 5), np.float32))


@pytest.mark.parametrize(("shape", "steps"), [((30, 41), (1.0, 1.0)), ((9, 12, 23), (2.0, 1.0, 1.0))])
def test_slope_and_curvature(shape, steps):
    values, ones = np.random.default_rng(0).normal(size=shape).astype(np.float32), (1,) * len(shape)
    found = shapes_of(Raster(values, ones, ones), ones, steps, (0,) * len(shape)).values
    slopes = np.gradient(values, *steps)
    hessian = np.array([np.gradient(slope, *steps) for slope in slopes])
    for axis, step in enumerate(steps):
        hessian[axis, axis] = ndimage.correlate1d(values, [1, -2, 1], axis) / step**2
    bends = np.linalg.eigvalsh(np.moveaxis(hessian, (0, 1), (-2, -1)))
    mean = bends.mean(axis=-1)
    spread = np.sqrt(np.square(bends - mean[..., None]).sum(axis=-1) / 2)
    expected = np.array(
        [np.sqrt(2 * np.linalg.norm(slopes, axis=0)), mean + spread, mean - spread, abs(mean)]
    )
    np.testing.assert_allclose(found, expected[:, *[slice(1, -1)] * len(shape)], atol=1e-4)


def test_the_guided_filter_is_a_local_regression():
    maps, guide = np.split(np.random.default_rng(0).random((3, 20, 24), np.float32), [2])
    found = guided(maps, guide[0], (1, 1), 2, 0.01, np.ones((20, 24), bool))

    def mean(values):
        return ndimage.uniform_filter(values, (1, 5, 5))

    slope = (mean(guide * maps) - mean(guide) * mean(maps)) / (mean(guide**2) - mean(guide) ** 2 + 0.01)
    expected = mean(slope) * guide + mean(mean(maps) - slope * mean(guide))
    np.testing.assert_allclose(found[:, 4:-4, 4:-4], expected[:, 4:-4, 4:-4], atol=1e-5)


def test_the_most_typical_partition_is_the_one_that_the_others_stray_from():
    rng = np.random.default_rng(0)
    typical = rng.integers(3, size=300)
    table = np.where(rng.random((5, 300)) < 0.2, rng.integers(3, size=(5, 300)), typical)
    table[3] = 2 - typical
    assert most_typical(table.astype(np.uint8), 3)[0] == 3
