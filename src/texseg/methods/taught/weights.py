"""The fitted weights of a class's logit. ``benchmarks/tuning/blending.py`` fits them again."""

from texseg.methods.taught.labeller import Blend

BLEND = Blend(experts=0.27, certainty=0.32, looks=1.26, regions=0.58, share=0.07, pixels=0.41, tempering=0.68)
BLEND_WITH_NETWORK = Blend(
    experts=1.33, certainty=1.11, looks=0.94, regions=0.0, share=0.43, pixels=0.54, tempering=0.47
)
