"""The methods beside scikit-learn, scikit-fuzzy, scikit-image and OpenCV."""

import cv2
import numpy as np
import skfuzzy
from skimage.segmentation import chan_vese
from sklearn.cluster import KMeans
from speed_features import opencv_dimensions, opencv_responses
from timing import Quality, Race, main

import texseg
from texseg import datasets, metrics
from texseg.features import Fractal
from texseg.methods import ChanVese, IterativeKMeans
from texseg.methods.published.fcm import fuzzy_cluster
from texseg.numerics.kmeans import lloyd
from texseg.numerics.memberships import memberships
from texseg.numerics.vectors import Vectors

ITERATIONS = 20


def overlapping_blobs():
    """10⁶ × 8 points that K-means does not settle in 20 iterations, each side's layout, and a start."""
    rng = np.random.default_rng(0)
    points = rng.normal(size=(10**6, 8)) + 0.5 * rng.normal(size=(5, 8))[rng.integers(5, size=10**6)]
    points = points.astype(np.float32)
    return points, np.ascontiguousarray(points.T), points[:5].copy()


def same_centres(ours, theirs, iterations):
    gap = np.abs(ours - theirs).max()
    return Quality(gap < 1e-3 and iterations == ITERATIONS, f"centres within {gap:.0e}")


def kmeans():
    points, table, start = overlapping_blobs()
    return Race(
        "K-means, 10⁶ × 8, K = 5, 20 iterations",
        "scikit-learn",
        ours=lambda: lloyd(table, start, ITERATIONS, tolerance=0),
        theirs=lambda: KMeans(5, init=start, n_init=1, max_iter=ITERATIONS, tol=0).fit(points),
        target=2.5,
        check=lambda ours, theirs: same_centres(ours.centres, theirs.cluster_centers_, theirs.n_iter_),
    )


def fuzzy_c_means():
    _, table, start = overlapping_blobs()
    shares = memberships(Vectors.of(table).distances(start), 2)

    def ours():
        centres = fuzzy_cluster(table, start, 2, ITERATIONS, tolerance=0).centres
        return centres, memberships(Vectors.of(table).distances(centres), 2)

    return Race(
        "Fuzzy c-means, the same",
        "scikit-fuzzy",
        ours=ours,
        theirs=lambda: skfuzzy.cmeans(table, 5, 2, error=0, maxiter=ITERATIONS, init=shares),
        target=30,
        check=lambda ours, theirs: same_centres(ours[0], theirs[0], theirs[5]),
    )


def contour_energy(image, inside, mu):
    """Chan and Vese's energy of a mask, its length by central differences as scikit-image takes it."""
    misfit = sum(part.var() * part.size for part in (image[inside], image[~inside]) if part.size)
    return misfit + mu * np.hypot(*np.gradient(inside.astype(float))).sum()


def contour():
    truth = datasets.regions((512, 512), 2, "curved", seed=0)
    image = truth + np.random.default_rng(0).normal(0, 0.3, truth.shape)
    image = ((image - image.min()) / np.ptp(image)).astype(np.float32)
    mu = 0.25  # scikit-image's default, on a range of 1; ours is in units of the variance
    method = ChanVese(smoothness=mu / float(image.var()))

    def check(ours, theirs):
        ours, theirs = (contour_energy(image, inside, mu) for inside in (ours, theirs))
        return Quality(ours <= theirs, f"energy {ours:,.0f} / {theirs:,.0f}")

    return Race(
        "Chan-Vese, noisy 512²",
        "scikit-image",
        ours=lambda: texseg.segment(image, 2, features="intensity", method=method).labels == 2,
        theirs=lambda: chan_vese(image, mu),
        target=5,
        check=check,
    )


def iterative_kmeans():
    image, truth = datasets.mosaic((1024, 1024), 5)
    features, method = Fractal(), IterativeKMeans(decorrelate=False)

    def check(ours, theirs):
        ours, theirs = (100 * metrics.accuracy(labels, truth) for labels in (ours, theirs))
        return Quality(ours >= theirs - 0.5, f"accuracy {ours:.1f} / {theirs:.1f}")

    return Race(
        "Fractal + iterative K-means, 1,024²",
        "OpenCV and scikit-learn",
        ours=lambda: texseg.segment(image, 5, features=features, method=method).labels,
        theirs=lambda: peer_rounds(peer_fractal(image, features), 5),
        target=3,
        check=check,
    )


def peer_fractal(image, settings):
    pixels = image.astype(np.float32) / 255
    masks = settings.bank().masks()
    return opencv_dimensions(opencv_responses(pixels, [np.float32(mask)])[0] for mask in masks)


def peer_rounds(maps, n_classes, widths=(65, 33, 17, 9)):
    """The paper's rounds, with K-means fitted on a sample of the size that texseg takes."""
    labels, ambiguous = np.zeros(maps[0].shape, np.uint8), np.ones(maps[0].shape, bool)
    for width in widths:
        size = (width, width)
        table = np.array([cv2.blur(values, size)[ambiguous] for values in maps]).T
        if width == widths[0]:
            model = KMeans(n_classes, n_init=4, random_state=0).fit(table[::33])
        labels[ambiguous] = model.predict(table)
        votes = [cv2.blur((labels == label).astype(np.float32), size) for label in range(n_classes)]
        labels[ambiguous] = np.argmax([vote[ambiguous] for vote in votes], axis=0)
        ambiguous &= cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones(size, np.uint8)) > 0
    return labels + 1


ROWS = {"kmeans": kmeans, "fcm": fuzzy_c_means, "chan-vese": contour, "iterative-kmeans": iterative_kmeans}

if __name__ == "__main__":
    main(ROWS)
