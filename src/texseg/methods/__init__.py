"""How labels arise from features."""

from texseg.methods.adaptive import Adaptive
from texseg.methods.base import Method
from texseg.methods.published.chan_vese import ChanVese
from texseg.methods.published.fcm import FuzzyCMeans
from texseg.methods.published.iterative_kmeans import IterativeKMeans
from texseg.methods.published.kmeans import KMeans

BY_NAME: dict[str, type[Method]] = {
    "adaptive": Adaptive,
    "kmeans": KMeans,
    "iterative-kmeans": IterativeKMeans,
    "fcm": FuzzyCMeans,
    "chan-vese": ChanVese,
}

__all__ = ["BY_NAME", "Adaptive", "ChanVese", "FuzzyCMeans", "IterativeKMeans", "KMeans"]
