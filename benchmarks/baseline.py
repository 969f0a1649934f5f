"""The do-it-yourself baseline: Gabor energy and colour from OpenCV, clustered by scikit-learn's K-means.

As a script it segments one picture, for comparison with a whole `texseg segment`:

    python benchmarks/baseline.py photo.png labels.png 4
"""

import sys

import cv2
import numpy as np
from sklearn.cluster import KMeans

WAVELENGTHS = (3, 6, 12)
ANGLES = np.linspace(0, np.pi, 4, endpoint=False)
SMOOTHING = 12
SAMPLE_STEP = 23


def baseline(image, n_classes, channel_axis=None, mask=None, spacing=None):
    """Labels 1..K of an 8-bit grey or RGB picture, with the arguments of `texseg.segment`."""
    scaled = image.astype(np.float32) / 255
    channels = [scaled] if channel_axis is None else cv2.split(cv2.cvtColor(scaled, cv2.COLOR_RGB2Lab))
    energies = [
        gabor_energy(channels[0], wavelength, angle) for wavelength in WAVELENGTHS for angle in ANGLES
    ]
    vectors = np.stack([cv2.GaussianBlur(m, (0, 0), SMOOTHING).ravel() for m in (*channels, *energies)], 1)
    vectors = (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 1e-9)
    return clustered(vectors, n_classes, mask).reshape(image.shape[:2])


def tone_baseline(image, n_classes, channel_axis=None, mask=None, spacing=None):
    """K-means on lightly smoothed colour or intensity, which comes to the best thresholds."""
    from scipy.ndimage import gaussian_filter

    values = image.astype(np.float32)
    planes = [values] if channel_axis is None else cv2.split(cv2.cvtColor(values / 255, cv2.COLOR_RGB2Lab))
    sigma = 2 if planes[0].ndim == 2 else 0.5
    vectors = np.stack([gaussian_filter(plane, sigma).ravel() for plane in planes], 1)
    return clustered(vectors, n_classes, mask).reshape(planes[0].shape)


def clustered(vectors, n_classes, mask):
    sample = vectors if mask is None else vectors[mask.ravel()]
    return KMeans(n_classes, n_init=5, random_state=0).fit(sample[::SAMPLE_STEP]).predict(vectors) + 1


def gabor_energy(lightness, wavelength, angle):
    sigma = 0.56 * wavelength  # a bandwidth of one octave
    side = 2 * int(3 * sigma) + 1
    cosine = cv2.getGaborKernel((side, side), sigma, angle, wavelength, 1, 0, cv2.CV_32F)
    sine = cv2.getGaborKernel((side, side), sigma, angle, wavelength, 1, np.pi / 2, cv2.CV_32F)
    return cv2.magnitude(
        cv2.filter2D(lightness, -1, cosine - cosine.mean()), cv2.filter2D(lightness, -1, sine)
    )


if __name__ == "__main__":
    source, target, count = sys.argv[1:]
    picture = cv2.cvtColor(cv2.imread(source), cv2.COLOR_BGR2RGB)
    cv2.imwrite(target, baseline(picture, int(count), channel_axis=-1).astype(np.uint8))
