"""Finding the network's weights, which are known everywhere by their hash and never by their path."""

import hashlib
import logging
import os
import re
from functools import lru_cache
from pathlib import Path

from texseg.base.errors import TexsegError, reading

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE_NAME = "model.safetensors"
PINNED = "sha256:ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
FOLDER_VARIABLE = "TEXSEG_WEIGHTS"
_MEGABYTES = 88

_files_seen: dict[str, Path] = {}  # by hash


def is_hash(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch("sha256:[0-9a-f]{64}", text))


def hash_in(folder: str | os.PathLike[str]) -> str:
    """The hash of the weights in a folder, by which ``file_of`` then finds them."""
    path = Path(folder).expanduser().absolute()
    file = path if path.is_file() else path / FILE_NAME
    if not file.is_file():
        raise TexsegError(f"{folder}: expected a folder with the {FILE_NAME} of {REPOSITORY}")
    with reading(file):
        status = file.stat()
        found = _hash_of(file, status.st_size, status.st_mtime_ns)
    _files_seen[found] = file
    return found


@lru_cache(maxsize=8)
def _hash_of(file: Path, size: int, changed_at: int) -> str:
    with file.open("rb") as stream:
        return f"sha256:{hashlib.file_digest(stream, 'sha256').hexdigest()}"


def file_of(weights: str) -> Path:
    """The file with this hash: one that the user has named, or else the pinned one from the hub."""
    seen = _files_seen.get(weights)
    if seen and seen.is_file() and hash_in(seen) == weights:
        return seen
    if (folder := os.environ.get(FOLDER_VARIABLE)) and hash_in(folder) == weights:
        return _files_seen[weights]
    if weights != PINNED:
        raise TexsegError(
            f"the weights {weights} are not on this machine: set {FOLDER_VARIABLE} to their folder"
        )
    return pinned_file()


def pinned_file() -> Path:
    """DINOv2-small's weights, which are downloaded if this machine has no copy."""
    file = hub_copy() or _download()
    if hash_in(file) != PINNED:
        raise TexsegError(f"{file.resolve()}: this copy of {REPOSITORY} is damaged; delete it and run again")
    return file


def hub_copy() -> Path | None:
    """The pinned weights, if Hugging Face's cache on this machine has them."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(REPOSITORY, FILE_NAME, revision=REVISION)
    return Path(found) if isinstance(found, str) else None


def _download() -> Path:
    import huggingface_hub as hub

    try:
        # Ask first, so that a machine that is offline is not told of a download.
        address = hub.hf_hub_url(REPOSITORY, FILE_NAME, revision=REVISION)
        hub.get_hf_file_metadata(address, token=False, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
        notice = "Downloading the network %s (%d MB) from Hugging Face. It is kept for later runs."
        logging.getLogger("texseg").warning(notice, REPOSITORY, _MEGABYTES)
        return Path(hub.hf_hub_download(REPOSITORY, FILE_NAME, revision=REVISION, token=False))
    except Exception as error:  # the hub, its HTTP client and the disk each have their own exceptions
        raise TexsegError(
            f"cannot download {REPOSITORY} ({type(error).__name__}): copy its {FILE_NAME} into a folder, "
            f"and set {FOLDER_VARIABLE} to that folder"
        ) from error
