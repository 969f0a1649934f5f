"""Features as one vector for each cell: a block of about 4×4 pixels, or 2×2×2 voxels."""

import math

from texseg.arrays import Shape
from texseg.base.boxes import common_alignment
from texseg.features.base import Extractor
from texseg.numerics.raster import pitch_of
from texseg.study.study import Study
from texseg.study.window import Window

CELL_SIDE = {2: 4, 3: 2}
_SAMPLE_PIXELS = (1_400_000, 2_500_000)  # the least and the most, at scale 1
_SAMPLE_SHARE = 1 / 12  # of a large image, so that fitting is a small part of the work
_FITTING_BYTES = {2: 110, 3: 280}  # for each pixel, when every cell is a node of the method's graph
_USUAL_CLASSES = 24  # those bytes grow with any more
_SAMPLE_CELLS = {2: 64, 3: 32}  # along a sampled box: enough to hold the longest lag twice or more


def cell_of(steps: tuple[float, ...], scale: float) -> Shape:
    """A cell's side on each axis, in pixels."""
    return pitch_of(CELL_SIDE[len(steps)] * scale, steps)


def cell_windows(study: Study, extractor: Extractor, scale: float) -> list[Window]:
    """The sample that cells are fitted to. Features and method share it, so that it is measured once."""
    side = round(_SAMPLE_CELLS[study.ndim] * CELL_SIDE[study.ndim] * scale)
    alignment = common_alignment(extractor.alignment, cell_of(study.steps, scale))
    study.budget_for(extractor, cell_of(study.steps, scale))
    least, most = (pixels * max(scale, 1) ** study.ndim for pixels in _SAMPLE_PIXELS)
    size = math.prod(study.extent)
    pixels = most if size <= most else min(most, max(least, _SAMPLE_SHARE * size))
    fitting = math.ceil(
        _FITTING_BYTES[study.ndim] * max(1, study.most_classes / _USUAL_CLASSES) / max(scale, 1) ** study.ndim
    )
    return study.windows(round(pixels), side, alignment, fitting)
