"""Each class's share of a whole study, with the images as its sampling units."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_LEVEL = 0.95


def class_shares(tables: Iterable[Sequence[Mapping[str, Any]]]) -> list[dict[str, Any]]:
    """Estimate each class's share from several images, as ASTM E562 and E1245 do from fields.

    Every image counts once, whatever its size. The interval is Student's, for the mean of their shares.

    Parameters
    ----------
    tables : iterable of list of dict
        ``Result.statistics()`` of each image, all from one model.

    Returns
    -------
    list of dict
        A row for each class, and each time point if there are several: ``class``, ``name``, the mean
        ``share``, the number of ``images``, and ``share std``, ``share low`` and ``share high``: the images'
        standard deviation, and the ends of the 95% confidence interval. One image gives ``None`` for those.

    Examples
    --------
    >>> import texseg
    >>> images = [texseg.datasets.mosaic((96, 96), 2, seed=0)[0][:, start:] for start in (0, 8, 16)]
    >>> model = texseg.fit(images, names=["dark", "bright"])
    >>> dark, bright = texseg.class_shares(model.apply(image).statistics() for image in images)
    >>> dark["images"], dark["share low"] < dark["share"] < dark["share high"]
    (3, True)
    """
    # By time, each image's shares.
    fields: defaultdict[int | None, list[dict[int, float]]] = defaultdict(list)
    names: dict[int, str] = {}
    for table in tables:
        by_time: defaultdict[int | None, dict[int, float]] = defaultdict(dict)
        for row in table:
            by_time[row.get("time")][row["class"]] = row["share"]
            names.setdefault(row["class"], row["name"])
        for time, shares in by_time.items():
            if any(shares.values()):  # an image that is all masked says nothing
                fields[time].append(shares)
    return [
        ({} if time is None else {"time": time})
        | {"class": number, "name": names[number]}
        | _estimate([shares.get(number, 0.0) for shares in images])
        for time, images in fields.items()
        for number in sorted(names)
    ]


def _estimate(shares: list[float]) -> dict[str, Any]:
    from scipy.special import stdtrit

    count, mean = len(shares), statistics.fmean(shares)
    spread = low = high = None
    if count > 1:
        spread = statistics.stdev(shares)
        margin = float(stdtrit(count - 1, (1 + _LEVEL) / 2)) * spread / math.sqrt(count)
        low, high = max(0.0, mean - margin), min(1.0, mean + margin)
    return {"share": mean, "images": count, "share std": spread, "share low": low, "share high": high}
