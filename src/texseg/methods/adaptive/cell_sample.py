"""The cells and pixels that the adaptive method is fitted to."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Shape, trim
from texseg.base.cached import cached_property
from texseg.base.threads import parallel_map
from texseg.features.base import Extractor
from texseg.features.cells import cell_of, cell_windows
from texseg.methods.adaptive.fringes import Fringes
from texseg.methods.adaptive.graph import Graph
from texseg.methods.adaptive.outliers import are_extreme
from texseg.methods.adaptive.pixels import Pixels, Vocabulary
from texseg.numerics.raster import block_means, pitch_of
from texseg.study.study import Study
from texseg.study.window import Window

_LEAST_NODES = 1300
_FRINGE_CELLS = {2: 4, 3: 2}
_PIXELS = 20_000


@dataclass(frozen=True)
class PixelSample:
    vocabulary: Vocabulary
    words: Array  # (n, nodes): the colour and pattern words of a few pixels in each node
    brightness: Array  # of each node
    contrast: float

    def word_counts(self, labels: Array, n_classes: int) -> Array:
        """``(classes, words)``, from each node's class."""
        width = len(self.vocabulary)
        places = (labels.astype(np.intp) * width + self.words).ravel()
        return np.bincount(places, minlength=n_classes * width).reshape(n_classes, width).astype(np.float32)


@dataclass(frozen=True)
class CellSample:
    windows: list[Window]
    tables: list[Array]  # each (entries, *cells)
    scale: float
    steps: tuple[float, ...]
    fringes: Fringes
    fine: bool = False  # whether each cell is a node

    @classmethod
    def of(cls, study: Study, extractor: Extractor) -> "CellSample":
        scale = study.feature_scale
        windows, cell = cell_windows(study, extractor, scale), cell_of(study.steps, scale)
        fringes, reach = Fringes(_FRINGE_CELLS[study.ndim]), pitch_of(scale, study.steps)

        def table(window: Window) -> Array:
            return fringes.cleared(window.features(extractor, cell).stacked(), window, cell, reach)

        return cls(windows, parallel_map(table, windows), scale, study.steps, fringes)

    @cached_property
    def cell(self) -> Shape:
        return cell_of(self.steps, self.scale)

    @cached_property
    def reach(self) -> Shape:
        return pitch_of(self.scale, self.steps)

    @cached_property
    def node(self) -> Shape:
        """The pixels in a node: twice a cell's side, unless that would leave few."""
        double = cell_of(self.steps, 2 * self.scale)
        few = sum(map(np.count_nonzero, self._active(double))) < _LEAST_NODES
        return self.cell if few or self.fine else double

    def _active(self, pitch: Shape) -> list[Array]:
        return [window.valid_blocks(pitch) for window in self.windows]

    def graph(self) -> Graph:
        block = tuple(node // cell for node, cell in zip(self.node, self.cell, strict=True))
        tables = parallel_map(lambda table: block_means(table, block), self.tables)
        extremes = parallel_map(self._extreme_shares, self.windows)
        sides = tuple(np.multiply(self.node, self.steps) / self.scale)
        return Graph.of(
            tables, self._active(self.node), extremes, sides, [id(w.source) for w in self.windows]
        )

    def _extreme_shares(self, window: Window) -> Array:
        return block_means(are_extreme(trim(Pixels.of(window, self.reach).brightness, self.reach)), self.node)

    def hints(self) -> Array:
        """Each node's hinted label, or 0."""
        return np.concatenate([w.block_hints(self.node)[w.valid_blocks(self.node)] for w in self.windows])

    def pixels(self, rng: np.random.Generator) -> PixelSample:
        """The words of a few pixels in each node."""
        corners = [np.array(np.nonzero(active)) for active in self._active(self.node)]
        sides, nodes = np.array(self.node)[:, None, None], sum(len(own.T) for own in corners)
        each, described = max(2, -(-_PIXELS // nodes)), []
        for window, own in zip(self.windows, corners, strict=True):
            within = rng.random((len(own), len(own.T), each), np.float32)
            positions = own[..., None] * sides + (within * sides).astype(np.intp)
            described.append(Pixels.of(window, self.reach).describe(positions.reshape(len(own), -1)))
        colours, patterns = (np.concatenate(parts, axis=1) for parts in zip(*described, strict=True))
        vocabulary = Vocabulary.of(colours, patterns, self.reach, rng)
        words = vocabulary.words(colours, patterns).astype(np.uint8).reshape(2, nodes, each)
        grouped = colours.reshape(len(colours), nodes, each)
        contrast = float(np.square(grouped[..., 0] - grouped[..., -1]).sum(axis=0).mean()) + 1e-6
        brightness = grouped.mean(axis=0) @ np.full(each, 1 / each, np.float32)
        return PixelSample(vocabulary, words.transpose(0, 2, 1).reshape(-1, nodes), brightness, contrast)
