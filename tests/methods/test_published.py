"""What the four published methods have in common."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import ndimage
from sklearn import cluster
from sklearn.metrics import roc_auc_score

import texseg
from texseg import datasets, metrics
from texseg.arrays import trim
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.features import Wavelet
from texseg.features.base import FeatureBlock
from texseg.methods import IterativeKMeans, KMeans

every_method = pytest.mark.parametrize("method", ["kmeans", "iterative-kmeans", "fcm", "chan-vese"])


def strokes(labels):
    """A line of 16 pixels deep inside each class."""
    hints = np.zeros_like(labels)
    for label in range(1, labels.max() + 1):
        depth = trim(ndimage.distance_transform_edt(np.pad(labels == label, 1)), [1] * labels.ndim)
        *line, column = np.unravel_index(depth.argmax(), depth.shape)
        hints[*line, max(column - 8, 0) : column + 8] = label
    return hints * (hints == labels)


def noisy_stripes(n_classes, noise=0.1):
    truth = datasets.regions((64, 64 * n_classes), n_classes, "stripes")
    return truth + np.random.default_rng(0).normal(0, noise, truth.shape), truth


@pytest.mark.parametrize("method", ["kmeans", "fcm"])
@pytest.mark.parametrize("wavelet", ["o1", "bio1", "bio2"])
def test_the_wavelet_tree_tells_noise_densities_apart_in_any_units(method, wavelet):
    image, truth = datasets.binary_noise()
    labels, rescaled = (
        texseg.segment(pixels, 2, features=Wavelet(wavelet, weight=2), method=method).labels
        for pixels in (image, 5 + 0.001 * image)
    )
    assert np.mean(labels == truth) >= 0.97
    assert np.mean(labels == rescaled) > 0.9999


def test_one_hot_pixel_does_not_undo_the_weight():
    image, truth = datasets.binary_noise()
    image = image.astype(float)
    image[100, 100] = 1e6
    labels = texseg.segment(image, 2, features=Wavelet(weight=2), method="kmeans").labels
    assert np.mean(labels == truth) >= 0.97


@pytest.mark.parametrize("start", ["k-means++", "random"])
def test_either_start_finds_the_classes_and_either_rule_stops_it(start):
    image, truth = noisy_stripes(3)

    def run(**settings):
        return texseg.segment(image, 3, features="intensity", method=KMeans(start=start, **settings))

    settled, capped = run(restarts=8), run(restarts=1, max_iterations=2, tolerance=0)
    assert np.mean(settled.labels == truth) > 0.999
    assert settled.summary["converged"]
    assert (capped.summary["iterations"], capped.summary["converged"]) == (2, False)


@pytest.mark.parametrize("method", ["kmeans", "fcm"])
def test_intensity_alone_does_not(method):
    image, truth = datasets.binary_noise()
    labels = texseg.segment(image, 2, features="intensity", method=method).labels
    assert metrics.accuracy(labels, truth) == pytest.approx(0.7, abs=0.01)


def test_given_centres_give_scikit_learn_s_labels():
    image, _ = datasets.mosaic((96, 96), 3)
    maps = texseg.feature_maps(image, "energy")[1]
    vectors = np.reshape(maps, (len(maps), -1)).T
    start = vectors[[100, 5000, 9000]]
    theirs = cluster.KMeans(3, init=start, n_init=1, max_iter=3, tol=0).fit_predict(vectors)
    ours = texseg.segment(image, features="energy", method=KMeans(centres=start, max_iterations=3))
    assert metrics.accuracy(ours.labels, 1 + theirs.reshape(image.shape)) > 0.9995


def test_fitted_centres_can_start_another_run():
    image, _ = datasets.mosaic((128, 128), 3)
    first = texseg.segment(image, 3, features="fractal", method="iterative-kmeans")
    method = IterativeKMeans(centres=first.model.labeller.centres, max_iterations=1)
    assert np.mean(texseg.segment(image, 3, features="fractal", method=method).labels == first.labels) > 0.999


@pytest.mark.parametrize(
    "centres", [np.zeros((2, 1)), np.zeros((3, 2)), np.zeros(3), np.full((3, 1), np.nan)]
)
def test_centres_that_do_not_fit_are_refused(centres):
    with pytest.raises(TexsegError, match="centres must"):
        texseg.segment(noisy_stripes(3)[0], 3, features="intensity", method=KMeans(centres=centres))


@every_method
@pytest.mark.parametrize("distinct", [1, 2])
def test_too_few_distinct_vectors_give_fewer_classes_and_a_warning(method, distinct):
    image, truth = noisy_stripes(distinct, noise=0)
    method = IterativeKMeans(largest_window=1) if method == "iterative-kmeans" else method
    with pytest.warns(TexsegWarning):
        result = texseg.segment(image, 4, features="intensity", method=method)
    assert result.n_classes == distinct
    np.testing.assert_array_equal(result.labels, truth)
    assert np.isfinite(result.confidence).all()


@dataclass(frozen=True)
class Weighted:
    """150 entries: the first channel counts in full, and the second, in all the others, for little."""

    names: tuple = tuple(map(str, range(150)))
    halo: tuple = (0, 0)
    alignment: tuple = (1, 1)
    bytes_per_pixel: int = 600

    def fit(self, study):
        return self

    def compute(self, pixels):
        return FeatureBlock.of(np.array([pixels[0]] + [0.01 * pixels[1]] * 149))


@every_method
def test_long_vectors_keep_the_weights_that_their_feature_gave_them(method):
    rows, columns = np.indices((96, 96)) // 48
    image = np.stack([rows, columns]) + np.random.default_rng(0).normal(0, 0.1, (2, 96, 96))
    result = texseg.segment(image, 2, features=Weighted(), method=method, channel_axis=0)
    assert metrics.accuracy(result.labels, 1 + rows) > 0.98


@every_method
def test_confidence_is_low_where_labels_are_wrong(method):
    image, truth = datasets.binary_noise(layout="detailed")
    result = texseg.segment(image, 2, features=Wavelet(weight=2), method=method)
    assert 0 <= result.confidence.min() < 0.55 and 0.8 < result.confidence.max() <= 1
    assert roc_auc_score((result.labels == truth).ravel(), result.confidence.ravel()) > 0.85


@every_method
def test_strokes_name_the_classes_and_the_model_remembers(method):
    image, truth = noisy_stripes(3)
    hints = np.zeros_like(truth)
    hints[30, 20:40], hints[30, 150:170] = 3, 2
    model = texseg.segment(image, 3, features="intensity", method=method, hints=hints).model
    assert np.mean(model.apply(image[:, ::-1]).labels[:, ::-1] == np.array([0, 3, 1, 2])[truth]) > 0.98


@every_method
def test_strokes_choose_which_classes_are_told_apart(method):
    image, truth = noisy_stripes(3, noise=0.05)
    image[truth == 3] += 0.3
    hints = np.zeros_like(truth)
    hints[30, 20:40], hints[30, 85:105] = 1, 2
    alone, steered = (
        texseg.segment(image, 2, features="intensity", method=method, hints=h) for h in (None, hints)
    )
    assert np.mean(alone.labels == 1 + (truth == 3)) > 0.9
    assert np.mean(steered.labels == np.minimum(truth, 2)) > 0.9


@pytest.mark.parametrize("method", ["iterative-kmeans", "chan-vese"])
def test_short_strokes_on_noisy_features_do_no_harm(method):
    image, truth = datasets.mosaic((256, 256), 3, seed=3)
    result = texseg.segment(image, 3, features="fractal", method=method, hints=strokes(4 - truth))
    assert np.mean(result.labels == 4 - truth) > 0.93


@every_method
@pytest.mark.parametrize("shape", [(128, 128), (40, 48, 48)])
def test_class_count_strokes_and_confidence_inside_a_mask(method, shape):
    truth = datasets.regions(shape, 2, "curved")
    image = truth + np.random.default_rng(0).normal(0, 0.35, shape)
    mask = np.linalg.norm(np.indices(shape).T / shape - 0.5, axis=-1).T < 0.55
    image[~mask] = 50
    options = {"features": "intensity", "method": method, "mask": mask}
    assert texseg.segment(image - truth, **options).n_classes == 1
    assert texseg.segment(image, **options).n_classes == 2
    result = texseg.segment(image, hints=strokes(mask * (3 - truth)), **options)
    right = (result.labels == 3 - truth)[mask]
    assert right.mean() > 0.9
    assert roc_auc_score(right, result.confidence[mask]) > 0.75
    assert not result.labels[~mask].any() and not result.confidence[~mask].any()


@pytest.mark.parametrize("shape", [(256, 256), (48, 48, 48)])
def test_smooth_entries_do_not_make_two_classes_of_noise(shape):
    noise = np.random.default_rng(0).normal(size=shape)
    assert texseg.fit(noise, features="wavelet", method="kmeans").n_classes == 1


@every_method
@pytest.mark.parametrize("n_classes", [1, 3])
def test_every_method_can_choose_the_class_count(method, n_classes):
    result = texseg.segment(noisy_stripes(n_classes)[0], features="intensity", method=method)
    assert result.n_classes == n_classes == max(result.summary["class_scores"], key=lambda pair: pair[1])[0]


@pytest.mark.parametrize("n_classes", [1, 2, 4])
def test_the_class_count_of_a_mosaic_does_not_depend_on_its_size(n_classes):
    image, _ = datasets.mosaic((256, 256), n_classes, seed=n_classes)
    for pixels in (image, np.tile(image, (3, 3))):
        assert texseg.fit([pixels], features="fractal", method="kmeans").n_classes == n_classes


def test_strokes_set_the_least_class_count():
    image, truth = noisy_stripes(1)
    hints = np.zeros_like(truth)
    hints[10, :20] = 2
    assert texseg.segment(image, features="intensity", method="kmeans", hints=hints).n_classes == 2
