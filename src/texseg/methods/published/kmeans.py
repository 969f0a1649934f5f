"""K-means: each pixel takes the class of its nearest centre."""

from dataclasses import dataclass, field

from texseg.base.errors import check_range
from texseg.features.base import Extractor
from texseg.methods.base import Labeller
from texseg.methods.published.classes import CentreSettings
from texseg.methods.published.labeller import CentreLabeller
from texseg.methods.refiner import Refiner
from texseg.methods.refiner.confidence import Margin
from texseg.methods.refiner.regularisers import WindowMean
from texseg.methods.sample import Sample
from texseg.numerics.neighbours import window_radii
from texseg.numerics.vectors import separations
from texseg.study.study import Study

WIDEST_WINDOW = 257


@dataclass(frozen=True, kw_only=True)
class KMeans(CentreSettings):
    """Lloyd's K-means on the feature vectors.

    Parameters
    ----------
    smoothing_window : int
        The side R, in pixels, of the window that features are averaged over first.
    start : "k-means++" or "random"
        How the starting centres are drawn.
    centres : array of shape (K, entries), optional
        Starting centres in the units of the feature maps, in place of drawn ones.
    restarts : int
        Starts to try. The tightest clustering is kept.
    max_iterations : int
        The most iterations.
    tolerance : float
        T_h: it stops once the centres' moves add up to less than this times the root-mean-square distance
        of a vector from its centre.

    References
    ----------
    J. Chen and E. C. Frey, "Feature-Based Image Clustering and Segmentation Using Wavelets",
    arXiv:1907.03591.
    """

    smoothing_window: int = field(
        default=1, metadata={"help": "Side of the window that features are averaged over first, in pixels."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("smoothing_window", self.smoothing_window, 1, WIDEST_WINDOW, whole=True)

    def fit(self, study: Study, extractor: Extractor, n_classes: int | None) -> Labeller:
        width = int(self.smoothing_window) | 1
        sample = Sample.of(study, extractor)
        classes = self.find_classes(sample, sample.table(width), n_classes, study.seed)
        radii = window_radii(width, study.steps)
        refiner = Refiner(WindowMean(radii), Margin(separations(classes.centres), radii))
        return CentreLabeller(classes.centres, refiner, classes.summary)
