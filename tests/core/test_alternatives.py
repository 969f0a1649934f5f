"""Work that follows a segmentation does no more than it must, and gives what a new run would."""

from unittest import mock

import numpy as np
import pytest

import texseg
from texseg import datasets
from texseg.execution import tiling
from texseg.measure.section import Section
from texseg.model import alternatives
from texseg.study import window

IMAGE = datasets.mosaic((320, 384), 3)[0]


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    for name, value in (("_AMPLE_PIXELS", 200**2), ("_AMPLE_HALOS", 1), ("_WHOLE_PIXELS", 0)):
        monkeypatch.setattr(tiling, name, value)


@pytest.mark.parametrize(("memory", "is_held"), [(None, True), ("70MB", False)])
def test_a_tiled_image_holds_its_features_if_there_is_room(memory, is_held):
    result = texseg.segment(IMAGE, 3, detail="coarse", memory=memory, workers=2)
    with mock.patch.object(window, "features_at", wraps=window.features_at) as measured:
        confidence, fewer = result.confidence, result.with_classes(2).labels
    assert measured.called != is_held

    applied = result.model.apply(IMAGE, memory=memory)
    assert np.array_equal(result.model.with_classes(2).apply(IMAGE, memory=memory).labels, fewer)
    with mock.patch.object(window, "features_at", wraps=window.features_at) as measured:
        assert np.array_equal(applied.confidence, confidence)
    assert measured.call_count > 1  # only the newest result holds any


def test_the_other_reading_of_one_section_is_that_of_a_new_run():
    result = texseg.segment(IMAGE, 3, detail="coarse")
    section = Section.numbered(result.image, 0, 384).around(150, 190, 101)
    labels = alternatives.other_reading(result, None, section).labels
    assert np.array_equal(labels[section.region], result.with_detail("fine").labels[section.region])
    assert np.count_nonzero(labels) == 101**2
