"""Finding a frame: the thin border that a scanner, a screenshot or an editor leaves round a picture."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Region
from texseg.base import boxes
from texseg.study.source import Source

_JUDGED_LENGTH = {2: 2048, 3: 96}  # of each side, about its middle


@dataclass(frozen=True)
class FrameFinder:
    """A frame ends in a straight step that runs along most of a side."""

    widest: int = 24  # pixels, and never over an eighth of the image
    widest_uneven: int = 4  # a wider frame must also be of one colour
    most_nested: int = 3  # a scan's dark line may lie inside an editor's margin
    abruptness: float = 5.0  # of the step, over those between the picture's own lines
    least_step: float = 0.05  # of the range of values; a frame of one colour varies by less

    def picture(self, source: Source) -> Region:
        """The part of a source's own grid that lies inside any frame."""
        inside = boxes.whole(source.upright.shape)
        for _ in range(self.most_nested):
            outer, inside = inside, self._within(source, inside)
            if inside == outer:
                break
        return inside

    def _within(self, source: Source, box: Region) -> Region:
        half = _JUDGED_LENGTH[len(box)] // 2
        centres = [(span.start + span.stop) // 2 for span in box]
        middle, inside = boxes.overlap(tuple(slice(at - half, at + half) for at in centres), box), []
        for axis, span in enumerate(box):
            # As many lines again as the widest frame show what the picture is like.
            depth = 2 * min(self.widest, (span.stop - span.start) // 8) + 1
            ends = (slice(span.start, span.start + depth), 1), (slice(span.stop - depth, span.stop), -1)
            first, last = (
                self._width(source, (*middle[:axis], strip, *middle[axis + 1 :]), axis, inwards)
                for strip, inwards in ends
            )
            inside.append(slice(span.start + first, span.stop - last))
        return tuple(inside)

    def _width(self, source: Source, strip: Region, axis: int, inwards: int) -> int:
        def lines_of(values: Array) -> Array:
            """``(lines, channels, pixels)``, from the edge inwards."""
            lines = np.moveaxis(values, axis + 1, 0)[::inwards]
            return lines.reshape(*lines.shape[:2], -1)

        values, valid = source.read_own(strip)
        if valid is not None and not valid.all():  # a mask already says where the picture is
            return 0
        lines = lines_of(values)
        width = self._frame_lines(lines[..., :: 1 + lines.shape[-1] // 128].astype(float))
        painted = (
            source.hints is not None and lines_of(source.crop_own(source.hints, strip)[None])[:width].any()
        )
        return 0 if painted else width

    def _frame_lines(self, lines: Array) -> int:
        most = len(lines) // 2
        steps = np.median(np.abs(np.diff(lines, axis=0)).mean(axis=1), axis=1)
        usual = np.median(steps[most:]) if most else 0
        if not usual:  # in a drawing, a flat strip is a region like any other
            return 0
        colour = np.sort(lines[0], axis=1)[:, lines.shape[-1] // 2, None]
        unlike = np.abs(lines - colour).mean(axis=(1, 2))
        departures, beyond = (
            np.maximum.accumulate(unlike[:most]),
            np.array([unlike[n + 1 : n + 4].min() for n in range(most)]),
        )
        least, steps = self.least_step * np.ptp(lines, axis=(0, 2)).mean(), steps[:most]
        abrupt = (steps > max(self.abruptness * usual, least)) & (beyond > least)  # and no mere line
        plain = (departures < least / 2) | (np.arange(most) < self.widest_uneven)
        ends = np.flatnonzero((abrupt & plain) | ((departures == 0) & (steps > 0)))
        return int(ends[-1]) + 1 if len(ends) else 0
