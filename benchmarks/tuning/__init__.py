"""Scripts that fit the weights in ``texseg.methods.adaptive.weights``. Run them from ``benchmarks/``."""
