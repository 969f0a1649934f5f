"""Reading images, and writing results that land on them."""

from texseg.io.atomic import atomic_output, check_output

__all__ = ["atomic_output", "check_output"]
