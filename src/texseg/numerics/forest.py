"""Extremely randomised trees (Geurts et al., 2006): grown by scikit-learn, and kept as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from texseg.arrays import Array, kernel_array
from texseg.base.errors import TexsegError
from texseg.base.threads import checkpoint, parallel_map

_PIECE = 1 << 14  # pixels in one thread's turn
_FEW_CLASSES = 6  # with more, a regressor's work on each outweighs the checks that it saves
_LEAST_WEIGHT = 1024


@dataclass(frozen=True)
class Forest:
    """Every pixel begins in a tree's leaf 0. Its split ``s`` moves some of one leaf's to leaf ``s + 1``."""

    splits: Array  # int32 (trees, splits, 2): the leaf that is split, or -1 past the last, and the entry
    thresholds: Array  # float32 (trees, splits): pixels whose entry is greater move
    leaves: Array  # uint8 (trees, splits + 1): each leaf's class
    n_classes: int

    @classmethod
    def grown(
        cls,
        rows: Array,
        labels: Array,
        n_classes: int,
        n_trees: int,
        most_leaves: int,
        seed: int,
    ) -> "Forest":
        """From ``rows`` of features and their ``labels`` from 0, with each class weighing the same."""
        classes, numbers = np.unique(labels, return_inverse=True)
        splits = np.zeros((n_trees, most_leaves - 1, 2), np.int32)
        splits[..., 0] = -1
        thresholds, leaves = (
            np.zeros(splits.shape[:2], np.float32),
            np.zeros((n_trees, most_leaves), np.uint8),
        )
        for index, tree in enumerate(_trees(rows, numbers, n_trees, most_leaves, seed)):
            places, inner = _leaf_numbers(tree), tree.children_left >= 0
            count, shares = np.count_nonzero(inner), tree.value.reshape(len(places), -1)
            splits[index, :count, 0], splits[index, :count, 1] = places[inner], tree.feature[inner]
            thresholds[index, :count] = tree.threshold[inner]
            leaves[index, places[~inner]] = classes[shares[~inner].argmax(axis=1)]
        return cls(splits, thresholds, leaves, n_classes)

    def shares(self, maps: Array) -> Array:
        """Each class's share of the votes, float32 ``(classes, *shape)``, from ``(entries, *shape)``."""
        from texseg.kernels.forest import add_votes

        table = kernel_array(maps).reshape(len(maps), -1)
        self._check_bounds(len(table))
        shares, count = np.zeros((self.n_classes, table.shape[1]), np.float32), table.shape[1]

        def vote(start: int) -> None:
            stop = min(start + _PIECE, count)
            add_votes(table, start, stop, self.splits, self.thresholds, self.leaves, shares)

        parallel_map(vote, range(0, count, _PIECE))
        return shares.reshape(-1, *maps.shape[1:])

    def _check_bounds(self, n_entries: int) -> None:
        """The kernel checks none, and the arrays may come from a file."""
        trees, count = self.thresholds.shape
        shaped = self.splits.shape == (trees, count, 2) and self.leaves.shape == (trees, count + 1)
        if (
            not shaped
            or self.leaves.max() >= self.n_classes
            or not np.isin(self.splits[..., 1], range(n_entries)).all()
        ):
            raise TexsegError("the model's trees do not fit its features or classes")


def _trees(rows: Array, labels: Array, n_trees: int, most_leaves: int, seed: int) -> list[Any]:
    """One at a time, since the library's forests spend longer on checks than on such small tables.

    So does its classifier, with few classes. The squared error of one-hot labels is the Gini impurity too,
    and a regressor checks less.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    rows, counts = np.asfortranarray(rows, np.float32), np.bincount(labels)
    # Whole numbers add up exactly, so that rounding never makes a pure leaf look mixed.
    weights = np.rint(_LEAST_WEIGHT * counts.max() / counts)[labels]
    kind, targets = ExtraTreeClassifier, labels
    if len(counts) <= _FEW_CLASSES:
        kind, targets = ExtraTreeRegressor, np.eye(len(counts))[labels]
    grower = kind(max_features="sqrt", max_leaf_nodes=most_leaves, random_state=np.random.RandomState(seed))
    trees = []
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for _ in range(n_trees):
            checkpoint()
            trees.append(grower.fit(rows, targets, weights, check_input=False).tree_)
    return trees


def _leaf_numbers(tree: Any) -> Array:
    """For each node of a scikit-learn tree, the leaf that its pixels are in. Parents precede children."""
    numbers, count = [0] * tree.node_count, 0
    children = zip(tree.children_left.tolist(), tree.children_right.tolist(), strict=True)
    for node, (left, right) in enumerate(children):
        if left >= 0:
            count += 1
            numbers[left], numbers[right] = numbers[node], count
    return np.array(numbers)
