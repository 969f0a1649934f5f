"""Keeping what is costly to make: on disk between runs, and in memory between tiles."""

import logging
import os
import sys
import threading
import zlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from texseg.base.errors import TexsegError
from texseg.io.atomic import atomic_output

Value = TypeVar("Value")

CACHE_VARIABLE = "TEXSEG_CACHE"
_VERSION = 1  # raise it when anything that is kept on disk would come out differently
_CHECKSUM_BYTES = 4


def kept(name: str, make: Callable[[], bytes]) -> bytes:
    """The contents of a file in the user's cache. It is made anew if it is missing or damaged."""
    import platformdirs

    folder = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_path("texseg", appauthor=False))
    file = folder.expanduser() / f"networks-{_VERSION}" / name
    with suppress(OSError), file.open("rb") as stream:
        checksum, contents = stream.read(_CHECKSUM_BYTES), stream.read()
        if contents and checksum == _checksum(contents):
            return contents
    contents = make()
    try:
        with atomic_output(file, overwrite=True) as draft, draft.open("wb") as output:
            output.writelines([_checksum(contents), contents])
    except (TexsegError, OSError) as error:  # a read-only home only costs the time to make it again
        logging.getLogger("texseg").debug("Not kept: %s", error)
    return contents


def _checksum(contents: bytes) -> bytes:
    return zlib.crc32(contents).to_bytes(_CHECKSUM_BYTES)


class Recent(Generic[Value]):
    """The ``size`` values used last. Threads that want the same one wait for the first to make it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.clear()
        if sys.platform != "win32":  # a lock that is held at a fork would never be released
            os.register_at_fork(after_in_child=self.clear)

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[Hashable, tuple[threading.Lock, list[Value]]] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            making, made = self._slots.setdefault(key, (threading.Lock(), []))
            self._slots.move_to_end(key)
            if len(self._slots) > self.size:
                self._slots.popitem(last=False)
        with making:
            if not made:
                made.append(make())
        return made[0]
