from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def extract():
    """Named maps of an unscaled array, straight from a feature's extractor."""

    def extract(feature, image, steps=None, scale=None, border="symmetric"):
        steps = steps or (1.0,) * image.ndim
        channels = image.reshape(-1, *image.shape[-len(steps) :]).astype(np.float32)
        study = SimpleNamespace(
            ndim=len(steps), steps=steps, scale=scale, n_channels=len(channels), colour=False
        )
        extractor = feature.fit(study)
        block = extractor.compute(np.pad(channels, [(0, 0)] + [(h, h) for h in extractor.halo], border))
        assert len(block.entries) == len(extractor.names) == len(set(extractor.names))
        return {name: block.entry(index) for index, name in enumerate(extractor.names)}

    return extract


@pytest.fixture
def noise():
    return lambda *shape: np.random.default_rng(0).random(shape)
