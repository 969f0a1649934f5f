"""Chambolle and Pock's primal-dual iteration for the relaxed two-class Potts problem."""

import numpy as np

from texseg.arrays import Array
from texseg.kernels.jit import kernel

BLOCK = 1024


@kernel
def relax(
    pull: Array,
    active: Array,
    jumps: Array,
    weights: Array,
    iterations: int,
    inside: Array,
    ahead: Array,
    flows: Array,
    force: Array,
) -> None:
    """Lower ``sum(weights[d] * |inside[i + jumps[d]] - inside[i]|) - sum(pull * inside)``, within 0..1.

    The arrays are flat, with an inactive border as wide as the longest jump; links to inactive pixels
    carry nothing. ``ahead`` and ``flows`` (one row a jump) are the iteration's other state, and ``force``
    is scratch of ``BLOCK``. A block's flows read only later pixels and its pixels only earlier flows, so
    both steps fit in one sweep over memory.
    """
    border, total = 0, 0.0
    for d in range(len(jumps)):
        border = jumps[d] if jumps[d] > border else border
        total += weights[d]
    zero, one, step = np.float32(0), np.float32(1), np.float32(0.5 / total)
    end = len(pull) - border
    for _ in range(iterations):
        for first in range(border, end, BLOCK):
            count = BLOCK if first + BLOCK < end else end - first
            here, on, wish = ahead[first:], active[first:], pull[first:]
            for i in range(count):
                force[i] = wish[i]
            for d in range(len(jumps)):
                there, linked = ahead[first + jumps[d] :], active[first + jumps[d] :]
                leaving, arriving = flows[d][first:], flows[d][first - jumps[d] :]
                limit = weights[d]
                rate = np.float32(0.5) * limit
                for i in range(count):
                    flow = leaving[i] + rate * on[i] * linked[i] * (there[i] - here[i])
                    flow = flow if flow < limit else limit
                    leaving[i] = flow if flow > -limit else -limit
                for i in range(count):
                    force[i] += leaving[i] - arriving[i]
            level = inside[first:]
            for i in range(count):
                old = level[i]
                new = old + step * force[i]
                new = new if new < one else one
                new = new if new > zero else zero
                level[i] = new
                here[i] = new + new - old
