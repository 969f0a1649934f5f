"""Hints and truth that are stored as real numbers keep their classes, or are refused."""

import nibabel
import numpy as np
import pytest
import tifffile

import texseg
from texseg import io
from texseg.base.errors import TexsegError

CLASSES = np.repeat([0, 1, 2], 8) * np.ones((16, 1), int)
SCALED_DOWN = "whole numbers, but one is .* scaled down"


@pytest.mark.parametrize("factor", [1 / 255, 1 / 65535, 1e-20])
@pytest.mark.parametrize("as_file", [False, True])
def test_classes_that_were_scaled_down_are_refused(tmp_path, rng, factor, as_file):
    labels, image = (CLASSES * factor).astype(np.float32), texseg.as_image(rng.random(CLASSES.shape))
    if as_file:
        tifffile.imwrite(tmp_path / "a.tif", labels)
        labels = tmp_path / "a.tif"
    with pytest.raises(TexsegError, match=SCALED_DOWN):
        np.asarray(io.read_labels(labels, image))
    with pytest.raises(TexsegError, match=SCALED_DOWN):
        texseg.segment(image, 2, hints=labels, features="intensity", method="kmeans")
    np.testing.assert_array_equal(io.read_mask(labels, image), CLASSES > 0)


def test_small_classes_do_not_hide_behind_one_that_became_1():
    with pytest.raises(TexsegError, match=SCALED_DOWN):
        np.asarray(io.read_labels(np.array([0, 1, 255])[CLASSES] / 255))


def test_rounding_errors_are_forgiven_in_every_window(rng):
    labels = io.read_labels(CLASSES + rng.normal(0, 1e-7, CLASSES.shape))
    np.testing.assert_array_equal(labels[:, :8], 0)
    np.testing.assert_array_equal(labels, CLASSES)


def test_integers_with_a_slope(tmp_path):
    def stored_as_bytes(values):
        volume = np.stack([values] * 5, axis=-1).astype(float)
        nibabel.save(nibabel.Nifti1Image(volume, np.eye(4), dtype=np.uint8), tmp_path / "a.nii")
        return io.read_labels(tmp_path / "a.nii")[..., 0]

    np.testing.assert_array_equal(stored_as_bytes(CLASSES - 1), CLASSES - 1)
    with pytest.raises(TexsegError, match=SCALED_DOWN):
        stored_as_bytes(CLASSES / 255)


@pytest.mark.parametrize("factor", [1, 1e-3])
def test_colours_from_0_to_1_are_told_apart(tmp_path, factor):
    colours = np.array([[0, 0, 0], [0.2, 0.9, 0.1], [0.8, 0.1, 0.1]], np.float32) * factor
    tifffile.imwrite(tmp_path / "a.tif", colours[CLASSES], photometric="rgb")
    np.testing.assert_array_equal(io.read_labels(tmp_path / "a.tif"), CLASSES)
