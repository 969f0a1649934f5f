"""The default features: tone, contrast and Gabor energy, and how often each learnt word occurs."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.cached import cached_property
from texseg.base.errors import check_range
from texseg.base.threads import parallel_map
from texseg.features.base import FeatureBlock
from texseg.features.cells import cell_windows
from texseg.features.planes import plane_mixing
from texseg.features.texture.measures import CellFeatures, Measures
from texseg.features.texture.resolution import natural_scale
from texseg.numerics.codebooks import codebook, histograms, words_of
from texseg.numerics.otsu import separability
from texseg.numerics.raster import Raster
from texseg.study.pixels import sample_pixels
from texseg.study.study import Study
from texseg.study.window import Window

# More of a volume is near a boundary, where filters and words blur and tone does not.
_GROUP_WEIGHTS = {
    2: {"tone": 0.7, "contrast": 1.15, "energy": 1.8, "colour": 1.0, "pattern": 1.1},
    3: {"tone": 1.5, "contrast": 1.15, "energy": 1.8, "colour": 0.5, "pattern": 1.1},
}
_GREY_WORDS = 0.7  # words of one plane largely repeat its tone and contrast
_SMOOTH = 0.135  # usual contrast over the spread of tone, below which texture counts for less
_ONE_STEP = 0.4  # the share of the tones' spread left by one threshold, below which the rest is judged alone
_LEAST_ROUGHNESS = 0.1
_GREY_WORD_SHARE = 3 / 8  # of the colour words: one plane's tones need few to cover them
_CACHED_VALUES = 1 << 17  # maps are smoothed in groups of this size, which need no fresh memory
_SAMPLES = 9000  # with fewer, the words and so the classes change with the seed


@dataclass(frozen=True)
class Texture:
    """The default features: tone, contrast, Gabor energy, and histograms of textons learnt from the image.

    They are measured on cells of 4×4 pixels or 2×2×2 voxels, at the run's ``scale``.

    Parameters
    ----------
    n_words : int
        The textons in each of the two codebooks, of colours and of patterns: 3 to 255.
    """

    n_words: int = field(default=32, metadata={"help": "Words in the colour and in the texture codebook."})

    def __post_init__(self) -> None:
        check_range("n_words", self.n_words, 3, 255, whole=True)

    def fit(self, study: Study) -> "TextureExtractor":
        rng = np.random.default_rng(study.seed)
        study.feature_scale = study.scale or natural_scale(study)
        measures = Measures.of(study.steps, study.feature_scale, plane_mixing(study, rng))
        extractor = TextureExtractor(measures, np.empty((self.n_words, 0)), np.empty((self.n_words, 0)))
        windows = cell_windows(study, extractor, measures.scale)
        measured = parallel_map(extractor.measure, windows)
        positions = sample_pixels(windows, _SAMPLES, rng)

        def sample(rasters: list[Raster]) -> Array:
            return np.concatenate([r.at(where) for r, where in zip(rasters, positions, strict=True)], axis=1)

        colour_words = (
            self.n_words if len(measures.mixing) > 1 else math.ceil(self.n_words * _GREY_WORD_SHARE)
        )
        extractor = replace(
            extractor,
            colours=codebook(sample([m.colours for m in measured]), colour_words, rng),
            patterns=codebook(sample([m.patterns for m in measured]), self.n_words, rng),
        )
        tables = parallel_map(extractor.describe, measured)
        cells = sample([Raster(table, measures.cell, (0,) * study.ndim) for table in tables])
        weights, roughness = _weights(extractor.groups, cells, study.ndim)
        extractor = replace(extractor, weights=weights, roughness=roughness)
        for window, table in zip(windows, tables, strict=True):
            window.keep_features(extractor, extractor.weighted(table))
        return extractor


@dataclass(frozen=True)
class TextureExtractor:
    measures: Measures
    colours: Array  # the codebooks, with a word in each row
    patterns: Array
    weights: Array = field(default_factory=lambda: np.ones(1, np.float32))
    roughness: float = 1.0  # under 1 in an image that is smooth beside its range of tones
    smoothing: tuple[float, ...] = (0.25, 0.5, 0.25)  # taps that blend each cell with its neighbours

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        books = {"colour": self.colours, "pattern": self.patterns}
        words = {kind: [f"{kind}_word{word}" for word in range(len(book))] for kind, book in books.items()}
        return self.measures.names | words

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for names in self.groups.values() for name in names)

    @property
    def alignment(self) -> Shape:
        return self.measures.cell

    @property
    def halo(self) -> Shape:
        return self.measures.halo

    @property
    def bytes_per_pixel(self) -> int:
        return self.measures.bytes_per_pixel + 6 * len(self.names) // math.prod(self.alignment)

    def compute(self, pixels: Array) -> FeatureBlock:
        return self.weighted(self.describe(self.measures(pixels)))

    def measure(self, window: Window) -> CellFeatures:
        with window.gate:
            return self.measures(window.pixels(self.measures.halo))

    def describe(self, measured: CellFeatures) -> Array:
        """Each cell's entries before they are weighted."""
        cell, sizes = self.alignment, [len(names) for names in self.groups.values()]
        table = np.empty((sum(sizes), *measured.colours.grid_at(cell, (0,) * len(cell))), np.float32)
        *measures, colours, patterns = np.split(table, np.cumsum(sizes)[:-1])

        def smooth(values: Array, out: Array) -> None:
            taps, step = [np.array(self.smoothing)] * len(cell), max(1, _CACHED_VALUES // values[0].size)
            for maps in (slice(start, start + step) for start in range(0, len(values), step)):
                out[maps] = Raster(values[maps], cell, cell).filtered(taps, cell).values

        def frequencies(vectors: Raster, book: Array, out: Array) -> None:
            smooth(histograms(words_of(vectors.values, book), len(book), vectors.strides_to(cell)), out)
            np.sqrt(out, out=out)  # which gives rare and common words equal noise

        for values, out in zip(measured.groups.values(), measures, strict=True):
            smooth(values, out)
        jobs = [(measured.colours, self.colours, colours), (measured.patterns, self.patterns, patterns)]
        parallel_map(lambda job: frequencies(*job), jobs)
        return table

    def weighted(self, table: Array) -> FeatureBlock:
        table *= self.weights.reshape(-1, *(1,) * len(self.alignment))
        return FeatureBlock.of(table, self.alignment)


def _weights(groups: dict[str, list[str]], cells: Array, ndim: int) -> tuple[Array, float]:
    """What gives each group a set share of the variance of ``cells``, and the image's roughness."""
    parts = dict(zip(groups, np.split(cells, np.cumsum([len(g) for g in groups.values()])[:-1]), strict=True))
    spreads = {group: max(float(np.sqrt(part.var(axis=1).sum())), 1e-3) for group, part in parts.items()}
    # In a smooth image, such as PET, most of what looks like texture is the rim of a change in tone.
    roughness = np.median(np.linalg.norm(parts["contrast"][1:] ** 2, axis=0)) / spreads["tone"] / _SMOOTH
    # Air round a specimen widens the range of tones, and must not hide its textures.
    roughness *= max(1, _ONE_STEP / math.sqrt(1.0001 - separability(parts["tone"][0])))
    textured = np.clip(roughness, _LEAST_ROUGHNESS, 1) ** 2
    grey = _GREY_WORDS if len(groups["tone"]) == 1 else 1
    factors = {"tone": 1, "colour": grey * textured}
    weights = [_GROUP_WEIGHTS[ndim][g] * factors.get(g, textured) / spreads[g] for g in groups]
    return np.repeat(weights, [len(part) for part in parts.values()]).astype(np.float32), float(roughness)
