"""The hot loops. Only this package imports Numba."""
