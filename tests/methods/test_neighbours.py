import numpy as np
import pytest
from scipy import ndimage

from texseg.features import Wavelet
from texseg.methods.published.decorrelation import decorrelation, probes_for
from texseg.methods.sample import Sample
from texseg.numerics.neighbours import coverage, majority, near_boundary, window_radii, window_total
from texseg.study.study import Study


def window_at(point, radii):
    return tuple(slice(max(p - r, 0), p + r + 1) for p, r in zip(point, radii, strict=True))


@pytest.mark.parametrize(("shape", "radii"), [((17, 40), (2, 14)), ((6, 9, 8), (0, 2, 5))])
def test_means_and_majorities_count_only_valid_pixels(shape, radii):
    rng = np.random.default_rng(0)
    labels, valid = rng.integers(4, size=shape, dtype=np.uint8), rng.random(shape) < 0.8
    means = window_total(labels, radii, valid) / coverage(shape, radii, valid)
    winners = majority(labels, 4, radii, valid)
    for point in zip(*np.nonzero(valid), strict=True):
        box = window_at(point, radii)
        voters = labels[box][valid[box]]
        assert means[point] == pytest.approx(voters.mean(), rel=1e-5)
        assert winners[point] == np.bincount(voters).argmax()


@pytest.mark.parametrize("axis", [0, 1])
def test_ambiguous_pixels_are_those_whose_window_holds_two_labels(axis):
    labels = (np.indices((40, 40))[axis] // 15).astype(np.uint8)
    expected = ndimage.maximum_filter(labels, 9) != ndimage.minimum_filter(labels, 9)
    np.testing.assert_array_equal(near_boundary(labels, (4, 4), None), expected)
    assert not near_boundary(labels, (4, 4), labels != 1).any()


def test_windows_are_physical():
    assert window_radii(17, (4.0, 1.0, 1.0)) == (2, 8, 8)


def test_a_smoothed_sample_is_the_mean_of_each_entry():
    study = Study.of(np.random.default_rng(0).random((40, 50)))
    extractor = Wavelet(levels=2).fit(study)
    sample = Sample.of(study, extractor)
    block = sample.windows[0].features(extractor)
    expected = [ndimage.uniform_filter(block.entry(e), 7)[3:-3, 3:-3] for e in range(16)]
    np.testing.assert_allclose(sample.table(7).reshape(16, 40, 50)[:, 3:-3, 3:-3], expected, atol=1e-5)


def test_decorrelation_keeps_each_entry_s_weight():
    rng = np.random.default_rng(0)
    table = np.array([[1], [3], [6]]) * (rng.normal(size=(3, 4000)) + rng.normal(size=4000))
    mapped = decorrelation(table, np.zeros_like(table)) @ table
    assert np.abs(np.corrcoef(mapped) - np.eye(3)).max() < 0.1
    np.testing.assert_allclose(mapped.std(axis=1) / mapped[0].std(), [1, 3, 6], rtol=0.05)


def test_probes_stand_in_for_transformed_centres():
    rng = np.random.default_rng(0)
    points, centres, transform = rng.normal(size=(50, 1, 6)), rng.normal(size=(4, 6)), rng.normal(size=(6, 6))
    probes, offsets = probes_for(centres, transform)
    gap = np.square(points - probes).sum(-1) + offsets - np.square((points - centres) @ transform.T).sum(-1)
    np.testing.assert_allclose(np.ptp(gap, axis=1), 0, atol=1e-9)
