"""Algorithms that know nothing of images or files: K-means, codebooks, the Potts model and rasters."""
