"""Textures to fill a mosaic with."""

import colorsys

import numpy as np
from scipy import fft

from texseg.arrays import Array, Shape

PHOTOS = ("brick", "grass", "gravel")

_WAVELENGTHS = (4, 8, 6, 11, 3, 7, 5)
_GOLDEN = 0.381966  # steps of this fraction of a turn stay far apart, however many are taken


def photo(index: int) -> Array:
    """One of the 512×512 CC0 photographs that scikit-image bundles."""
    from skimage import data

    return getattr(data, PHOTOS[index])()


def procedural(index: int, shape: Shape, turn: float, rng: np.random.Generator) -> Array:
    """Periodic band-pass noise. All indices share one mean and contrast, so only texture tells them apart."""
    axes = [*map(fft.fftfreq, shape[:-1]), fft.rfftfreq(shape[-1])]
    frequencies = np.meshgrid(*axes, indexing="ij", sparse=True)
    radius = np.sqrt(sum(f**2 for f in frequencies)) + 1e-9
    gain = np.exp(-0.5 * (np.log(radius * _WAVELENGTHS[index % len(_WAVELENGTHS)]) / 0.2) ** 2)
    if index not in (2, 8):  # these two have no direction
        angle = np.pi * (turn + index * _GOLDEN)
        tilt = (0, 0.9, -0.6)[index % 3] if len(shape) == 3 else 0
        direction = (np.sin(tilt), np.cos(tilt) * np.sin(angle), np.cos(tilt) * np.cos(angle))
        along = sum(f * d for f, d in zip(frequencies, direction[-len(shape) :], strict=True))
        gain = gain * np.exp(12 * ((along / radius) ** 2 - 1))
    pattern = fft.irfftn(fft.rfftn(rng.standard_normal(shape)) * gain, shape)
    pattern = pattern / (pattern.std() + 1e-12) + 0.2 * rng.standard_normal(shape)
    return np.clip(128 + 36 * pattern, 0, 255).astype(np.uint8)


def tinted(texture: Array, index: int, turn: float) -> Array:
    """A grey texture as RGB, in a pale hue of its own."""
    tint = colorsys.hsv_to_rgb((turn + index * _GOLDEN) % 1, 0.25, 1)
    return (texture[..., None] * np.array(tint, np.float32)).astype(texture.dtype)
