"""Naming files in what people share, without the folders that tell who and where they are."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path


def distinct_tails(paths: Iterable[Path]) -> dict[Path, str]:
    """Each path's name, with as many of its last folders as tell it from others of that name."""
    parts = {path: Path(os.path.abspath(path)).parts[1:] for path in paths}  # noqa: PTH100 (a link keeps its name)
    namesakes = defaultdict(set)
    for whole in parts.values():
        namesakes[whole[-1:]].add(whole)
    depths = {}
    for name, group in namesakes.items():
        depths[name] = 1
        while len({whole[-depths[name] :] for whole in group}) < len(group):
            depths[name] += 1
    return {path: "/".join(whole[-depths[whole[-1:]] :]) for path, whole in parts.items()}
