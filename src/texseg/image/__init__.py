"""An image as texseg sees it: its axes, values, position and classes."""
