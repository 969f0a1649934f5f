"""The features beside OpenCV, PyWavelets and SciPy."""

from functools import cache

import cv2
import numpy as np
import pywt
from scipy import ndimage
from timing import Quality, Race, main

import texseg
from texseg.arrays import trim
from texseg.datasets import mosaic
from texseg.features import Fractal, Wavelet, fractal_dimension
from texseg.filters import GaborBank

BANK = GaborBank(wavelengths=(8,), mask_size=29)
EPSILONS = np.arange(1, 5)
WINDOW = 9
SLOPE_WEIGHTS = np.polyfit(np.log(EPSILONS), np.eye(len(EPSILONS)), 1)[0].tolist()


@cache
def picture(*shape):
    return mosaic(shape, 5)[0].astype(np.float32) / 255


def within(tolerance, ours, theirs, border=0):
    difference = max(np.abs(trim(a - b, [border] * a.ndim)).max() for a, b in zip(ours, theirs, strict=True))
    return Quality(difference < tolerance, f"largest difference {difference:.0e}")


def opencv_responses(image, masks):
    return [cv2.filter2D(image, -1, mask, borderType=cv2.BORDER_REFLECT) for mask in masks]


def opencv_dimensions(surfaces):
    """Working arrays are reused: fresh ones take OpenCV several times as long."""
    buffers, dimensions = np.empty((4, 1024, 1024), np.float32), []
    for surface in surfaces:
        dimension = np.full_like(surface, 3)
        high = low = surface
        for weight in SLOPE_WEIGHTS:
            high, low = cv2.dilate(high, None, buffers[0]), cv2.erode(low, None, buffers[1])
            variation = cv2.subtract(high, low, buffers[2])
            mean = cv2.blur(variation, (WINDOW, WINDOW), buffers[3], borderType=cv2.BORDER_REFLECT)
            cv2.scaleAdd(cv2.log(mean, mean), -weight, dimension, dimension)
        dimensions.append(dimension)
    return dimensions


def scipy_response(volume, sigma, frequencies):
    """A complex Gabor filter is separable, and far faster so than as a 3-D mask."""
    position = np.arange(-np.ceil(3 * sigma), np.ceil(3 * sigma) + 1)
    envelope = np.exp(-0.5 * (position / sigma) ** 2) / (np.sqrt(2 * np.pi) * sigma)
    for axis, frequency in enumerate(frequencies):
        wave = np.exp(2j * np.pi * frequency * position) if frequency else 1
        volume = ndimage.correlate1d(volume, envelope * wave, axis)
    return volume.real


def scipy_dimension(surface):
    dimension = np.full(surface.shape, 4, np.float32)
    for epsilon, weight in zip(EPSILONS, SLOPE_WEIGHTS, strict=True):
        size = 2 * epsilon + 1
        variation = ndimage.maximum_filter(surface, size) - ndimage.minimum_filter(surface, size)
        dimension -= weight * np.log(ndimage.uniform_filter(variation, WINDOW))
    return dimension


def gabor():
    image, masks = picture(1024, 1024), np.float32(BANK.masks())
    return Race(
        "Gabor bank, 8 angles, 29×29, 1,024²",
        "OpenCV `filter2D`",
        ours=lambda: BANK.responses(image),
        theirs=lambda: opencv_responses(image, masks),
        target=2,
        check=lambda ours, theirs: within(1e-5, ours, theirs),
    )


def fractal():
    responses = BANK.responses(picture(1024, 1024))
    return Race(
        "Fractal dimension of those 8 maps, ε = 1 to 4",
        "OpenCV morphology, `blur` and `log`",
        ours=lambda: [fractal_dimension(response, len(EPSILONS), WINDOW) for response in responses],
        theirs=lambda: opencv_dimensions(responses),
        target=2,
        check=lambda ours, theirs: within(5e-3, ours, theirs),
    )


def wavelet():
    image, feature = picture(1024, 1024), Wavelet("db4", levels=3)

    def swt2(image):
        approximation, *details = pywt.swt2(image, "db4", 3, trim_approx=True)
        return [approximation, *(band for rows, columns, both in details for band in (columns, rows, both))]

    def check(ours, theirs):
        """PyWavelets wraps at the border and does not centre its bands: an impulse shows each one's shift."""
        impulse = np.pad([[1.0]], (64, 63))
        pairs = zip(feature.bands(impulse).values(), swt2(impulse), strict=True)
        shifts = [
            np.subtract(*(np.unravel_index(np.abs(b).argmax(), b.shape) for b in pair)) for pair in pairs
        ]
        aligned = [np.roll(band, shift, (0, 1)) for band, shift in zip(theirs, shifts, strict=True)]
        return within(1e-5, ours.values(), aligned, border=50)

    return Race(
        "Undecimated wavelet bands, db4, 3 levels, 1,024²",
        "PyWavelets `swt2`",
        ours=lambda: feature.bands(image),
        theirs=lambda: swt2(image),
        target=5,
        check=check,
    )


def fractal_3d():
    volume, feature = picture(128, 128, 128), Fractal(wavelengths=(4,))
    sigma, directions = 4 * feature.envelope, feature.bank((1, 1, 1)).directions
    return Race(
        "Fractal features of a 128³ volume, 13 directions",
        "SciPy `ndimage`",
        ours=lambda: texseg.feature_maps(volume, feature)[1],
        theirs=lambda: [scipy_dimension(scipy_response(volume, sigma, d / 4)) for d in directions],
        target=10,
        # SciPy mirrors each response at the border, and texseg the volume.
        check=lambda ours, theirs: within(5e-3, ours, theirs, border=8),
    )


ROWS = {"gabor": gabor, "fractal": fractal, "wavelet": wavelet, "fractal-3d": fractal_3d}

if __name__ == "__main__":
    main(ROWS)
