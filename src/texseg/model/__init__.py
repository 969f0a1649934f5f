"""Fitting a model, applying it and storing it."""
