import numpy as np
import pytest
from scipy import ndimage

from texseg import datasets
from texseg.base.errors import TexsegError


def boundary_length(truth):
    return sum(np.count_nonzero(np.diff(truth, axis=axis)) for axis in range(truth.ndim))


@pytest.mark.parametrize("layout", datasets.LAYOUTS)
@pytest.mark.parametrize("shape", [(97, 131), (24, 30, 36)])
@pytest.mark.parametrize("colour", [False, True])
def test_mosaic_holds_every_class(layout, shape, colour):
    image, truth = datasets.mosaic(shape, 4, layout=layout, colour=colour)
    assert image.shape == shape + (3,) * colour
    assert image.dtype == truth.dtype == np.uint8
    assert truth.shape == shape
    shares = np.bincount(truth.ravel()) / truth.size
    assert len(shares) == 5 and shares[0] == 0 and shares[1:].min() > 0.05


def test_the_seed_decides_the_mosaic():
    first, again, other = (datasets.mosaic((64, 64), seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert all((a != b).any() for a, b in zip(first, other, strict=True))


def test_procedural_textures_share_their_brightness_and_contrast():
    image, truth = datasets.mosaic((256, 256), 5)
    assert np.ptp(ndimage.mean(image, truth, range(1, 6))) < 2
    assert np.ptp([image[truth == label].std() for label in range(1, 6)]) < 5


def test_layouts_differ_as_described():
    polygons, detailed, scattered = (
        datasets.regions((256, 256), 4, layout) for layout in ("polygons", "detailed", "scattered")
    )
    assert boundary_length(detailed) > 1.5 * boundary_length(polygons)
    assert sum(ndimage.label(scattered == label)[1] for label in range(1, 5)) >= 16


def test_own_textures_fill_their_regions():
    textures = [np.full((5, 7, 2), value, np.float32) for value in (10, 20, 30)]
    image, truth = datasets.mosaic((40, 50), 3, textures)
    np.testing.assert_array_equal(image, np.stack([10.0 * truth] * 2, axis=-1))


def test_photos_are_mirrored_to_fill_a_larger_mosaic():
    image, _ = datasets.mosaic((600, 64), 1, "photos")
    np.testing.assert_array_equal(image[512:], image[511:423:-1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_classes": 4, "textures": "photos"}, "there are 3"),
        ({"shape": (8, 8, 8), "textures": "photos"}, "3-D textures"),
        ({"layout": "spiral"}, "spiral"),
        ({"textures": "wood"}, "wood"),
        ({"shape": (8,)}, "2 or 3"),
    ],
)
def test_bad_requests_name_their_cause(options, cause):
    with pytest.raises(TexsegError, match=cause):
        datasets.mosaic(**options)


def test_binary_noise_has_its_densities():
    image, truth = datasets.binary_noise()
    assert set(np.unique(image)) == {0, 1}
    np.testing.assert_allclose(ndimage.mean(image, truth, [1, 2]), [0.3, 0.7], atol=0.015)


@pytest.mark.parametrize("shape", [(256, 256), (64, 64, 64)])
def test_phantom_has_its_bone_and_two_lesions(shape):
    image, truth = datasets.phantom(shape)
    assert (truth >= 2).mean() == pytest.approx(0.16, abs=0.005)
    lesions, _ = ndimage.label(truth == 3)
    ball = np.pi if len(shape) == 2 else 4 / 3 * np.pi
    radii = (np.sort(np.bincount(lesions.ravel())[1:]) / ball) ** (1 / len(shape))
    np.testing.assert_allclose(radii, [8, 10], atol=0.2)
    assert np.median(image[truth == 1]) == 2
    assert image[truth == 3].mean() > 3 * np.median(image[truth == 2])
