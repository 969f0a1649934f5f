import numpy as np
import pytest
import skfuzzy

import texseg
from texseg import datasets, metrics
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.features import Wavelet
from texseg.methods import FuzzyCMeans, KMeans
from texseg.methods.published.fcm import fuzzy_cluster
from texseg.numerics.memberships import memberships
from texseg.numerics.vectors import Vectors, separations


@pytest.mark.parametrize("fuzziness", [1.3, 2, 3])
def test_agrees_with_scikit_fuzzy_from_the_same_start(fuzziness):
    rng = np.random.default_rng(0)
    table = (rng.normal(size=(4, 3000)) + 2 * rng.normal(size=(4, 3)).repeat(1000, axis=1)).astype(np.float32)
    start, vectors = rng.normal(size=(3, 4)), Vectors.of(table)
    first = memberships(vectors.distances(start), fuzziness)
    centres, shares, *_ = skfuzzy.cmeans(table, 3, fuzziness, error=0, maxiter=8, init=first)
    ours = fuzzy_cluster(table, start, fuzziness, 8, tolerance=0).centres
    np.testing.assert_allclose(ours, centres, atol=1e-4)
    np.testing.assert_allclose(memberships(vectors.distances(ours), fuzziness), shares, atol=1e-4)


@pytest.mark.parametrize("fuzziness", [1.01, 2, 10])
def test_a_pixel_on_a_centre_belongs_to_it(fuzziness):
    shares = memberships(np.array([[0, 0, 1e30], [4, 0, 1e-20]], np.float32), fuzziness)
    np.testing.assert_allclose(shares, [[1, 0.5, 0], [0, 0.5, 1]], atol=1e-3)


@pytest.mark.parametrize("fuzziness", [None, 1.01])
def test_centres_stay_apart_on_64_noisy_features(fuzziness):
    image, truth = datasets.binary_noise((128, 128))
    fuzzy, hard = (
        texseg.segment(image, 2, features=Wavelet("o1"), method=method)
        for method in (FuzzyCMeans(fuzziness=fuzziness), KMeans())
    )
    assert (
        separations(fuzzy.model.labeller.centres).max() >= separations(hard.model.labeller.centres).max() / 4
    )
    assert metrics.accuracy(fuzzy.labels, truth) > 0.95
    np.testing.assert_allclose(fuzzy.memberships.sum(axis=0), 1, atol=1e-5)
    np.testing.assert_array_equal(fuzzy.memberships.argmax(axis=0) + 1, fuzzy.labels)


def test_a_fuzziness_that_merges_the_classes_is_lowered_with_a_warning():
    image, _ = datasets.binary_noise((96, 96))
    with pytest.warns(TexsegWarning, match="fuzziness 3 merges"):
        result = texseg.segment(image, 2, features="wavelet", method=FuzzyCMeans(fuzziness=3))
    assert 1 < result.summary["fuzziness"] < 3


@pytest.mark.parametrize("fuzziness", [1, 0.5, -2, np.nan, np.inf, "2"])
def test_fuzziness_must_be_above_one(fuzziness):
    with pytest.raises(TexsegError, match="fuzziness"):
        FuzzyCMeans(fuzziness=fuzziness)


def test_many_classes_converge_as_soon_as_few():
    summary = texseg.segment(datasets.mosaic((256, 256), 20)[0], 20, method="fcm").summary
    assert summary["converged"]
    assert summary["iterations"] < 50
