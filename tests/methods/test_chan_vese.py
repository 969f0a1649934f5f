import itertools

import numpy as np
import pytest
from skimage.segmentation import chan_vese

import texseg
from texseg import datasets, metrics
from texseg.base.errors import TexsegError, TexsegWarning
from texseg.features import Wavelet
from texseg.methods import ChanVese
from texseg.numerics.contour import Contour, boundary_length
from texseg.numerics.potts import neighbourhood


def dice(found, truth):
    return 2 * np.sum(found & truth) / (found.sum() + truth.sum())


def disc(shape, radius):
    return radius > np.linalg.norm(np.indices(shape).T - np.divide(shape, 2), axis=-1).T


def noisy(truth, noise):
    return truth + np.random.default_rng(0).normal(0, noise, truth.shape)


def segment(image, n_classes=2, **settings):
    return texseg.segment(image, n_classes, features="intensity", method=ChanVese(**settings))


@pytest.mark.parametrize(("shape", "steps"), [((3, 4), (1.0, 1.0)), ((2, 2, 3), (3.0, 1.0, 1.0))])
@pytest.mark.parametrize("seed", range(4))
def test_the_solver_finds_the_least_energy_of_all_labellings(shape, steps, seed):
    rng = np.random.default_rng(seed)
    costs, valid = 2 * rng.random((2, *shape), np.float32), rng.random(shape) < 0.85
    pixels = [tuple(p) for p in np.argwhere(valid)]

    def energy(labels):
        total = sum(costs[label, *p] for p, label in labels.items())
        for p, (offset, length) in itertools.product(pixels, zip(*neighbourhood(steps), strict=True)):
            total += 0.4 * length * (labels.get(tuple(p + offset), labels[p]) != labels[p])
        return total

    contour = Contour(shape, 0.4, steps, valid)
    found = [contour.advance(costs, 10) for _ in range(20)][-1]
    every = (dict(zip(pixels, bits, strict=True)) for bits in itertools.product((0, 1), repeat=len(pixels)))
    assert energy({p: found[p] for p in pixels}) == pytest.approx(min(map(energy, every)))


def test_agrees_with_scikit_image():
    image = noisy(disc((96, 96), 30), 0.25)
    smoothness = 0.25 * np.ptp(image) ** 2 / image.var()
    assert metrics.accuracy(segment(image, smoothness=smoothness).labels, 1 + chan_vese(image)) > 0.995


@pytest.mark.parametrize("wavelet", ["o1", "bio1", "bio2"])
@pytest.mark.parametrize("contour", [None, disc((256, 256), 64)], ids=["k-means", "disc"])
def test_the_weight_picks_bone_or_lesions_from_one_start(wavelet, contour):
    for seed, (weight, least) in itertools.product(range(3), [(0.75, 2), (1.7, 3)]):
        image, truth = datasets.phantom(seed=seed)
        features = Wavelet(wavelet, weight=weight)
        result = texseg.segment(image, 2, features=features, method=ChanVese(contour=contour))
        assert dice(result.labels == 2, truth >= least) >= 0.85
        assert result.summary["converged"]


def test_intensity_finds_the_bone_and_not_the_lesions():
    image, truth = datasets.phantom()
    inside = segment(image).labels == 2
    assert dice(inside, truth >= 2) > 0.9
    assert dice(inside, truth == 3) < 0.2


def test_smoothing_keeps_three_large_regions_of_a_volume():
    truth = datasets.regions((48, 48, 48), 3, "curved", 3)
    result = texseg.segment(noisy(truth, 0.7), 3, features="wavelet", method="chan-vese")
    assert np.mean(result.labels == truth) > 0.9


@pytest.mark.parametrize("outlined", [1, 3])
def test_a_contour_picks_its_class_as_the_inside(outlined):
    truth = datasets.regions((60, 90), 3, "stripes")
    contour = (truth == outlined) & (np.arange(60) < 20)[:, None]
    inside = segment(noisy(truth, 0.05), contour=contour).labels == 2
    assert dice(inside, truth == outlined) > 0.99


def test_a_loose_contour_round_a_dark_object_has_it_inside():
    truth = disc((80, 80), 12)
    image = noisy(~truth, 0.1)
    assert dice(segment(image, contour=disc((80, 80), 30)).labels == 2, truth) > 0.95
    assert dice(segment(image).labels == 2, ~truth) > 0.95


def test_a_heavier_weight_shrinks_its_side():
    image = np.tile(np.linspace(0, 1, 100), (40, 1))
    shares = [
        np.mean(segment(image, **s).labels == 2) for s in ({"inside_weight": 3}, {}, {"outside_weight": 3})
    ]
    assert shares[0] + 0.1 < shares[1] < shares[2] - 0.1


@pytest.mark.parametrize(
    ("shape", "n_classes"), [((96, 96), 2), ((96, 96), 4), ((24, 32, 32), 2), ((24, 32, 32), 3)]
)
def test_the_length_term_removes_noise(shape, n_classes):
    truth = datasets.regions(shape, n_classes, "curved")
    image = noisy(truth, 0.4)
    assert np.mean(segment(image, n_classes, smoothness=0).labels == truth) < 0.91
    assert np.mean(segment(image, n_classes).labels == truth) > 0.97


def test_stopping_early_is_reported():
    with pytest.warns(TexsegWarning, match="not converged"):
        result = segment(noisy(disc((64, 64), 20), 1), max_iterations=1)
    assert (result.summary["iterations"], result.summary["converged"]) == (1, False)


@pytest.mark.parametrize(
    ("contour", "n_classes", "cause"),
    [
        (np.eye(20), 2, r"\(20, 20\).*\(32, 32\)"),
        (np.ones((32, 32)), 2, "each side"),
        (np.eye(32), 3, "2 classes"),
    ],
)
def test_bad_contours_are_refused(contour, n_classes, cause):
    with pytest.raises(TexsegError, match=cause):
        segment(noisy(np.zeros((32, 32)), 1), n_classes, contour=contour)


def test_classes_that_share_a_texture_do_not_keep_the_fit_going():
    summary = texseg.segment(datasets.mosaic((256, 256), 5, seed=3)[0], 10, method="chan-vese").summary
    assert summary["converged"]
    assert summary["iterations"] < 25


def test_a_boundary_s_length_is_measured_between_valid_pixels():
    labels = disc((100, 100), 30).astype(np.uint8)
    assert boundary_length(labels, (1.0, 1.0), None) == pytest.approx(2 * np.pi * 30, rel=0.03)
    upper_half = np.indices(labels.shape)[0] < 50
    assert boundary_length(labels, (1.0, 1.0), upper_half) == pytest.approx(np.pi * 30, rel=0.05)
