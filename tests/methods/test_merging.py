"""The kernels of the coarse reading, against slow and obvious references."""

import pickle

import numpy as np
import pytest
from scipy import ndimage
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from skimage.measure import label
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from texseg.kernels.consensus import vote
from texseg.kernels.specks import without_specks
from texseg.methods.adaptive.graph import Graph
from texseg.methods.adaptive.parts import Partition, Partitioner, Points
from texseg.methods.adaptive.tally import Tally
from texseg.methods.adaptive.weights import BY_APPEARANCE, IN_CONTEXT, MERGING
from texseg.methods.levels import LazyLevels
from texseg.numerics.neighbours import opened
from texseg.numerics.ward import ward_levels


@pytest.fixture
def parts():
    rng = np.random.default_rng(0)
    labels = rng.integers(6, size=(6, 7)).repeat(4, 0).repeat(4, 1)
    table = np.float32(rng.normal(size=(3, 6))[:, labels] + rng.normal(0, 0.5, (3, *labels.shape)))
    graph = Graph.of([table], [np.ones(labels.shape, bool)], [np.zeros(labels.shape)], (8.0, 8.0))
    return Points.of(graph, graph.vectors, np.zeros(len(graph), int)), labels.ravel()


def naive_cues(nodes, labels, i, j):
    graph, points = nodes.graph, nodes.rows[:, :3].astype(float)
    a, b = points[labels == i], points[labels == j]
    line, size = a.mean(0) - b.mean(0), len(a) * len(b) / (len(a) + len(b))
    ends = labels[graph.links[1:3]]
    cut = ends[0] != ends[1]
    rims = [1 + np.sum(cut & (ends == k).any(axis=0)) for k in (i, j)]
    rim, shared = rims[0] * rims[1] / sum(rims), (ends == i).any(axis=0) & (ends == j).any(axis=0)
    before, first, second, after = points[graph.links]
    steps = (before + first - second - after) / 2 @ line / (line @ line) * np.where(ends[0] == i, 1, -1)
    edges, prior = np.square(first - second).sum(axis=1), 0.05 * rim + 1
    near = labels[np.hstack([graph.pairs(2), graph.pairs(2)[::-1]])]
    mixes = [np.bincount(near[1, near[0] == k], minlength=6) / (1 + np.sum(near[0] == k)) for k in (i, j)]
    nearest = nodes.costs(Partition(labels, np.zeros(6, int))).argmin(axis=1)
    return {
        "distance": line @ line,
        "overlap": ((a @ line).var() + (b @ line).var()) / (line @ line) ** 2 + 0.02,
        "size": 1 / sum(len(labels) / graph.weights[labels == k].sum() for k in (i, j)),
        "thickness": size / rim,
        "contact": shared.sum() / rim + 0.1,
        "surroundings": 1.01 - np.sqrt(mixes[0] * mixes[1]).sum(),
        "abruptness": max((steps[shared].sum() + 0.7 * prior) / (shared.sum() + prior), 0.05),
        "sharpness": (edges[shared].sum() / (edges[cut].sum() / (cut.sum() + 1)) + prior)
        / (shared.sum() + prior),
        "confusion": (np.sum(nearest[labels == i] == j) + np.sum(nearest[labels == j] == i)) / size + 0.05,
    }


def test_costs_are_mahalanobis_distances_and_tidying_is_the_potts_model(parts):
    nodes, labels = parts
    points, partition = nodes.rows[:, :3].astype(float), Partition(labels, np.zeros(6, int))
    means = np.array([points[labels == part].mean(axis=0) for part in range(6)])
    within = np.cov((points - means[labels]).T, bias=True)
    metric = np.linalg.inv(within + 0.2 * within.trace() / 3 * np.eye(3))
    expected = cdist(points, means, "mahalanobis", VI=metric)
    np.testing.assert_allclose(nodes.costs(partition)[:, :6], expected, rtol=1e-3, atol=1e-3)
    beliefs = nodes.graph.lattice.beliefs(nodes.costs(partition)[:, :6], 2.2, 2)
    np.testing.assert_array_equal(Partitioner(nodes, 1).tidied(partition, 1).labels, beliefs.argmin(axis=1))


def test_the_first_merge_is_the_cheapest_by_the_cues_of_the_nodes(parts):
    nodes, labels = parts
    owners, evidence = Tally.of(nodes, Partition(labels, np.zeros(6, int))).merges(BY_APPEARANCE, 1)
    cues = {(i, j): naive_cues(nodes, labels, i, j) for j in range(6) for i in range(j)}
    logs = {pair: np.log([found[name] for name in MERGING]) for pair, found in cues.items()}
    kept, gone = min(logs, key=lambda pair: logs[pair] @ BY_APPEARANCE[0])
    assert owners[1, gone] == kept
    np.testing.assert_allclose(evidence[0], logs[kept, gone], atol=1e-4)


def test_merged_sums_give_the_cues_of_the_merged_parts(parts):
    nodes, labels = parts
    owners, evidence = Tally.of(nodes, Partition(labels, np.zeros(6, int))).merges(IN_CONTEXT, 5)
    last = Partition(owners[4][labels], np.zeros(6, int)).compact()
    direct = Tally.of(nodes, last).merges(IN_CONTEXT, 1)[1]
    summed = [index for index, name in enumerate(MERGING) if name not in ("sharpness", "confusion")]
    np.testing.assert_allclose(evidence[4, summed], direct[0, summed], atol=1e-4)


def test_parts_with_hints_are_never_merged(parts):
    nodes, labels = parts
    owners = Tally.of(nodes, Partition(labels, np.array([0, 1, 0, 2, 0, 3]))).merges(IN_CONTEXT, 3)[0]
    assert len(set(owners[-1, [1, 3, 5]])) == 3


def test_voting_is_k_means_on_the_class_indicators():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=600)
    noisy = [
        rng.permutation(4)[np.where(rng.random(600) < 0.3, rng.integers(4, size=600), truth)]
        for _ in range(7)
    ]
    table, indicators = np.array(noisy, np.uint8), np.hstack([np.eye(4)[labels] for labels in noisy])
    labels = table[0].copy()
    vote(table, labels, 4, 10)
    start = [indicators[table[0] == k].mean(axis=0) for k in range(4)]
    np.testing.assert_array_equal(labels, KMeans(4, init=np.array(start), n_init=1).fit_predict(indicators))
    assert adjusted_rand_score(labels, truth) > 1.5 * max(adjusted_rand_score(one, truth) for one in noisy)


def test_wards_levels_are_scipys():
    points = np.random.default_rng(0).normal(size=(20, 3))
    clusters = fcluster(linkage(points, "ward"), 4, "maxclust")
    expected = sorted(points[clusters == k].mean(axis=0).tolist() for k in range(1, 5))
    found = ward_levels(points, np.ones(20), np.zeros(20, int))[4][0]
    np.testing.assert_allclose(sorted(found.tolist()), expected, atol=1e-6)


@pytest.mark.parametrize("widths", [(5, 3), (3, 1, 5)])
def test_opening_is_scipys(widths):
    values = np.random.default_rng(0).random((14,) * len(widths))
    np.testing.assert_array_equal(
        opened(values, widths), ndimage.grey_opening(values, widths, mode="nearest")
    )


@pytest.mark.parametrize("shape", [(60, 70), (14, 16, 18)])
def test_specks_go_and_other_regions_stay(shape):
    labels = np.uint8(ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 0.8) > 0.1)

    def sizes(labels):
        regions = label(labels + 1, connectivity=1)
        return np.bincount(regions.ravel())[regions]

    cleaned = without_specks(labels, None, 8)
    assert sizes(labels).min() < 8 <= sizes(cleaned).min()
    np.testing.assert_array_equal(cleaned[sizes(labels) >= 8], labels[sizes(labels) >= 8])


def test_ward_keeps_named_clusters_apart():
    levels = ward_levels(np.array([[0.0], [0.1], [5], [5.3]]), np.ones(4), np.array([1, 2, 0, 0]))
    assert min(levels) == 2 and levels[3][1].tolist() == [1, 2, 0]


def test_a_level_is_made_once_when_first_wanted_and_a_copy_holds_them_all():
    made = []
    levels = LazyLevels([1, 2, 3], lambda count: made.append(count) or -count)
    assert 3 in levels and 4 not in levels and list(levels) == [1, 2, 3]
    assert levels[2] == levels[2] == -2 and made == [2]
    assert pickle.loads(pickle.dumps(levels)) == {1: -1, 2: -2, 3: -3}
