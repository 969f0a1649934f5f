import numpy as np
import pytest
from scipy import ndimage

import texseg
from texseg import datasets, metrics
from texseg.base.errors import TexsegError
from texseg.methods import IterativeKMeans, KMeans


@pytest.mark.parametrize("seed", range(3))
def test_beats_plain_kmeans_at_its_largest_and_its_smallest_window(seed):
    image, truth = datasets.mosaic((256, 256), 3, layout="detailed", seed=seed)

    def accuracy(method):
        return metrics.accuracy(texseg.segment(image, 3, features="fractal", method=method).labels, truth)

    plain = max(accuracy(KMeans(smoothing_window=width)) for width in (65, 9))
    assert accuracy(IterativeKMeans(decorrelate=False)) > plain
    assert accuracy(IterativeKMeans()) > plain


def test_rounds_follow_a_literal_reading_of_the_paper():
    truth = datasets.regions((90, 110), 3, "curved", 1)
    image = truth + np.random.default_rng(0).normal(size=truth.shape)
    method = IterativeKMeans(largest_window=17, smallest_window=5)
    result = texseg.segment(image, 3, features="intensity", method=method)
    values, centres = texseg.feature_maps(image, "intensity")[1][0], result.model.labeller.centres

    def mean(array, width):
        padded = ndimage.uniform_filter(array.astype(float), width, mode="constant")
        return padded / ndimage.uniform_filter(np.ones(truth.shape), width, mode="constant")

    labels, ambiguous = 0, True
    assert result.summary["windows"] == [17, 9, 5]
    for width, found in zip((17, 9, 5), result.rounds, strict=True):
        nearest = np.abs(mean(values, width) - centres[..., None]).argmin(axis=0)
        labels = np.where(ambiguous, nearest, labels)
        votes = [mean(labels == label, width).round(6) for label in range(3)]
        labels = np.where(ambiguous, np.argmax(votes, axis=0), labels)
        ambiguous &= ndimage.maximum_filter(labels, width) != ndimage.minimum_filter(labels, width)
        assert np.mean(found == labels + 1) > 0.999


def test_settled_pixels_never_change():
    image, _ = datasets.mosaic((200, 200), 2)
    result = texseg.segment(image, 2, features="energy", method="iterative-kmeans")
    for labels, ambiguous in zip(result.rounds, result.layers["ambiguous"], strict=True):
        assert 0 < ambiguous.mean() < 1
        np.testing.assert_array_equal(labels[ambiguous == 0], result.labels[ambiguous == 0])


@pytest.mark.parametrize(
    ("shape", "settings", "windows"),
    [
        ((200, 200), {}, [65, 33, 17, 9]),
        ((60, 60, 60), {}, [17, 9, 5]),
        ((45, 30), {}, [15, 9]),
        ((50, 50), {"largest_window": 20, "smallest_window": 2}, [21, 11, 5, 3]),
        ((50, 50), {"largest_window": 3}, [3]),
        ((50, 50), {"smallest_window": 31}, [31]),
    ],
)
def test_schedule(shape, settings, windows):
    image = np.random.default_rng(0).random(shape)
    result = texseg.segment(image, 2, features="intensity", method=IterativeKMeans(**settings))
    assert result.summary["windows"] == windows


def test_the_smallest_window_cannot_exceed_the_largest():
    with pytest.raises(TexsegError, match="smallest_window"):
        IterativeKMeans(largest_window=9, smallest_window=17)
