"""The fitted weights of a class's logit. ``benchmarks/tuning/blending.py`` fits them again."""

from texseg.methods.taught.labeller import Blend

BLEND = Blend(experts=0.05, looks=0.4, regions=0.3, pixels=0.12, share=0.2, sure=0.7)
