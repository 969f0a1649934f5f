"""The rounds of the fine reading's clustering."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.centres import fill_nearest, offsets_of
from texseg.kernels.jit import kernel


@kernel
def tally_phases(
    tones: Array, places: int, weights: Array, far_weight: float, centres: Array, penalties: Array
) -> tuple[Array, Array, Array]:
    """Assign ``tones`` ``(planes, places or more, n)``: pixels, and then some places round each.

    It gives the pixels' labels; for each class, the weighted sums of the tones, of the squared distances
    and of 1; and how many pixels differ from each place. With places round them, the pixels that differ from
    none count only for ``far_weight``.
    """
    planes, _, count = tones.shape
    offsets, all_of_them = offsets_of(planes, tones.shape[1] * count), places * count
    labels, costs = np.empty(all_of_them, np.int32), np.empty(all_of_them, np.float32)
    fill_nearest(tones.reshape(-1), offsets, np.int64(0), all_of_them, centres, penalties, labels, costs)
    crossings, is_near = np.zeros(places), np.zeros(count, np.int32)
    for place in range(1, places):
        crossed = np.int32(0)
        for i in range(count):
            differs = np.int32(labels[np.uint64(place * count + i)] != labels[i])
            is_near[i] |= differs
            crossed += differs
        crossings[place] = crossed
    sums = np.zeros((len(centres), planes + 2))
    for i in range(count):
        label, weight = np.uint64(labels[i]), weights[i] * (far_weight + is_near[i] if places > 1 else 1.0)
        for plane in range(planes):
            sums[label, plane] += weight * tones[plane, 0, i]
        sums[label, planes] += weight * (costs[i] - penalties[label])
        sums[label, planes + 1] += weight
    return labels[:count], sums, crossings
