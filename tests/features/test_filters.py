import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import gabor_kernel

from texseg.base.errors import TexsegError
from texseg.filters import GaborBank, convolve, correlate, gabor_mask, gaussian_mask


def test_the_papers_worked_example():
    image = np.zeros((8, 8), np.uint8)
    image[:2, :2] = [[1, 2], [100, 8]]
    masked = correlate(image, [[1, 5], [0, 2]])
    assert masked.shape == image.shape
    assert masked[:2, :2].tolist() == [[2, 4], [205, 27]]


@pytest.mark.parametrize("size", [(3, 5), (2, 4), (12, 9), (30, 10), (4, 5, 6)])
@pytest.mark.parametrize(("border", "mode"), [("zeros", "constant"), ("mirror", "reflect")])
def test_masking_and_convolution_agree_with_scipy(noise, size, border, mode):
    image, mask = noise(*(20, 31, 9)[: len(size)]), noise(*size)
    np.testing.assert_allclose(correlate(image, mask, border), ndimage.correlate(image, mask, mode=mode))
    np.testing.assert_allclose(convolve(image, mask, border), ndimage.convolve(image, mask, mode=mode))


def test_a_nan_spoils_only_what_the_mask_covers(noise):
    image = noise(50, 50)
    image[25, 25] = np.nan
    assert np.isnan(correlate(image, np.ones((11, 11)))).sum() == 121


@pytest.mark.parametrize("angle", [0, 30, 90, 125])
def test_gabor_mask_agrees_with_scikit_image(angle):
    expected = gabor_kernel(0.1, np.radians(angle), sigma_x=5, sigma_y=3).real
    np.testing.assert_allclose(
        gabor_mask(5, 3, frequency=0.1, angle=angle, size=expected.shape), expected, atol=1e-12
    )


@pytest.mark.parametrize("angle", [40, (1, 2, 2)])
def test_gaussian_mask_sums_to_one(angle):
    assert gaussian_mask(3, 2, angle=angle).sum() == pytest.approx(1, abs=0.01)


def test_bank_is_one_mask_at_eight_angles():
    bank = GaborBank((8,), envelope=0.5, aspect=1.5, mask_size=29)
    assert bank.names[:3] == ["w8_a0", "w8_a22.5", "w8_a45"]
    expected = [gabor_mask(4, 6, frequency=1 / 8, angle=22.5 * turn, size=29) for turn in range(8)]
    np.testing.assert_allclose(bank.masks(), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("bank", "shape"),
    [
        (GaborBank((3, 7)), (40, 75)),
        (GaborBank((3,), n_directions=5, mask_size=7), (600, 900)),
        (GaborBank((4,), aspect=0.5), (30, 30)),
        (GaborBank((2.5, 5), steps=(2, 1)), (30, 30)),
        (GaborBank((3,), steps=(1, 1, 1)), (12, 13, 14)),
        (GaborBank((3,), n_directions=7, steps=(1, 1, 1)), (12, 13, 14)),
        (GaborBank((1, 3, 8), mask_size=11, steps=(4, 1, 1)), (6, 13, 14)),
    ],
)
def test_responses_are_the_image_masked_by_each_filter(noise, bank, shape):
    image = noise(*shape)
    expected = [ndimage.correlate(image, mask) for mask in bank.masks()]
    np.testing.assert_allclose(bank.responses(image), expected, atol=1e-6)


@pytest.mark.parametrize(("count", "gap"), [(None, 29), (24, 26)])
def test_directions_cover_the_sphere(count, gap):
    directions = GaborBank(n_directions=count, steps=(1, 1, 1)).directions
    probes = np.random.default_rng(0).standard_normal((2000, 3))
    probes /= np.linalg.norm(probes, axis=1, keepdims=True)
    assert np.degrees(np.arccos(np.abs(probes @ directions.T).max(axis=1))).max() < gap


def test_waves_too_fine_for_thick_slices_are_left_out():
    bank = GaborBank((3, 8), steps=(4, 1, 1))
    assert bank.names_at(3) == ["w3_a0_e0", "w3_a90_e0", "w3_a135_e0", "w3_a45_e0"]
    assert len(bank.names_at(8)) == 13
    assert bank.halo == (3, 11, 11)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: correlate(np.ones((4, 4)), np.ones(3)), "shape"),
        (lambda: correlate(np.ones((4, 4)), np.ones((3, 3)), "wrap"), "border"),
        (lambda: convolve(np.ones((4, 4)), 1j * np.ones((3, 3))), "real"),
        (lambda: gaussian_mask(0), "sigma_x"),
        (lambda: gaussian_mask(1, angle=(0, 0)), "angle"),
        (lambda: gaussian_mask(1, size=(3, 3, 3)), "size"),
        (lambda: gaussian_mask(600, angle=(1, 0, 0)), "number of values"),
        (lambda: gabor_mask(2, frequency=8), "frequency"),
        (lambda: GaborBank((1.2,)), "under two pixels"),
        (lambda: GaborBank((np.nan,)), "wavelength"),
        (lambda: GaborBank().responses(np.ones((9, 9, 9))), "shape"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(TexsegError, match=cause):
        call()
