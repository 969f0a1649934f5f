import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import block_reduce

import texseg
from texseg import datasets
from texseg.features.texture.resolution import natural_scale
from texseg.features.texture.waves import Band
from texseg.numerics.codebooks import histograms
from texseg.numerics.raster import Raster
from texseg.study.study import Study


@pytest.mark.parametrize(("shape", "block"), [((12, 8), (4, 2)), ((4, 6, 8), (1, 2, 4))])
def test_histograms_are_each_words_share_of_a_block(shape, block):
    words = np.random.default_rng(0).integers(5, size=shape, dtype=np.int32)
    expected = [block_reduce(words == word, block, np.mean) for word in range(5)]
    np.testing.assert_allclose(histograms(words, 5, block), expected, atol=1e-6)


def test_a_ramp_keeps_its_place_through_a_pyramid_and_back():
    y, x = np.mgrid[-16:48, -16:40].astype(np.float32)
    coarse = Raster(3 * y + x, (1, 1), (16, 16)).reduced((2, 1)).reduced((4, 2)).pooled((4, 4), (4, 4))
    np.testing.assert_allclose(coarse.interpolated((32, 24)), (3 * y + x)[16:48, 16:40], atol=1e-3)


@pytest.mark.parametrize("degrees", range(0, 180, 30))
def test_each_filter_answers_its_own_wave_and_ignores_brightness(degrees):
    y, x = np.indices((48, 48))
    along = y * np.sin(np.radians(degrees)) + x * np.cos(np.radians(degrees))
    band = Band(4.5, (1.0, 1.0), (1, 1), (2, 2), 6, 0.5, 2.4)
    wave, bright = (
        band.magnitudes(
            Raster(np.float32(offset + np.cos(2 * np.pi * along / 4.5)), (1, 1), (8, 8)), (0, 0)
        ).values
        for offset in (0, 50)
    )
    strongest = wave.mean(axis=(1, 2)).argmax()
    assert band.names[strongest] == f"w4.5_a{degrees}"
    np.testing.assert_allclose(wave[strongest], 0.5, atol=0.02)  # whatever the phase
    np.testing.assert_allclose(bright, wave, atol=1e-3)


@pytest.mark.parametrize(("zoom", "order"), [(1, 0), (2, 0), (2, 3), (4, 3)])
def test_the_scale_is_the_factor_by_which_a_picture_was_enlarged(zoom, order):
    image = datasets.mosaic((256, 256), 3, "photos")[0].astype(np.float32)
    assert (
        natural_scale(Study.of(ndimage.zoom(image, zoom, order=order, mode="reflect", grid_mode=True)))
        == zoom
    )


def test_maps_are_named_and_many_bands_are_reduced():
    bands = np.random.default_rng(0).random((13, 40, 40))
    names, maps = texseg.feature_maps(bands, "texture", channel_axis=0)
    assert maps.shape == (len(set(names)), 40, 40)
    assert [name for name in names if name.startswith("tone")] == [f"tone{plane}" for plane in range(5)]


def test_a_scale_too_small_for_any_filter_is_refused():
    with pytest.raises(texseg.TexsegError, match="raise the scale"):
        texseg.segment(datasets.mosaic((64, 64))[0], 2, scale=0.1)
