"""DINOv2-small itself. These tests never download it."""

import json
from pathlib import Path

import numpy as np
import pytest
from core_helpers import agreement, tiled
from skimage import data

import texseg
from texseg import datasets, metrics
from texseg.features import Deep
from texseg.features.network import extractor, fitting, runtime, weights

pytestmark = pytest.mark.skipif(not weights.hub_copy(), reason="needs DINOv2's weights: run `make weights`")

DEEP = Deep(weights.PINNED)


def test_tokens_match_those_of_transformers():
    """``benchmarks/network.py --save`` wrote the expected ones."""
    saved = json.loads(Path(__file__).with_name("dinov2_tokens.json").read_text("utf-8"))
    rows, columns = saved["pixels"]
    tokens = runtime.Network(weights.PINNED, quantised=False)(data.astronaut()[:rows, :columns])
    found = [tokens[row, column, : len(saved["tokens"][0])] for row, column in saved["patches"]]
    np.testing.assert_allclose(found, saved["tokens"], atol=2e-3)


def test_eight_bits_keep_the_tokens_directions():
    picture = data.astronaut()[:280, 100:380]
    exact, rough = (runtime.Network(weights.PINNED, quantised)(picture) for quantised in (False, True))
    cosines = (exact * rough).sum(axis=-1) / np.linalg.norm(exact, axis=-1) / np.linalg.norm(rough, axis=-1)
    assert cosines.mean() > 0.97


def test_little_of_position_is_left(monkeypatch):
    def share_of_position():
        maps = texseg.feature_maps(data.gravel()[:140, :140], DEEP)[1][-64:, 3::7, 3::7]
        table = maps.reshape(64, -1).T - maps.mean(axis=(1, 2))
        y, x = np.indices(maps.shape[1:]).reshape(2, -1) / 20 - 0.475
        basis = np.linalg.qr(np.stack([np.ones_like(y), y, x, y * y, y * x, x * x], axis=1))[0]
        return np.square(basis.T @ table).sum() / np.square(table).sum()

    left = share_of_position()
    monkeypatch.setattr(fitting, "position_directions", lambda network, side: np.zeros((0, network.width)))
    assert left < share_of_position() / 2


def test_strokes_give_the_same_good_labels_with_any_workers_and_tiles():
    image, truth = datasets.mosaic((384, 384), 3, "photos")
    hints = np.where(np.arange(384)[:, None] % 96 == 48, truth, 0).astype(np.uint8)
    result = texseg.segment(image, 3, features=DEEP, hints=hints, workers=1)
    assert metrics.accuracy(result.labels, truth) > 0.93
    extractor.recent_tokens.clear()
    again = texseg.segment(image, 3, features=DEEP, hints=hints, workers=3)
    assert again.model.digest == result.model.digest
    np.testing.assert_array_equal(again.labels, result.labels)
    with tiled():
        assert agreement(result.model.apply(image, hints=hints).labels, result.labels) >= 0.999


def test_a_volume_is_taken_slice_by_slice():
    volume = np.stack([data.brick()[:56, :56]] * 4 + [data.gravel()[:56, :56]] * 4)
    maps = texseg.feature_maps(volume, DEEP)[1][-64:]
    np.testing.assert_array_equal(maps[:, 0], maps[:, 3])
    np.testing.assert_array_equal(maps[:, 4], maps[:, 7])
    assert abs(maps[0, 3].mean() - maps[0, 4].mean()) > 3 * maps[0, 3].std()


def test_little_of_the_grid_of_views_is_left(monkeypatch):
    def share_between_views():
        maps = texseg.feature_maps(data.gravel(), DEEP)[1][-64:]
        quarters = maps.reshape(64, 2, 256, 2, 256).mean(axis=(2, 4))
        return quarters.var(axis=(1, 2)).sum() / maps.var(axis=(1, 2)).sum()

    left = share_between_views()
    monkeypatch.setattr(fitting, "_view_offsets", lambda seen: [])
    assert left < share_between_views() / 2
