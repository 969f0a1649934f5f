"""Bringing the planes of a fit to one exposure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from texseg.arrays import Array
from texseg.base.threads import parallel_map
from texseg.numerics.vectors import separations
from texseg.study.adjustment import Exposure
from texseg.study.matching import Matching
from texseg.study.patches import FAINTEST, Look, Patches
from texseg.study.reference import Match, Reference

_MOST_PATCHES = 4096
_MOST_FOUNDERS = 31
_NEARLY = 0.75  # of the greatest variety, from which a plane seems to hold every class
_NOTABLE = 0.3  # a shift, in standard deviations
_VARYING = 0.25  # the share of planes that must evidently need one, for the exposure to vary
_WIDE = 1.0  # the trusted shift of a study whose exposure varies widely
_MARGIN = 1.5  # on the largest of those
_LIKE_SHARES = 0.35  # the divergence below which planes show much the same things
_CLOSER = 0.85  # of their scatter: what corrections must bring each class's strokes to
_MUCH_FURTHER = 2.0  # or not take them beyond, in planes that show the same things
_STROKE_ERROR = 0.02  # of a stroke's tone, in standard deviations
_WARY = 4.0  # the ``doubt`` where they do not


@dataclass(frozen=True)
class Plane:
    look: Look
    strokes: dict[int, Array]  # the mean value of each label's


def reference_of(planes: Sequence[Plane], matching: Matching, correcting: bool) -> Reference | None:
    """All the planes' patches in their usual exposure, or as they are unless ``correcting``."""
    usable = [plane for plane in planes if plane.look.patches.are_enough]
    if not usable:
        return None
    as_they_are = _pooled(usable, [None] * len(usable), matching)
    # A uniform plane that is unlike the others may be another class just as well as another exposure.
    varied = [plane for plane in usable if not plane.look.is_uniform]
    if len(varied) < 2 or not correcting:
        return as_they_are
    varied, uniform = _richest_first(varied), [plane for plane in usable if plane.look.is_uniform]
    matches = _joined_in_turn(varied, matching)
    trusted_shift = _trusted_shift(matches[1:], as_they_are.trusted_shift)
    are_alike = trusted_shift and np.median([match.divergence for match in matches[1:]]) < _LIKE_SHARES
    if _scatter_added(varied, matches) > (_MUCH_FURTHER if are_alike else _CLOSER):
        return replace(as_they_are, matching=replace(matching, doubt=_WARY), trusted_shift=0.0)
    to_usual = _median_exposure(varied, matches).inverse
    exposures = [match.exposure.then(to_usual) if match.exposure else to_usual for match in matches]
    # Where exposure varies widely, a match as it stands says little. A classifier learns to bear the small
    # errors of trusting one, and not the large ones of a wrong rival.
    if trusted_shift > _WIDE and not any(plane.strokes for plane in planes):
        matching = replace(matching, coincidence=0.0, shift_price=0.0)
    reference = _pooled(varied + uniform, [*exposures, *[None] * len(uniform)], matching)
    return replace(reference, trusted_shift=trusted_shift)


def _joined_in_turn(planes: list[Plane], matching: Matching) -> list[Match]:
    """The reference grows from the first plane, and each of the others is corrected before it joins.

    One made of the planes as they are would hold each exposure as a kind of its own.
    """
    matches = [Match()]
    while (count := len(matches)) < len(planes):
        reference = _pooled(planes[:count], [match.exposure for match in matches], matching)
        joining = planes[count : 2 * count + 1 if count < _MOST_FOUNDERS else None]
        matches += parallel_map(reference.match, [plane.look for plane in joining])
    return matches


def _trusted_shift(matches: list[Match], usual: float) -> float:
    """A study shows how far its exposure varies. If it is even, the shifts are only their own error."""
    evident = [match.shift for match in matches if match.is_evident and match.shift > _NOTABLE]
    if len(evident) >= _VARYING * len(matches):
        return _MARGIN * max(evident)
    return usual if np.median([match.shift for match in matches]) < _NOTABLE / 2 else 0.0


def _scatter_added(planes: list[Plane], matches: list[Match]) -> float:
    """The factor by which the corrections blur the classes' strokes together. With no strokes it is 0."""
    labels = sorted({label for plane in planes for label in plane.strokes})
    if len(labels) < 2:
        return 0.0
    units = np.sqrt(planes[0].look.patches.variance + 1e-30)

    def scatter(exposures: Sequence[Exposure | None]) -> float:
        """The spread of a class's tone between planes, over its distance from the nearest other class."""
        tones = np.full((len(planes), len(labels), len(units)), np.nan)
        for row, plane, own in zip(tones, planes, exposures, strict=True):
            for label, tone in plane.strokes.items():
                row[labels.index(label)] = (tone * own.gains + own.offsets if own else tone) / units
        means = np.nanmean(tones, axis=0)
        spread = np.sqrt(np.nanvar(tones, axis=0).sum(axis=1).mean()) + _STROKE_ERROR
        gaps = np.sqrt(np.sort(separations(means), axis=1)[:, 1])
        return float(spread / (gaps.mean() + 1e-6))

    return scatter([match.exposure for match in matches]) / scatter([None] * len(planes))


def _pooled(planes: list[Plane], exposures: Sequence[Exposure | None], matching: Matching) -> Reference:
    each = -(-_MOST_PATCHES // len(planes))
    parts = [p.look.patches.thinned(each).exposed(own) for p, own in zip(planes, exposures, strict=True)]
    return Reference(Patches.joined(parts), matching)


def _richest_first(planes: list[Plane]) -> list[Plane]:
    """The first is a usual one among those that seem to hold every class."""
    varieties = np.array([_variety(plane.look.patches) for plane in planes])
    order = np.argsort(-varieties, kind="stable").tolist()
    order.insert(0, order.pop((np.count_nonzero(varieties > _NEARLY * varieties.max()) - 1) // 2))
    return [planes[index] for index in order]


def _variety(patches: Patches) -> float:
    """How many tones the patches have, in steps of the usual contrast within one."""
    live = patches.variance > 0
    tones = (patches.means[:, live] / np.sqrt(patches.variance[live])).mean(axis=1)
    contrast = np.sqrt(np.median(patches.variances[:, live] / patches.variance[live]) + FAINTEST)
    shares = np.bincount(np.rint((tones - tones.min()) / contrast).astype(int)) / len(tones)
    return float(np.exp(-shares @ np.log(shares + 1e-12)))


def _median_exposure(planes: list[Plane], matches: list[Match]) -> Exposure:
    """Taken about the median tone, where the gain and the offset are least bound up with each other."""
    centre = np.median([plane.look.levels.medians for plane in planes], axis=0)
    exposures = [m.exposure or Exposure(np.ones_like(centre), np.zeros_like(centre)) for m in matches]
    gains = np.median([each.gains for each in exposures], axis=0)
    moved = np.median([each.gains * centre + each.offsets for each in exposures], axis=0)
    return Exposure(gains, moved - gains * centre)
