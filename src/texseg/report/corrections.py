"""The part of a report that says what was put right in the image before it was measured."""

from typing import Any

import numpy as np

from texseg.base.wording import counted
from texseg.report.markup import Html, tag

_FAULTY_BANDS = {"bands_left_out": "left out", "bands_rebuilt": "predicted from the others"}


def corrections(record: dict[str, Any]) -> Html | None:
    """From a result's record. Over the planes or the channels of an image, a number becomes a range."""
    rows = record.get("corrections", [])
    if not rows:
        return None

    def span(key: str, form: str) -> str:
        values = np.hstack([row[key] for row in rows if key in row])
        return " to ".join(dict.fromkeys(format(value, form) for value in (values.min(), values.max())))

    found, lines = {key for row in rows for key in row}, []
    if "data_bar" in found:
        lines.append(f"A data bar of {counted(rows[0]['data_bar'], 'row')} was left out.")
    if "fill" in found:
        lines.append(f"Constant fill at the edge, {span('fill_share', '.0%')} of the image, was left out.")
    advice = ["--keep-fill segments what was left out."] if lines else []
    if "decibels" in found:
        lines.append("The values span decades, and were read in decibels.")
    for key, fate in _FAULTY_BANDS.items():
        if bands := sorted({band + 1 for row in rows for band in row.get(key, ())}):
            lines.append(f"Faulty bands were {fate}: {', '.join(map(str, bands))}, counted from 1.")
    if "shading" in found:
        lines.append(f"Smooth shading, which spanned {span('shading', 'g')} in value, was evened out.")
    if "gain" in found:
        gain, offset = span("gain", ".3g"), span("offset", ".3g")
        lines.append(
            f"The exposure was matched to the model's, with a gain of {gain} and an offset of {offset}."
        )
    if found & {"decibels", "bands_rebuilt", "shading", "gain"}:
        advice.append("Tables keep the file's own values. A fit with --exposure fixed corrects nothing.")
    return tag(
        "section",
        tag("h2", "Corrections"),
        [tag("p", line) for line in lines],
        tag("small", " ".join(advice)),
    )
