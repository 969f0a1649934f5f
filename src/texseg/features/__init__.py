"""What is measured at each pixel."""

from texseg.features.base import Feature
from texseg.features.joined import Joined
from texseg.features.network import Deep
from texseg.features.published.energy import Energy
from texseg.features.published.fractal import Fractal, fractal_dimension
from texseg.features.published.intensity import Intensity
from texseg.features.published.wavelet import Wavelet
from texseg.features.texture import Texture

BY_NAME: dict[str, type[Feature]] = {
    "texture": Texture,
    "fractal": Fractal,
    "energy": Energy,
    "wavelet": Wavelet,
    "intensity": Intensity,
    "deep": Deep,
}

__all__ = [
    "BY_NAME",
    "Deep",
    "Energy",
    "Fractal",
    "Intensity",
    "Joined",
    "Texture",
    "Wavelet",
    "fractal_dimension",
]
