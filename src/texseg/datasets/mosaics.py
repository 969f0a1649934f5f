"""Mosaics of textures, with their truth."""

from collections.abc import Sequence

import numpy as np

from texseg.arrays import Array, Shape
from texseg.base.errors import TexsegError
from texseg.datasets.layouts import regions
from texseg.datasets.textures import PHOTOS, photo, procedural, tinted

_PROCEDURAL_PERIOD = {2: 1024, 3: 96}  # larger mosaics repeat their textures, which keeps them quick to make


def mosaic(
    shape: Shape = (256, 256),
    n_classes: int = 3,
    textures: str | Sequence[Array] = "procedural",
    layout: str = "curved",
    seed: int = 0,
    *,
    colour: bool = False,
) -> tuple[Array, Array]:
    """An image made of several textures, and the map of where each lies.

    Parameters
    ----------
    shape : tuple of int, default (256, 256)
        The size in pixels along 2 or 3 axes.
    n_classes : int, default 3
        The number of textures, from 1 to 255.
    textures : {"procedural", "photos"} or sequence of ndarray, default "procedural"
        Band-pass noise of one mean and contrast, in 2-D or 3-D; photographs of brick, grass and gravel, in
        2-D; or your own arrays, which may have channels last and are mirrored to fill the shape.
    layout : str, default "curved"
        The shape of the regions, as for `regions`.
    seed : int, default 0
        The same seed gives the same image.
    colour : bool, default False
        Give each grey texture a pale hue of its own.

    Returns
    -------
    image : ndarray
        Of ``shape``, with a last axis for any colours or channels. uint8, or the type of your own textures.
    truth : ndarray of uint8
        Classes from 1, of ``shape``.

    Examples
    --------
    >>> image, truth = mosaic((64, 96), 4, colour=True)
    >>> image.shape, np.unique(truth).tolist()
    ((64, 96, 3), [1, 2, 3, 4])
    """
    shape = tuple(shape)
    truth = regions(shape, n_classes, layout, seed)
    rng = np.random.default_rng([seed, 1])
    turn = rng.random()
    periodic = isinstance(textures, str) and textures == "procedural"
    if periodic:
        period = tuple(min(size, _PROCEDURAL_PERIOD[len(shape)]) for size in shape)
        sources = [procedural(index, period, turn, rng) for index in range(n_classes)]
    else:
        sources = _given(textures, n_classes, len(shape))
    channels = sources[0].shape[len(shape) :]
    if colour and not channels:
        sources = [tinted(source, index, turn) for index, source in enumerate(sources)]
        channels = (3,)

    image = np.empty(shape + channels, np.result_type(*sources))
    for label, source in enumerate(sources, 1):
        for axis, size in enumerate(shape):
            source = source.take(_covering(source.shape[axis], size, periodic, rng), axis)
        np.copyto(image, source, where=(truth == label).reshape(shape + (1,) * len(channels)))
    return image, truth


def _given(textures: str | Sequence[Array], n_classes: int, ndim: int) -> list[Array]:
    if isinstance(textures, str):
        if textures != "photos":
            raise TexsegError(f"unknown textures {textures!r}: give 'procedural', 'photos' or arrays")
        textures = [photo(index) for index in range(len(PHOTOS))]
    if len(textures) < n_classes:
        raise TexsegError(f"{n_classes} classes need as many textures, and there are {len(textures)}")
    sources = [np.asarray(texture) for texture in textures[:n_classes]]
    if any(s.ndim not in (ndim, ndim + 1) or s.shape[ndim:] != sources[0].shape[ndim:] for s in sources):
        shapes = ", ".join(str(source.shape) for source in sources)
        raise TexsegError(f"a {ndim}-D mosaic needs {ndim}-D textures with equal channels, not {shapes}")
    return sources


def _covering(length: int, size: int, periodic: bool, rng: np.random.Generator) -> Array:
    """``size`` indices into an axis: a random stretch of it, or all of it repeated without a seam."""
    if size <= length:
        return rng.integers(length - size + 1) + np.arange(size)
    return np.pad(np.arange(length), (0, size - length), "wrap" if periodic else "symmetric")
