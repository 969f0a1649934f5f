"""The fitted numbers of the coarse reading. ``benchmarks/tuning/`` fits them again.

Each weighs the logarithm of a cue about two parts. No cue grows with the image.
"""

import numpy as np

# The cost of merging two parts among few classes, and among many. Among few, all touch, so contact says less.
MERGING = {
    "distance": (0.8, 0.6),  # between their mean features, squared
    "overlap": (-0.6, -0.5),  # their spread along the line between them, over its length
    "size": (1.3, 1.4),  # n₁n₂ / (n₁ + n₂), as a share of the image
    "thickness": (-0.45, 0.35),  # that size over the like mean of their perimeters
    "contact": (-0.1, -1.2),  # the share of that perimeter which they have in common
    "surroundings": (1.7, 1.0),  # how unlike the mixes of parts round them are
    "abruptness": (0.2, 0.2),  # the share of their difference that arises at their boundary
    "sharpness": (1.2, 0.4),  # the squared change across it, over that of other boundaries
    "confusion": (-0.37, -0.37),  # how often a node of one looks like the other
}
# The log odds that the two most alike of K classes are textures of their own.
SPLITTING = {
    "distance": 3.33,
    "overlap": -6.05,
    "size": 9.46,
    "thickness": 9.54,
    "abruptness": 9.49,
    "sharpness": 5.41,
    "confusion": 3.2,
    "count": 6.99,  # K: it offsets the size, since each of many classes is small
    "unevenness": 6.47,  # for K = 2: land cover or tissue may grade from one kind into the next
    "first": 8.09,  # a constant for K = 2
}

IN_CONTEXT = np.array(list(MERGING.values())).T.copy()
# Not fitted: Ward's cost, with less regard for size, and more for a boundary that is abrupt.
BY_APPEARANCE = np.array(
    [[{"distance": 1, "size": 0.7, "abruptness": 1}.get(cue, 0.0) for cue in MERGING]] * 2
)
