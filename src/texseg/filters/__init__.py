"""Masking and convolution, Gaussian and Gabor masks, and Gabor banks."""

from texseg.filters.bank import GaborBank
from texseg.filters.masks import convolve, correlate, gabor_mask, gaussian_mask

__all__ = ["GaborBank", "convolve", "correlate", "gabor_mask", "gaussian_mask"]
