import numpy as np
import pytest
from scipy import ndimage
from sklearn.metrics import roc_auc_score

import texseg
from texseg import datasets, metrics
from texseg.datasets.textures import procedural
from texseg.methods import Adaptive
from texseg.methods.adaptive.metric import class_sums


def two_textures(inside):
    rng = np.random.default_rng(0)
    return np.where(inside, *(procedural(index, inside.shape, 0.1, rng) for index in (0, 1)))


def test_class_sums_add_the_rows_of_each_label():
    rng = np.random.default_rng(0)
    rows, labels = rng.random((500, 11)), rng.integers(6, size=500)
    np.testing.assert_allclose(
        class_sums(rows, labels, 7), [rows[labels == k].sum(0) for k in range(7)], 1e-5
    )


@pytest.mark.parametrize("seed", range(3))
def test_photographs_of_bricks_grass_and_gravel_are_told_apart(seed):
    image, truth = datasets.mosaic((384, 384), 3, "photos", seed=seed)
    assert metrics.accuracy(texseg.segment(image, 3).labels, truth) > 0.95


@pytest.mark.parametrize("n_classes", [1, 2, 4, 6])
def test_k_is_found_and_survives_tiling_and_doubling(n_classes):
    image = datasets.mosaic((256, 256), n_classes, seed=n_classes)[0]
    copies = image, np.tile(image, (3, 3)), ndimage.zoom(image.astype(np.float32), 2)
    assert [texseg.fit(copy).n_classes for copy in copies] == [n_classes] * 3


@pytest.mark.parametrize("shape", [(64, 64), (300, 200), (200, 200, 3), (40, 40, 40)])
def test_noise_is_one_class(shape):
    assert texseg.segment(np.random.default_rng(0).normal(size=shape)).n_classes == 1


def test_fields_that_grade_into_each_other_are_not_one_class():
    rng = np.random.default_rng(0)
    cover = ndimage.gaussian_filter(rng.normal(size=(32, 32)), 3)
    fields = rng.normal(size=(32, 32)) * np.exp(cover / cover.std() / 2) + cover / cover.std()
    scene = np.kron(fields, np.ones((10, 10))) + 0.3 * rng.normal(size=(320, 320))
    assert 2 <= texseg.segment(scene).n_classes <= 8


def test_a_texture_in_fifty_places_is_one_class():
    y, x = np.indices((320, 640))
    discs = np.hypot(y % 64 - 32, x % 64 - 32) < 19
    result = texseg.segment(two_textures(discs))
    assert result.n_classes == 2
    assert metrics.accuracy(result.labels, 1 + discs) > 0.95


@pytest.mark.parametrize("column", [61, 62, 63, 64])
def test_a_boundary_lies_on_its_pixel_and_not_on_a_cells_side(column):
    rng = np.random.default_rng(0)
    right = np.indices((96, 128))[1] >= column
    labels = texseg.segment(rng.normal(size=right.shape) + 4 * right, 2).labels
    assert np.median((labels == 1).sum(axis=1)) == column


def test_a_thin_phase_survives_beside_a_texture():
    y, x = np.indices((256, 256))
    network = (abs((x + 0.3 * y) % 110 - 55) < 5) | (abs(y % 130 - 60) < 5)
    grains = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=network.shape), 1.2)
    labels = texseg.segment(np.where(network, 0.15 * grains - 0.1, grains), 2).labels
    assert metrics.mean_iou(labels, 1 + network) > 0.8


def test_a_lesion_of_a_few_hundred_voxels_is_found():
    z, y, x = np.indices((20, 28, 28))
    lesion = np.sqrt((1.5 * (z - 9)) ** 2 + (y - 15) ** 2 + (x - 12) ** 2) < 5
    counts = np.random.default_rng(0).poisson(ndimage.gaussian_filter(20 + 100.0 * lesion, 1))
    labels = texseg.segment(counts, 2, spacing=(3, 2, 2)).labels
    assert 2 * np.sum(lesion & (labels == 2)) / (lesion.sum() + np.sum(labels == 2)) > 0.8


def test_another_k_is_the_result_of_asking_for_it():
    image = datasets.mosaic((160, 160), 4)[0]
    found = texseg.segment(image)
    assert set(range(1, 9)) <= set(found.class_counts)
    for n_classes in (1, 3, 6):
        np.testing.assert_array_equal(
            found.with_classes(n_classes).labels, texseg.segment(image, n_classes).labels
        )


def test_more_smoothness_gives_shorter_boundaries():
    image = datasets.mosaic((256, 256), 3, "photos", "scattered")[0]
    rough, smooth = (texseg.segment(image, 5, method=Adaptive(smoothness=s)).labels for s in (0.05, 4))
    assert np.count_nonzero(np.diff(smooth)) < 0.7 * np.count_nonzero(np.diff(rough))


def test_confidence_ranks_errors_better_than_distance_from_a_boundary():
    gains = []
    for seed in range(4):
        image, truth = datasets.mosaic((384, 384), 3, "photos", seed=seed)
        result = texseg.segment(image, 3)
        names = np.r_[0, metrics.overlaps(result.labels, truth).argmax(axis=1) + 1]
        right = (names[result.labels] == truth).ravel()
        depth = ndimage.distance_transform_edt(ndimage.morphological_gradient(result.labels, 3) == 0)
        gains.append(roc_auc_score(right, result.confidence.ravel()) - roc_auc_score(right, depth.ravel()))
    assert np.mean(gains) > 0


def test_strokes_of_one_label_join_two_textures_and_the_model_remembers():
    image, truth = datasets.mosaic((160, 240), 3, layout="stripes")
    hints = np.zeros_like(truth)
    hints[70:90, 38:41] = hints[70:90, 198:201] = 2
    hints[70:90, 118:121] = 1
    model = texseg.fit(image, 2, hints=hints)
    assert np.mean(model.apply(image).labels == np.where(truth == 2, 1, 2)) > 0.97
