"""Charalampidis's iterative K-means: large windows find the regions, and smaller ones their boundaries."""

from dataclasses import dataclass, field

from texseg.base.errors import check_range
from texseg.features.base import Extractor
from texseg.methods.base import Labeller
from texseg.methods.published.classes import CentreSettings
from texseg.methods.published.decorrelation import decorrelation, probes_for
from texseg.methods.published.kmeans import WIDEST_WINDOW
from texseg.methods.published.labeller import CentreLabeller
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.confidence import Margin
from texseg.methods.refiner.regularisers import ShrinkingWindows
from texseg.methods.sample import Sample
from texseg.numerics.neighbours import window_radii
from texseg.numerics.vectors import separations
from texseg.study.study import Study

_LARGEST = {2: 65, 3: 17}  # about the same number of pixels
_SMALLEST = {2: 9, 3: 5}


@dataclass(frozen=True, kw_only=True)
class IterativeKMeans(CentreSettings):
    """K-means on features smoothed over R × R, with R halved each round from the largest to the smallest.

    Each round takes the majority over R × R and settles the pixels whose window then holds one label.
    Later rounds relabel only the rest. The result's ``rounds`` holds the labels of each.

    Parameters
    ----------
    largest_window, smallest_window : int, optional
        R in the first and last rounds, in pixels of the finest axis, rounded to an odd number on each axis.
        By default 65 and 9, or 17 and 5 in 3-D. Equal windows give a single round.
    decorrelate : bool
        Whether features that vary together within a texture count once. The paper's method is ``False``.
    start, centres, restarts, max_iterations, tolerance
        As for `KMeans`.

    References
    ----------
    D. Charalampidis, "Texture Segmentation Using Iterative K-means", MeLi Wiki, University of New Orleans.
    """

    largest_window: int | None = field(
        default=None,
        metadata={"help": "R in the first round. By default 65, or 17 in 3-D, and less in a small image."},
    )
    smallest_window: int | None = field(
        default=None, metadata={"help": "R in the last round. By default 9, or 5 in 3-D."}
    )
    decorrelate: bool = field(
        default=True, metadata={"help": "Count features once that vary together within a texture."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.largest_window is not None:
            check_range("largest_window", self.largest_window, 1, WIDEST_WINDOW, whole=True)
        if self.smallest_window is not None:
            check_range(
                "smallest_window", self.smallest_window, 1, self.largest_window or WIDEST_WINDOW, whole=True
            )

    def fit(self, study: Study, extractor: Extractor, n_classes: int | None) -> Labeller:
        widths = self._widths(study)
        sample = Sample.of(study, extractor)
        table = sample.table(widths[0])
        transform = decorrelation(sample.table(), table) if self.decorrelate else None
        classes = self.find_classes(sample, table, n_classes, study.seed, transform)
        centres, summary = classes.centres, classes.summary | {"windows": list(widths)}
        apart = separations(centres if transform is None else centres @ transform.T)
        middle = window_radii(widths[(len(widths) - 1) // 2], study.steps)
        refiner = Refiner(ShrinkingWindows(widths, study.steps), Margin(apart, middle))
        return CentreLabeller(
            centres, refiner, summary, None if transform is None else probes_for(centres, transform)
        )

    def _widths(self, study: Study) -> tuple[int, ...]:
        scale = study.scale or 1
        across = max(n * step for n, step in zip(study.extent, study.steps, strict=True))
        usual = int(min(_LARGEST[study.ndim] * scale, across / 3, WIDEST_WINDOW))
        largest = self.largest_window or max(usual, self.smallest_window or 1)
        smallest = self.smallest_window or max(1, min(int(_SMALLEST[study.ndim] * scale), largest))
        widths = [int(largest) | 1]
        while widths[-1] > smallest | 1:
            widths.append(int(max(widths[-1] // 2, smallest)) | 1)
        return tuple(widths)
