"""Features at any pitch, alone and joined."""

from dataclasses import dataclass

import numpy as np
import pytest
from core_helpers import agreement, interior, stripes, tiled

import texseg
from texseg.features import Energy, Intensity, Joined, Texture
from texseg.features.base import FeatureBlock
from texseg.numerics.raster import Raster, block_means


@dataclass(frozen=True)
class Patches:
    """Each patch's mean, as a network gives a vector for each. It is its own extractor."""

    alignment: tuple
    names = ("patch",)
    halo = (0, 0)
    bytes_per_pixel = 4

    def fit(self, study):
        return self

    def compute(self, pixels):
        return FeatureBlock.of(block_means(pixels, self.alignment), self.alignment)


@pytest.mark.parametrize("side", [7, 14])
def test_a_ramp_on_patches_is_interpolated_back_into_place(side):
    ramp = np.add.outer(np.arange(90.0), 2 * np.arange(101))
    exact, patched = (
        texseg.feature_maps(ramp, feature)[1][0] for feature in ("intensity", Patches((side, side)))
    )
    np.testing.assert_allclose(patched[21:-21, 21:-21], exact[21:-21, 21:-21], atol=1e-5)


@pytest.mark.parametrize("method", ["adaptive", "kmeans"])
def test_joined_features_of_unlike_pitch_segment_alike_in_tiles(method):
    image, truth = stripes((150, 200))
    result = texseg.segment(image, 2, features=Joined((Texture(), Patches((14, 14)))), method=method)
    assert agreement(result.labels[interior(truth)], truth[interior(truth)]) > 0.99
    with tiled():
        assert agreement(result.model.apply(image).labels, result.labels) >= 0.999


def test_joined_maps_are_those_of_their_parts_and_are_saved(tmp_path):
    image, parts = stripes((48, 64))[0], (Intensity(), Energy(), Texture())
    alone = np.concatenate([texseg.feature_maps(image, part)[1] for part in parts])
    np.testing.assert_allclose(texseg.feature_maps(image, Joined(parts))[1], alone, atol=1e-4)
    model = texseg.fit(image, 2, features=Joined(parts))
    model.save(tmp_path / "joined.texseg")
    assert texseg.load_model(tmp_path / "joined.texseg").digest == model.digest
    assert [part["name"] for part in model.record["features"]["parts"]] == ["intensity", "energy", "texture"]


@pytest.mark.parametrize(
    ("old", "new", "box"),
    [((14, 14), (4, 4), (45, 30)), ((7, 14), (1, 1), (20, 29)), ((1, 7, 7), (2, 2, 2), (5, 15, 21))],
)
def test_resampling_equals_interpolating_each_pixel_and_then_pooling(old, new, box):
    shape = [-(-length // side) + 2 for length, side in zip(box, old, strict=True)]
    maps = np.random.default_rng(0).random((3, *shape), np.float32)
    expected = [block_means(Raster(values, old, old).interpolated(box), new) for values in maps]
    found = FeatureBlock.of(maps, old).resampled(new, box, old)
    np.testing.assert_allclose(found.stacked(), expected, atol=1e-5)
