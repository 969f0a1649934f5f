"""Telling the user what was corrected: in the record, and in a line where pixels or bands are left out."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from texseg.arrays import Array
from texseg.base.errors import TexsegWarning
from texseg.base.wording import counted
from texseg.study.adjustment import Adjustment
from texseg.study.source import Source, name_of

_MOST_RECORDED = 20_000  # gains, over all planes and channels; a header holds no more


def record_of(sources: Sequence[Source]) -> dict[str, Any]:
    """Under ``corrections``, a row for each plane of one image that had any."""
    by_channel = len(sources) * sources[0].image.n_channels <= _MOST_RECORDED
    found = [(source.plane, _described(source.adjustment, by_channel)) for source in sources]
    rows = [({"plane": list(plane)} if plane else {}) | row for plane, row in found if row]
    return {"corrections": rows} if rows else {}


def _described(adjustment: Adjustment, by_channel: bool) -> dict[str, Any]:
    def rounded(values: Array) -> float | list[float]:
        """One number if all the channels share it."""
        numbers = [float(f"{value:.6g}") for value in values.tolist()]
        return numbers if by_channel and len(set(numbers)) > 1 else float(np.median(numbers))

    row: dict[str, Any] = {}
    if adjustment.data_bar:
        row["data_bar"] = adjustment.data_bar
    if fill := adjustment.fill:
        row |= {"fill": rounded(fill.value), "fill_share": round(fill.share, 4)}
    if adjustment.log_floors is not None:
        row["decibels"] = True
    if bands := adjustment.bands:
        listed = {"bands_left_out": bands.left_out, "bands_rebuilt": [each.band for each in bands.rebuilt]}
        row |= {key: list(found) for key, found in listed.items() if found}
    if (shading := adjustment.shading) and (levels := adjustment.levels):
        medians = levels.exposed(adjustment.exposure and adjustment.exposure.inverse).medians
        drifts = (medians - shading.black) * np.ptp(np.exp(shading.limits))
        row["shading"] = float(f"{drifts.max():.3g}")
    if exposure := adjustment.exposure:
        row |= {"gain": rounded(exposure.gains), "offset": rounded(exposure.offsets)}
    return row


def warn_of_left_out(sources: Sequence[Source]) -> None:
    """One line for pixels and one for bands, however many images there are."""
    _warn_of_rebuilt_bands(sources)
    affected = [source for source in sources if source.adjustment.fill or source.adjustment.data_bar]
    if not affected:
        return
    first, others = affected[0].adjustment, len({source.image for source in affected}) - 1
    parts = [f"a data bar of {counted(first.data_bar, 'row')}"] if first.data_bar else []
    if first.fill:
        value = ", ".join(f"{each:g}" for each in list(dict.fromkeys(first.fill.value.tolist()))[:4])
        parts.append(f"constant fill ({value}) over {first.fill.share:.0%} of it")
    too = f", as in {counted(others, 'other image')}" if others else ""
    warnings.warn(
        f"{name_of(affected[0].image)} has {' and '.join(parts)}, which gets label 0{too}. "
        "To segment that too, set keep_fill (--keep-fill)",
        TexsegWarning,
        stacklevel=3,
    )


def _warn_of_rebuilt_bands(sources: Sequence[Source]) -> None:
    for source in sources:
        if (bands := source.adjustment.bands) and bands.rebuilt:
            names = ", ".join(source.image.channel_names[each.band] for each in bands.rebuilt)
            warnings.warn(
                f"{name_of(source.image)} has dead or noisy bands ({names}), "
                "which are predicted from its other bands",
                TexsegWarning,
                stacklevel=4,
            )
            return


def warn_of_unlike(unlike: Sequence[Source], n_planes: int) -> None:
    if unlike:
        where = f" in {len(unlike)} of its {n_planes} planes" if n_planes > 1 else ""
        warnings.warn(
            f"{name_of(unlike[0].image)} is unlike all that the model was fitted on{where}, "
            "so its labels may be wrong",
            TexsegWarning,
            stacklevel=3,
        )
