"""What is measured at each pixel."""

from texseg.features.base import Feature
from texseg.features.energy import Energy
from texseg.features.fractal import Fractal, fractal_dimension
from texseg.features.intensity import Intensity
from texseg.features.texture import Texture
from texseg.features.wavelet import Wavelet

BY_NAME: dict[str, type[Feature]] = {
    "texture": Texture,
    "fractal": Fractal,
    "energy": Energy,
    "wavelet": Wavelet,
    "intensity": Intensity,
}

__all__ = ["BY_NAME", "Energy", "Fractal", "Intensity", "Texture", "Wavelet", "fractal_dimension"]
