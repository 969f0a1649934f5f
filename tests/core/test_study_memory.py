"""What a study holds of its files follows the budget, and not their number."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image as Pillow

import texseg
from texseg.base.memory import budgeted

SHAPE = (600, 800)


@pytest.mark.parametrize(
    ("reader", "name", "ink"),
    [
        ("read_mask", "a.png", (255, 255, 255)),
        ("read_mask", "a.jpg", (255, 255, 255)),
        ("read_labels", "a.png", (255, 255, 255)),
        ("read_labels", "a.png", (255, 0, 0)),
        ("read_hints", "a.png", (255, 0, 0)),
    ],
)
def test_masks_and_hints_in_colour_are_not_all_held(tmp_path, reader, name, ink):
    painted = np.zeros((*SHAPE, 3), np.uint8)
    painted[96:192, 96:320] = ink
    paths = [tmp_path / f"{number}{name}" for number in range(25)]  # one file would be decoded only once
    for path in paths:
        Pillow.fromarray(painted).save(path)
    image, read = texseg.as_image(np.zeros(SHAPE)), getattr(texseg.io, reader)
    read(paths.pop(), image)  # so that imports are not counted
    tracemalloc.start()
    try:
        with budgeted(10**7):
            guides = [read(path, image) for path in paths]
            assert all(np.array_equal(guide[...] != 0, painted.any(axis=2)) for guide in guides)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < 4 * painted.nbytes  # the last three files; a byte a pixel of them all would be twice this
