"""Keeping an image's features between fitting, labelling and relabelling."""

import weakref
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from texseg.arrays import Region
from texseg.study.source import Source
from texseg.study.window import Window


class RecentWindows:
    """Windows with all that they have cached.

    Only the newest holder keeps any, so that a list of results does not hoard their features.
    """

    _newest: ClassVar[Callable[[], "RecentWindows | None"]] = lambda: None

    def __init__(self) -> None:
        self.keep([])

    def __reduce__(self) -> tuple[Any, ...]:
        return RecentWindows, ()

    def keep(self, windows: Iterable[Window]) -> None:
        """Hold these in place of any others."""
        if (newest := RecentWindows._newest()) is not None:
            newest._windows = {}
        RecentWindows._newest = weakref.ref(self)
        self._windows: dict[Source, list[Window]] = {}
        for window in windows:
            self._windows.setdefault(window.source, []).append(window)

    def copies_for(self, sources: Iterable[Source]) -> list[Window]:
        """These windows, for sources that differ from theirs in their hints at most."""
        by_plane = {source.plane: windows for source, windows in self._windows.items()}
        return [window.repainted(source) for source in sources for window in by_plane.get(source.plane, ())]

    def take(self, source: Source, region: Region) -> Window | None:
        """Give up the source's windows, and return the one of this region if it is among them."""
        return next((w for w in self._windows.pop(source, []) if w.region == region), None)
