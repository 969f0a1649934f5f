"""Split an image or volume into regions of uniform texture, with no training data."""
