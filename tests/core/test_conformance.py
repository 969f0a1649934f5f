"""What every feature and every method must do. A new one is tested as soon as it is in ``BY_NAME``."""

import json

import numpy as np
import pytest
from core_helpers import agreement, every_pair, every_part, interior, scene, stripes, tiled

import texseg
from texseg import datasets, features

every_feature = pytest.mark.parametrize("feature", features.BY_NAME)


def disc(shape):
    position = np.indices(shape) / np.reshape(shape, (-1, *[1] * len(shape))) - 0.5
    return np.square(position).sum(axis=0) < 0.22


@every_feature
@pytest.mark.parametrize(
    ("shape", "masked"), [((97, 131), False), ((97, 131), True), ((19, 45, 47), False)], ids=str
)
def test_tiled_features_of_noise_match_whole_ones(feature, shape, masked):
    noise = np.random.default_rng(0).random(shape)
    mask = disc(shape) if masked else np.ones(shape, bool)
    names, whole = texseg.feature_maps(noise, feature, mask=mask)
    with tiled() as plans:
        pieces = texseg.feature_maps(noise, feature, mask=mask)[1]
    assert min(plans[0].counts[-2:]) >= 3
    assert whole.shape == (len(set(names)), *shape) and whole.dtype == np.float32
    assert np.isfinite(whole[:, mask]).all() and np.isnan(whole[:, ~mask]).all()
    np.testing.assert_allclose(pieces, whole, rtol=1e-3, atol=1e-3 * np.nanstd(whole))


@every_feature
def test_features_of_a_flat_part_are_finite(feature):
    image = np.random.default_rng(0).random((64, 256))
    image[:, :192] = 0
    assert np.isfinite(texseg.feature_maps(image, feature)[1]).all()


@every_pair
def test_labels_do_not_depend_on_tiles_or_workers(pair):
    truth = datasets.regions((97, 131), 3)
    image, mask = scene(truth), disc(truth.shape)
    result = texseg.segment(image, 3, mask=mask, workers=1, **pair)
    labels, confidence = result.labels, result.confidence
    assert labels.dtype == np.uint8 and confidence.dtype == np.float32
    np.testing.assert_array_equal(labels > 0, mask)
    assert labels.max() == result.n_classes == 3
    assert confidence.min() >= 0 and confidence.max() <= 1 and not confidence[~mask].any()
    assert all(layer.shape[1:] == labels.shape for layer in result.layers.values())
    json.dumps([result.summary, result.record], allow_nan=False)

    again = texseg.segment(image, 3, mask=mask, workers=3, **pair)
    assert again.model.digest == result.model.digest
    np.testing.assert_array_equal(again.labels, labels)
    with tiled():
        assert agreement(result.model.apply(image, mask=mask).labels, labels) >= 0.999


@every_part
def test_a_large_image_has_no_seams(pair):
    """Tiles here are larger than their halos, and the textures are noisy enough to leave doubt."""
    image, _ = datasets.mosaic((576, 576), 3, layout="detailed")
    result = texseg.segment(image, 3, **pair)
    with tiled() as plans:
        pieces = result.model.apply(image, workers=2)
    wrong = pieces.labels != result.labels
    near = [(np.arange(576) + 4) % side < 8 for side in plans[0].sides]
    assert wrong.mean() <= 0.001
    assert wrong[near[0][:, None] | near[1]].mean() <= 2 * wrong.mean() + 0.0005


@every_pair
def test_volumes(pair):
    image, truth = stripes((17, 27, 61))
    mask = np.ones(truth.shape, bool)
    mask[:5, :9] = False
    result = texseg.segment(image, 2, mask=mask, **pair)
    assert np.mean((result.labels == truth * mask)[interior(truth, 10)]) > 0.9


@every_part
def test_a_volume_in_tiles(pair):
    image, _ = stripes((15, 33, 45))
    result = texseg.segment(image, 2, workers=1, **pair)
    with tiled():
        assert agreement(result.model.apply(image, workers=3).labels, result.labels) >= 0.999


@every_part
@pytest.mark.parametrize("n_channels", [3, 5])
def test_colour_and_bands_along_any_axis(pair, n_channels):
    truth = datasets.regions((64, 96), 2, "stripes")
    bands = np.stack([scene(truth, seed) for seed in range(n_channels)])
    labels = texseg.segment(bands, 2, channel_axis=0, **pair).labels
    assert np.mean((labels == truth)[interior(truth)]) > 0.95
    last = np.moveaxis(bands, 0, -1).copy()
    np.testing.assert_array_equal(texseg.segment(last, 2, channel_axis=-1, **pair).labels, labels)


@every_part
def test_hinted_pixels_keep_their_label_and_the_rest_follow(pair):
    image, truth = stripes((96, 192), 3)
    names = np.array([0, 3, 1, 2], np.uint8)[truth]
    hints = np.zeros_like(truth)
    for start in (20, 84, 148):
        hints[46:49, start : start + 24] = names[46:49, start : start + 24]
    result = texseg.segment(image, 3, hints=hints, **pair)
    assert np.mean((result.labels == names)[interior(truth)]) > 0.95
    remembered = result.model.apply(scene(truth, seed=1)).labels
    assert np.mean((remembered == names)[interior(truth)]) > 0.95

    hints[5, 5] = 1  # against all the evidence
    with tiled():
        corrected = result.model.apply(image, hints=hints)
        assert (corrected.confidence[hints > 0] == 1).all()
    np.testing.assert_array_equal(corrected.labels[hints > 0], hints[hints > 0])

    hints[5, 5] = 4
    with pytest.raises(texseg.TexsegError, match="hints hold the label 4"):
        result.model.apply(image, hints=hints)
    assert result.model.apply(image, hints=hints, mask=hints < 4).labels[5, 5] == 0
