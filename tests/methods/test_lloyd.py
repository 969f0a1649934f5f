import numpy as np
import pytest
from sklearn.cluster import KMeans

from texseg.base.threads import running
from texseg.features.base import FeatureBlock
from texseg.numerics.kmeans import Anchors, cluster, lloyd, random_centres, spread_centres
from texseg.numerics.vectors import Vectors, distance_maps


def blobs(entries, count, n_blobs, spread=1.0, seed=0):
    rng = np.random.default_rng(seed)
    means = 3 * rng.normal(size=(entries, n_blobs))
    noise = spread * rng.normal(size=(entries, count))
    return (means[:, np.arange(count) % n_blobs] + noise).astype(np.float32), means.T


@pytest.mark.parametrize(("entries", "count"), [(1, 1), (3, 511), (4, 513), (9, 70_000)])
def test_distances_and_nearest_match_the_formula(entries, count):
    table, centres = blobs(entries, count, 4)
    expected = np.square(table[None] - centres[:, :, None]).sum(axis=1)
    np.testing.assert_allclose(Vectors.of(table).distances(centres), expected, rtol=1e-3, atol=1e-5)
    labels, least = Vectors.of(table).nearest(centres)
    np.testing.assert_array_equal(labels, expected.argmin(axis=0))
    np.testing.assert_allclose(least, expected.min(axis=0), rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("shape", [(7, 30), (5, 6, 9)])
def test_shifted_entries_are_read_in_place(shape):
    rng = np.random.default_rng(0)
    maps = rng.normal(size=(3, *np.add(shape, 4))).astype(np.float32)
    block = FeatureBlock(
        maps, rng.integers([3] + [5] * len(shape), size=(11, 1 + len(shape))), shape, (1,) * len(shape)
    )
    centres = rng.normal(size=(4, 11))
    vectors = np.stack([block.entry(e) for e in range(11)], axis=-1)
    expected = np.array([np.square(vectors - centre).sum(axis=-1) for centre in centres])
    np.testing.assert_allclose(distance_maps(block, centres), expected, rtol=1e-5)


@pytest.mark.parametrize("iterations", [1, 4, 50])
def test_agrees_with_scikit_learn_from_the_same_start(iterations):
    table, _ = blobs(8, 5000, 5, spread=4)
    start = table[:, :6].T.copy()
    theirs = KMeans(6, init=start, n_init=1, max_iter=iterations, tol=0).fit(table.T)
    ours = lloyd(table, start, iterations, tolerance=0)
    np.testing.assert_allclose(ours.centres, theirs.cluster_centers_, atol=1e-4)
    np.testing.assert_array_equal(ours.labels, theirs.labels_)
    assert ours.inertia == pytest.approx(theirs.inertia_, rel=1e-4)


def test_either_rule_stops_it():
    table, _ = blobs(4, 3000, 3, spread=5)
    start = table[:, :5].T
    capped, loose, tight = (
        lloyd(table, start, 2),
        lloyd(table, start, 300, 0.3),
        lloyd(table, start, 300, 1e-6),
    )
    assert (capped.iterations, capped.converged) == (2, False)
    assert loose.converged and tight.converged and loose.iterations < tight.iterations


def test_empty_clusters_are_repaired():
    table, means = blobs(5, 900, 3, spread=0.1)
    found = lloyd(table, [means[0], means[0], np.full(5, 1e3)])
    np.testing.assert_array_equal(np.bincount(found.labels), [300, 300, 300])


@pytest.mark.parametrize("start", [spread_centres, random_centres])
def test_too_few_distinct_vectors_give_fewer_clusters(start):
    table, means = blobs(5, 900, 3, spread=0)
    found = cluster(table, 7, np.random.default_rng(0), start=start)
    np.testing.assert_allclose(found.centres[found.labels[:3]], means, rtol=1e-5)
    assert len(found.centres) == 3


def test_spread_starts_and_restarts_beat_one_random_start():
    table, _ = blobs(6, 2400, 12, spread=0.2)

    def mean_inertia(**options):
        return np.mean([cluster(table, 12, np.random.default_rng(s), **options).inertia for s in range(5)])

    once = mean_inertia(start=random_centres)
    assert mean_inertia() < once / 2
    assert mean_inertia(start=random_centres, restarts=8) < once


def test_an_anchor_draws_its_centre_half_way():
    table = np.repeat([[0.0, 10.0]], 50, axis=1)
    found = lloyd(table, [[2.0], [9.0]], anchors=Anchors(np.array([0]), np.array([[2.0]])))
    np.testing.assert_allclose(found.centres, [[1], [10]])


def test_the_worker_count_changes_nothing():
    table, _ = blobs(3, 200_000, 4, spread=3)
    runs = []
    for workers in (1, 3):
        with running(workers):
            runs.append(lloyd(table, table[:, :4].T, 5).centres)
    np.testing.assert_array_equal(*runs)
