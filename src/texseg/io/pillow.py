"""Opening a picture with Pillow, whose own size limit would refuse ordinary scans. Ours apply."""

import threading
from pathlib import Path
from typing import IO, Any

import PIL.Image

_limit_lock = threading.Lock()


def opened(plugin: Any, file: Path | IO[bytes]) -> Any:
    """The limit belongs to the whole process, so it is lifted only while the header is read."""
    with _limit_lock:
        limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
        try:
            return plugin(file)
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = limit
