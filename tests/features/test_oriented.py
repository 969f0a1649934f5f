import numpy as np
import pytest
from scipy import ndimage

from texseg.arrays import trim
from texseg.base.errors import TexsegError
from texseg.features import Energy, Fractal, fractal_dimension
from texseg.kernels.variation import log_variations


def slow_dimension(surface, radii, window):
    """The variation method as the paper words it."""
    sizes = [2 * np.array(radius) + 1 for radius in radii]
    ranges = [ndimage.maximum_filter(surface, size) - ndimage.minimum_filter(surface, size) for size in sizes]
    logs = [np.log(ndimage.uniform_filter(variation, window)).ravel() for variation in ranges]
    slope = np.polyfit(np.log(np.max(radii, axis=1)), logs, 1)[0]
    return surface.ndim + 1 - slope.reshape(surface.shape)


def brownian(shape, hurst):
    """A fractional Brownian field, whose dimension is ``ndim + 1 - hurst``."""
    frequency = np.linalg.norm(np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij"), axis=0)
    frequency.flat[0] = np.inf
    white = np.fft.fftn(np.random.default_rng(0).standard_normal(shape))
    return np.fft.ifftn(white * frequency ** -(hurst + len(shape) / 2)).real


@pytest.mark.parametrize("shape", [(40, 50), (20, 21, 22)])
def test_a_tilted_plane_and_a_flat_one_have_the_dimension_of_their_space(shape):
    plane = np.tensordot([0.3, -2, 1][: len(shape)], np.indices(shape), 1)
    inside = (slice(8, -8),) * len(shape)
    np.testing.assert_allclose(fractal_dimension(plane)[inside], len(shape), atol=1e-4)
    np.testing.assert_allclose(fractal_dimension(np.full(shape, 7)), len(shape), atol=1e-4)


@pytest.mark.parametrize("shape", [(256, 256), (48, 48, 48)])
def test_the_estimate_rises_with_the_true_dimension(shape):
    estimates = [fractal_dimension(brownian(shape, hurst)).mean() for hurst in (0.9, 0.7, 0.5, 0.3, 0.1)]
    assert np.diff(estimates).min() > 0.04
    assert len(shape) < estimates[0] < estimates[-1] < len(shape) + 1


@pytest.mark.parametrize(
    ("shape", "epsilon", "window"),
    [((37, 90), 4, 9), ((700, 800), 2, 31), ((14, 15, 16), 3, 5), ((1, 40), 4, 3)],
)
def test_dimension_agrees_with_the_slow_reference(noise, shape, epsilon, window):
    surface = noise(*shape)
    expected = slow_dimension(surface, [(e,) * len(shape) for e in range(1, epsilon + 1)], window)
    np.testing.assert_allclose(fractal_dimension(surface, epsilon, window), expected, atol=1e-4)


@pytest.mark.parametrize("diamond", [False, True])
@pytest.mark.parametrize(
    ("shape", "growth", "window"),
    [
        ((40, 100), (1, 1), (9, 9)),
        ((30, 63), (2, 2), (1, 31)),
        ((30, 64), (3, 0), (5, 1)),
        ((12, 30, 31), (1, 1, 1), (3, 5, 7)),
        ((3, 20, 21), (0, 1, 2), (3, 3, 3)),
    ],
)
def test_the_sweep_agrees_with_morphology(noise, shape, growth, window, diamond):
    surface, weights, floors = noise(*shape), [0.5, -2, 1], [0.1, 0, 0.3]
    step = np.ones(2 * np.array(growth) + 1, bool)
    if diamond:
        offsets = np.ogrid[[slice(-g, g + 1) for g in growth]]
        step = sum(abs(offset) / max(g, 1) for offset, g in zip(offsets, growth, strict=True)) == 1
        step &= sum(offset != 0 for offset in offsets) == 1
        step[growth] = True
    expected, high, low = 3, surface, surface
    for weight, floor in zip(weights, floors, strict=True):
        high, low = ndimage.maximum_filter(high, footprint=step), ndimage.minimum_filter(low, footprint=step)
        expected += weight * np.log(ndimage.uniform_filter(high - low, window) + floor)
    found = log_variations(surface, growth, window, weights, floors, 3, diamond)
    np.testing.assert_allclose(found, trim(expected, 3 * np.array(growth) + np.array(window) // 2), atol=1e-4)


def test_dimension_ignores_units_and_dtype(noise):
    surface = (255 * noise(30, 30)).astype(np.uint8)
    for copy in (surface * 1e-8, surface * 1e6 + 1e12, surface.astype(">i2") - 300):
        np.testing.assert_allclose(fractal_dimension(copy), fractal_dimension(surface), atol=1e-4)


@pytest.mark.parametrize(
    ("shape", "steps", "radii", "window"),
    [
        ((40, 45), (1, 1), [(1, 1), (2, 2), (3, 3)], 7),
        ((600, 900), (1, 1), [(1, 1), (2, 2), (3, 3)], 7),
        ((16, 22, 23), (3, 1, 1), [(0, 1, 1), (0, 2, 2), (0, 3, 3)], (3, 7, 7)),
    ],
)
def test_maps_measure_each_gabor_response(extract, noise, shape, steps, radii, window):
    settings = {"wavelengths": (3, 6) if min(shape) < 100 else 3, "n_directions": 3, "window": 7}
    image, bank = noise(*shape), Energy(**settings).bank(steps)
    fractal = extract(Fractal(max_epsilon=3, **settings), image, steps)
    energy = extract(Energy(**settings), image, steps)
    inside = (slice(6, -6),) * len(shape)  # a mirrored response is not the mirrored image's response
    for name, response in zip(bank.names, bank.responses(image).astype(float), strict=True):
        expected = slow_dimension(response, radii, window)
        np.testing.assert_allclose(fractal[f"fractal_{name}"][inside], expected[inside], atol=1e-3)
        expected = ndimage.uniform_filter(response**2, window)
        np.testing.assert_allclose(energy[f"energy_{name}"][inside], expected[inside], rtol=1e-4)


@pytest.mark.parametrize("aspect", [1, 1.5])
def test_a_flat_half_has_dimension_two(extract, noise, aspect):
    image = noise(20, 200)
    image[:, :100] = 0.7
    maps = np.array(list(extract(Fractal(aspect=aspect), image).values()))
    assert np.isfinite(maps).all()
    np.testing.assert_allclose(maps[..., :40], 2, atol=0.02)


def test_each_channel_has_its_own_maps(extract, noise):
    image = noise(2, 30, 30)
    both, second = extract(Energy(), image, (1, 1)), extract(Energy(), image[1])
    assert len(both) == 2 * len(second)
    for name, values in second.items():
        np.testing.assert_array_equal(both[f"channel1_{name}"], values)


@pytest.mark.parametrize("feature", [Fractal, Energy])
@pytest.mark.parametrize("row_step", [1, 2])
def test_lengths_are_physical(extract, feature, row_step):
    """Finer samples of one smooth image give the same maps at a larger scale."""
    fine = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((200, 200)), 3)
    feature = feature(wavelengths=(12,), window=15)
    maps = np.array(list(extract(feature, fine[::row_step], (row_step, 1), scale=2).values()))
    expected = np.array(list(extract(feature, fine[::2, ::2]).values()))
    assert np.abs(maps[:, :: 2 // row_step, ::2] - expected).mean() < 0.15 * expected.std()


@pytest.mark.parametrize("feature", [Fractal, Energy])
@pytest.mark.parametrize(("shape", "count"), [((30, 30), 5), ((12, 12, 12), 13)])
def test_invariant_maps_turn_with_the_image(extract, noise, feature, shape, count):
    image, feature = noise(*shape), feature(wavelengths=(4,), invariant=True)
    maps, turned = extract(feature, image), extract(feature, np.rot90(image))
    assert len(maps) == count
    for name, values in maps.items():
        np.testing.assert_allclose(turned[name], np.rot90(values), atol=1e-4 * values.max())


@pytest.mark.parametrize(
    "settings",
    [
        {"wavelengths": ()},
        {"wavelengths": (4, -1)},
        {"n_directions": 0},
        {"envelope": float("nan")},
        {"mask_size": 10**9},
        {"window": 2.5},
        {"max_epsilon": 1},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(TexsegError, match=next(iter(settings)).removesuffix("s")):
        Fractal(**settings)
