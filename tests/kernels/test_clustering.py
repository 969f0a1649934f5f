"""The kernels that the two readings cluster with, against plain NumPy and scikit-learn."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from texseg.kernels.messages import cheapest
from texseg.kernels.phases import tally_phases
from texseg.kernels.tallies import centred_rows, paired_products
from texseg.numerics.kmeans import covering, seeded


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("width", [8, 24])
def test_the_cheapest_column_is_the_first_of_the_least(width):
    costs = noise(200, width).round()
    np.testing.assert_array_equal(cheapest(costs), costs.argmin(axis=1))


@pytest.mark.parametrize("count", [30, 64, 333])
def test_seeds_are_vectors_and_each_vector_has_its_nearest(count):
    table = np.hstack([noise(5, count), np.full((5, 7), 100, np.float32)])
    centres, labels = seeded(table, 9, np.random.default_rng(0), count)
    vectors = table.T[:count]
    assert len(centres) == 9 and all((vectors == centre).all(axis=1).any() for centre in centres)
    np.testing.assert_array_equal(labels, pairwise_distances_argmin(vectors, centres))


def test_a_covering_is_a_few_steps_of_k_means_from_its_seeds():
    table = noise(5, 333)
    start = seeded(table, 6, np.random.default_rng(0))[0]
    expected = KMeans(6, init=start, n_init=1, max_iter=3, tol=0).fit(table.T)
    centres, labels = covering(table, 6, np.random.default_rng(0), 3)
    np.testing.assert_allclose(centres, expected.cluster_centers_, atol=1e-5)
    np.testing.assert_array_equal(labels, expected.labels_)


@pytest.mark.parametrize("places", [1, 5])
def test_phases_are_tallied_with_more_weight_near_a_boundary(places):
    tones, centres, weights, penalties = noise(2, 5, 150), noise(3, 2), abs(noise(150)), abs(noise(3))
    squares = np.square(tones[:, :places] - centres[..., None, None]).sum(axis=1)
    nearest = (squares + penalties[:, None, None]).argmin(axis=0)
    differs = nearest != nearest[0]
    counted = weights * (0.1 + differs.any(axis=0) if places > 1 else 1)
    columns = np.vstack([tones[:, 0], squares[nearest[0], 0, np.arange(150)], np.ones(150)])
    labels, sums, crossings = tally_phases(tones, places, weights.astype(float), 0.1, centres, penalties)
    np.testing.assert_array_equal(labels, nearest[0])
    np.testing.assert_allclose(sums, np.eye(3)[labels].T @ (counted * columns).T, atol=1e-4)
    np.testing.assert_array_equal(crossings, differs.sum(axis=1))


def test_centred_rows_and_the_products_of_their_pairs():
    table, mean, pairs = noise(21, 150), noise(21), np.random.default_rng(0).integers(150, size=(2, 40))
    rows = centred_rows(table, mean)
    np.testing.assert_array_equal(rows, table.T - mean)
    first, second = rows[pairs[:, ::3]]
    assert paired_products(rows, pairs, 3) == pytest.approx((first * second).sum(axis=1).mean(), rel=1e-4)
