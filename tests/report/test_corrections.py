"""The report says what was put right."""

import numpy as np
import pytest

import texseg
from texseg import datasets, report

IMAGE = datasets.mosaic((128, 160), 2)[0]


def page_of(result, folder):
    report.write_report(result, folder / "page.html", overwrite=True)
    return (folder / "page.html").read_text("utf-8")


@pytest.mark.filterwarnings("ignore:.*constant fill")
def test_the_gain_and_the_fill_are_stated(tmp_path):
    model = texseg.fit(IMAGE, 2)
    page = page_of(model.apply(np.pad(2.0 * IMAGE + 10, ((0, 32), (0, 0)))), tmp_path)
    assert "Constant fill at the edge, 20% of the image, was left out." in page
    assert "with a gain of 0.5" in page or "with a gain of 0.49" in page
    assert "Corrections" not in page_of(texseg.segment(IMAGE, 2, exposure="fixed"), tmp_path)


def test_faulty_bands_are_named(tmp_path):
    cube = IMAGE[..., None] + np.random.default_rng(0).normal(0, 3, (*IMAGE.shape, 6))
    cube[..., 2] = 0
    page = page_of(texseg.segment(cube, 2, channel_axis=-1), tmp_path)
    assert "Faulty bands were left out: 3, counted from 1." in page
