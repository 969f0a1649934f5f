"""Banks of Gabor filters at several wavelengths and directions."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from texseg.arrays import Array, Shape, trim
from texseg.base.cached import cached_property
from texseg.base.errors import TexsegError, check_range
from texseg.base.threads import parallel_map
from texseg.filters.masks import MAX_LENGTH, REACH, direction_at, sample_gabor

_STRIP_PIXELS = 1 << 18  # a strip's intermediate arrays stay in the processor's cache
_THREAD_PIXELS = 1 << 15  # on fewer than this each, threads only wait for the interpreter


def spread_directions(ndim: int, count: int) -> Array:
    """``count`` unit vectors over half of the circle or sphere: the other half gives the same filters."""
    if ndim == 2:
        return direction_at(180 * np.arange(count) / count)
    if count in (3, 9, 13):  # to a cube's faces, edges and corners: mirror images, which filter faster
        neighbours = [v for v in itertools.product((-1, 0, 1), repeat=3) if v > (0, 0, 0)]
        vectors = np.array(sorted(neighbours, key=np.count_nonzero)[:count])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    height = (np.arange(count) + 0.5) / count
    golden_spiral = direction_at(180 * (3 - math.sqrt(5)) * np.arange(count))
    return np.column_stack([height, np.sqrt(1 - height**2)[:, None] * golden_spiral])


def strips(shape: Shape, margin: int) -> list[slice]:
    """Cut the first axis into pieces that are thick beside the ``margin`` that each one adds."""
    thickness = max(_STRIP_PIXELS // math.prod(shape[1:]), 8 * margin, 1)
    edges = np.linspace(0, shape[0], max(shape[0] // thickness, 1) + 1).astype(int).tolist()
    return [slice(*pair) for pair in itertools.pairwise(edges)]


@dataclass(frozen=True)
class GaborBank:
    """Real (cosine) Gabor filters at several wavelengths and directions, in 2-D or 3-D.

    A wave that has under two samples a period on some axis is left out.

    Parameters
    ----------
    wavelengths : tuple of float, default (8,)
        The period of each set of filters, in the unit of ``steps``.
    n_directions : int, optional
        How many directions to spread over half of the circle or sphere. By default 8 in 2-D and 13 in 3-D.
    envelope : float, default 0.45
        σx, the envelope's standard deviation along the wave, in wavelengths.
    aspect : float, default 1
        σy / σx. Above 1 the filters are longer across the wave, and so more selective of direction.
    mask_size : int, optional
        The masks' side in the unit of ``steps``, rounded up to an odd number. By default they reach 3σ.
    steps : tuple of float, default (1, 1)
        The pixel's size along each axis. Two numbers make a 2-D bank, and three a 3-D one.

    References
    ----------
    D. Charalampidis, "Texture Segmentation Using Iterative K-means", MeLi Wiki, University of New Orleans.

    Examples
    --------
    >>> bank = GaborBank(wavelengths=(4, 8), n_directions=2)
    >>> bank.names
    ['w4_a0', 'w4_a90', 'w8_a0', 'w8_a90']
    >>> stripes = np.tile(np.cos(2 * np.pi * np.arange(64) / 8), (64, 1))
    >>> bank.names[bank.responses(stripes).var(axis=(1, 2)).argmax()]
    'w8_a0'
    """

    wavelengths: tuple[float, ...] = (8.0,)
    n_directions: int | None = None
    envelope: float = 0.45
    aspect: float = 1.0
    mask_size: int | None = None
    steps: tuple[float, ...] = (1.0, 1.0)

    def __post_init__(self) -> None:
        wavelengths = np.ravel(self.wavelengths).tolist()
        check_range("the number of wavelengths", len(wavelengths), 1, 64)
        for wavelength in wavelengths:
            check_range("a wavelength", wavelength, 0.01, MAX_LENGTH / 8)
        object.__setattr__(self, "wavelengths", tuple(dict.fromkeys(map(float, wavelengths))))
        check_range("envelope", self.envelope, 0.05, 4)
        check_range("aspect", self.aspect, 0.1, 10)
        if self.n_directions is not None:
            check_range("n_directions", self.n_directions, 1, 180, whole=True)
        if self.mask_size is not None:
            check_range("mask_size", self.mask_size, 3, MAX_LENGTH, whole=True)
        if len(self.steps) not in (2, 3) or not all(0 < step < math.inf for step in self.steps):
            raise TexsegError(f"steps must be two or three positive numbers, not {self.steps!r}")
        if not self.sampled_wavelengths:
            raise TexsegError("every wavelength is under two pixels: raise the wavelengths or the scale")

    @cached_property
    def directions(self) -> Array:
        """Unit vectors of shape ``(directions, axes)``, in the order of the array's axes."""
        ndim = len(self.steps)
        return spread_directions(ndim, self.n_directions or (8 if ndim == 2 else 13))

    def directions_at(self, wavelength: float) -> Array:
        """The directions in which a wave has two samples a period on every axis.

        Parameters
        ----------
        wavelength : float
            In the unit of ``steps``.

        Returns
        -------
        ndarray of float64, shape (directions, axes)
            Some rows of `directions`.
        """
        directions = self.directions
        return directions[(2 * np.abs(directions) * self.steps <= wavelength + 1e-9).all(axis=1)]

    @property
    def sampled_wavelengths(self) -> list[float]:
        """The wavelengths that have at least one filter."""
        return [wavelength for wavelength in self.wavelengths if len(self.directions_at(wavelength))]

    def names_at(self, wavelength: float) -> list[str]:
        """The names of one wavelength's filters, in the order of `directions_at`.

        Parameters
        ----------
        wavelength : float
            In the unit of ``steps``.

        Returns
        -------
        list of str
            ``w8_a45`` is wavelength 8 at 45°. In 3-D ``_e35`` adds the elevation above the slice, in degrees.
        """
        names = []
        for *height, row, column in self.directions_at(wavelength):
            name = f"w{wavelength:g}_a{round(math.degrees(math.atan2(row, column)), 1):g}"
            names.append(name + "".join(f"_e{round(math.degrees(math.asin(z)), 1):g}" for z in height))
        return names

    @property
    def names(self) -> list[str]:
        """One name for each filter."""
        return [name for wavelength in self.wavelengths for name in self.names_at(wavelength)]

    @property
    def halo(self) -> Shape:
        """The largest mask's radius on each axis, in pixels."""
        return self._radii(max(self.wavelengths))

    def masks(self) -> list[Array]:
        """The filters themselves.

        Returns
        -------
        list of ndarray of float64
            One mask for each of `names`, with odd sides.
        """
        return [self._mask(w, direction) for w in self.wavelengths for direction in self.directions_at(w)]

    def responses(self, image: ArrayLike) -> Array:
        """Filter a grey image with each mask. The image is mirrored at its border.

        Parameters
        ----------
        image : array_like
            Real values, with one axis for each of ``steps``.

        Returns
        -------
        ndarray of float32, shape (filters, *image.shape)
            In the order of `names`.
        """
        image = np.asarray(image, np.float32)
        if image.ndim != len(self.steps) or not image.size:
            raise TexsegError(f"a bank with steps {self.steps} cannot filter an image of shape {image.shape}")
        out = np.empty((len(self.names), *image.shape), np.float32)
        counts = [len(self.directions_at(wavelength)) for wavelength in self.wavelengths]
        parts = dict(zip(self.wavelengths, np.split(out, np.cumsum(counts)[:-1]), strict=True))

        def keep(wavelength: float, rows: slice, responses: Iterator[tuple[int, Array]]) -> None:
            for index, response in responses:
                parts[wavelength][index, rows] = response

        self.scan(np.pad(image, [(h, h) for h in self.halo], "symmetric"), 0, keep)
        return out

    def scan(
        self,
        padded: Array,
        margin: int,
        visit: Callable[[float, slice, Iterator[tuple[int, Array]]], None],
    ) -> None:
        """Filter an image strip by strip on the thread pool, without holding all the responses.

        Parameters
        ----------
        padded : ndarray of float32
            The image with `halo` pixels added on every side, and ``margin`` more rows at each end.
        margin : int
            The extra rows at each end of a strip that its responses keep.
        visit : callable
            Called as ``visit(wavelength, rows, responses)`` for each wavelength and strip. ``rows`` is a
            slice of the first axis, and ``responses`` yields each direction's index and response.
        """
        rows, *others = (size - 2 * halo for size, halo in zip(padded.shape, self.halo, strict=True))
        border = margin + self.halo[0]

        def work(job: tuple[float, slice]) -> None:
            wavelength, strip = job
            source = padded[strip.start : strip.stop + 2 * border]
            source = np.ascontiguousarray(trim(source, np.subtract(self.halo, self._radii(wavelength))))
            respond = self._separable_responses if self.aspect == 1 else self._general_responses
            visit(wavelength, strip, respond(source, wavelength))

        pieces = strips((rows - 2 * margin, *others), margin)
        jobs = itertools.product(self.sampled_wavelengths[::-1], pieces)
        parallel_map(work, jobs, at_once=1 + padded.size // _THREAD_PIXELS)

    def _radii(self, wavelength: float) -> Shape:
        if self.mask_size is not None:
            return tuple(int(self.mask_size / 2 / step) for step in self.steps)
        sigma = self.envelope * wavelength * max(self.aspect, 1)
        return tuple(math.ceil(REACH * sigma / step) for step in self.steps)

    def _positions(self, wavelength: float) -> list[Array]:
        return [
            step * np.arange(-r, r + 1) for step, r in zip(self.steps, self._radii(wavelength), strict=True)
        ]

    def _weights(self, wavelength: float) -> Array:
        """The length that a sample stands for on each axis: the step, or the envelope's if that is less."""
        return np.minimum(self.steps, math.sqrt(2 * math.pi) * self.envelope * wavelength)

    def _mask(self, wavelength: float, direction: Array) -> Array:
        sigma = self.envelope * wavelength
        mask = sample_gabor(
            self._positions(wavelength), direction, sigma, sigma * self.aspect, 1 / wavelength
        )
        return mask * self._weights(wavelength).prod()

    def _general_responses(self, source: Array, wavelength: float) -> Iterator[tuple[int, Array]]:
        from scipy.signal import oaconvolve

        source = source.astype(float)  # in float32 the FFT's rounding would give flat areas a texture
        for index, direction in enumerate(self.directions_at(wavelength)):
            yield index, oaconvolve(source, self._mask(wavelength, direction), "valid").astype(np.float32)

    def _separable_responses(self, source: Array, wavelength: float) -> Iterator[tuple[int, Array]]:
        """``cos(a + b) = cos a cos b - sin a sin b``: directions that are mirror images share the terms."""
        sigma, positions = self.envelope * wavelength, self._positions(wavelength)
        envelopes = [
            weight * sample_gabor([position], np.ones(1), sigma, sigma, 0)
            for weight, position in zip(self._weights(wavelength), positions, strict=True)
        ]
        directions = self.directions_at(wavelength).round(12)
        for magnitudes in dict.fromkeys(map(tuple, np.abs(directions))):
            phases = [2 * np.pi / wavelength * m * p for m, p in zip(magnitudes, positions, strict=True)]
            terms = _product_terms(source, envelopes, phases)
            for index in np.flatnonzero((np.abs(directions) == magnitudes).all(axis=1)).tolist():
                response = terms[()]
                for axes in filter(None, terms):
                    same_sign = directions[index, list(axes)].prod() > 0
                    response = response - terms[axes] if same_sign else response + terms[axes]
                yield index, response


def _product_terms(source: Array, envelopes: list[Array], phases: list[Array]) -> dict[Shape, Array]:
    """Responses to the products that have a sine on no axis or on two, keyed by those axes."""
    from texseg.kernels.separable import correlate_axis

    wave_axes = [axis for axis, phase in enumerate(phases) if phase.any()]
    terms: dict[Shape, Array] = {(): source}
    for axis, (envelope, phase) in enumerate(zip(envelopes, phases, strict=True)):
        choices: dict[Shape, Array] = {(): envelope * np.cos(phase)}
        if axis in wave_axes:
            choices[axis,] = envelope * np.sin(phase)
        terms = {
            sines + sine: correlate_axis(term, taps, axis)
            for sines, term in terms.items()
            for sine, taps in choices.items()
            if len(sines + sine) % 2 == 0 or axis < wave_axes[-1]
        }
    return terms
