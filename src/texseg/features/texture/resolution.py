"""How many pixels the finest real detail of an image spans."""

import math

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import parallel_map
from texseg.numerics.raster import Raster, pitch_of
from texseg.study.study import Study

# Second differences grow with their lag by 1 in noise, by up to 2.4 in sharp pictures, by about 3 in
# enlarged ones and by 4 on a smooth surface.
_EMPTY_OCTAVE = 2.55
_REPEATED = 0.05
_LEAST_SIDE = {2: 192, 3: 64}  # a reduced image must still hold many cells
_MOST = 16
_SAMPLE_PIXELS = 1 << 18
_LINES = 1 << 14  # pixels to judge from


def natural_scale(study: Study) -> float:
    """The power of two by which the image can be reduced and lose no detail."""
    side = math.prod(n * step for n, step in zip(study.extent, study.steps, strict=True)) ** (1 / study.ndim)
    most = min(_MOST, side / _LEAST_SIDE[study.ndim])
    if most < 2:
        return 1.0
    none = (0,) * study.ndim
    windows = study.windows(_SAMPLE_PIXELS * (1 + 3 * (most >= 4)), 256 if study.ndim == 2 else 64)
    levels = parallel_map(lambda w: Raster(w.pixels(none).mean(axis=0), (1,) * study.ndim, none), windows)
    scale = 1
    while 2 * scale <= most:
        finer, coarser = pitch_of(scale, study.steps), pitch_of(2 * scale, study.steps)
        axes = [axis for axis in range(study.ndim) if coarser[axis] > finer[axis]]
        levels = [level for level in levels if min(level.values.shape[axis] for axis in axes) >= 8]
        if not levels or not _is_oversampled([level.values for level in levels], axes):
            break
        levels = [level.pooled(coarser) for level in levels]
        scale *= 2
    return float(scale)


def _is_oversampled(boxes: list[Array], axes: list[int]) -> bool:
    """Whether the finest octave is all but empty, or every second pixel repeats its neighbour."""
    skip = max(1, sum(box.size for box in boxes) // _LINES) | 1
    near = far = least = most = 0.0
    for box in boxes:
        for axis in axes:
            lines = np.moveaxis(box, axis, 0).reshape(box.shape[axis], -1)[:, ::skip]
            steps = np.diff(lines, axis=0)
            near += np.abs(steps[2:-1] - steps[1:-2]).sum()
            far += np.abs(lines[4:] - 2 * lines[2:-2] + lines[:-4]).sum()
            low, high = sorted(np.abs(steps[parity::2]).sum() for parity in (0, 1))
            least, most = least + low, most + high
    return far > _EMPTY_OCTAVE * near or least < _REPEATED * most
