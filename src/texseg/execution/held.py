"""Holding the features of a tiled image, where the tiles leave memory over.

Features are most of the cost of labelling, and the confidence and other numbers of classes need them again.
"""

from collections.abc import Iterable

from texseg.arrays import Shape
from texseg.base import boxes
from texseg.study.extractor import Extractor
from texseg.study.window import Window


class HeldFeatures:
    """Windows that hold nothing but their features, on their way from one job to the next."""

    def __init__(self, earlier: Iterable[Window], extractor: Extractor, pitch: Shape) -> None:
        self._earlier = {(window.source, boxes.key_of(window.region)): window for window in earlier}
        self._extractor, self._pitch = extractor, pitch
        self.windows: list[Window] = []

    def lend(self, window: Window) -> None:
        earlier = self._earlier.pop((window.source, boxes.key_of(window.region)), None)
        if earlier is None or not self._pass_on(earlier, window):
            self._earlier.clear()  # they are of other tiles, and these need their memory

    def hold(self, window: Window, bare: Window) -> None:
        """``bare`` is a new window of the same box."""
        if self._pass_on(window, bare):
            self.windows.append(bare)

    def _pass_on(self, giver: Window, taker: Window) -> bool:
        if block := giver.kept_features(self._extractor, self._pitch):
            taker.keep_features(self._extractor, block)
        return block is not None
