"""Which files a command reads, what its outputs are called, and that none of them destroys anything."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import click

from texseg import io
from texseg.base.errors import TexsegError
from texseg.base.wording import counted
from texseg.cli import console
from texseg.cli.options import Values
from texseg.image.image import Image
from texseg.io.formats import dicom_files, is_named_as_output
from texseg.io.side_files import header_beside

RECORD = ".record.json"
# Images that a folder's listing does not know. GDAL opens some of them, if they are named as inputs.
_OTHER_IMAGES = {
    ".asc", ".avif", ".cr2", ".dm3", ".dm4", ".dng", ".ecw", ".emd", ".exr", ".fits", ".gif", ".heic",
    ".heif", ".img", ".jxl", ".mha", ".mhd", ".mnc", ".mrxs", ".nef", ".oib", ".oir", ".pbm", ".pgm", ".ppm",
    ".psd", ".sid", ".tga", ".vsi", ".zvi",
}  # fmt: skip
_PLACEHOLDER = re.compile(r"\{(name|folder)\}")


def find_inputs(
    arguments: Sequence[Path], guides: Values, reading: Values, prefer_series: bool
) -> tuple[list[Path], Values]:
    """Each input once, with a folder of images replaced by those images; and the options to read them with.

    With ``prefer_series``, a folder that is mostly DICOM files stands for that scan alone.
    """
    if reading.get("stack"):
        return _stacks(arguments, reading)
    found: dict[str, Path] = {}
    for argument in arguments:
        paths = [argument]
        with suppress(OSError):  # opening it will tell the cause
            if argument.is_dir():
                paths = _listed(argument, guides, prefer_series)
        for path in paths:
            found.setdefault(_absolute(path), path)
    return list(found.values()), reading


def _stacks(arguments: Sequence[Path], reading: Values) -> tuple[list[Path], Values]:
    """The inputs and reading options for ``--stack``: each folder is a volume, and files are one together."""
    folders = [path for path in arguments if path.is_dir()]
    if len(folders) == len(arguments):
        return list(dict.fromkeys(folders)), reading
    if folders:
        raise click.UsageError("--stack takes folders, or the files of one volume, but not both")
    return [arguments[0].parent], reading | {"slice_files": list(arguments)}


def _listed(folder: Path, guides: Values, prefer_series: bool) -> list[Path]:
    """A folder's images, without their masks and hints, and without an earlier run's outputs."""
    images = io.images_in(folder)
    guiding = {_absolute(fill(name, path)) for name in guides.values() for path in images}
    kept = [
        path
        for path in images
        if path == folder or not (is_named_as_output(path) or _absolute(path) in guiding)
    ]
    unread = {path for path in folder.iterdir() if path.suffix.lower() in _OTHER_IMAGES} - {*images}
    unread = {path for path in unread if not (path.name.startswith(".") or header_beside(path))}
    _tell_passed_over(folder, unread, "in another format")
    if len(kept) > 1 and kept[0] == folder:
        slices = list(dicom_files(folder))
        if prefer_series and len(slices) >= len(kept) - 1:
            _tell_passed_over(folder, kept[1:], "beside the DICOM files")
            return [folder]
        if len(slices) == 1:  # so its outputs get its own name
            return [slices[0], *kept[1:]] if _absolute(slices[0]) not in guiding else kept[1:]
    return kept or images


def _tell_passed_over(folder: Path, paths: Collection[Path], why: str) -> None:
    if paths:
        names = ", ".join(sorted(path.name for path in paths)[:5]) + (", ..." if len(paths) > 5 else "")
        console.tell(f"Warning: {folder}: passed over {counted(len(paths), 'image')} {why}: {names}")


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (links keep their own names)


def open_image(path: Path, reading: Values) -> Image:
    if reading.get("channel_axis") == "none":
        reading = {**reading, "channel_axis": None}
    options = dict(reading)
    return io.read(options.pop("slice_files", path), **options)


def is_pattern(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text))


def fill(pattern: str, source: Path, name: str | None = None) -> Path:
    """A path with ``{name}`` and ``{folder}`` replaced by an input's."""
    values = {"name": name or io.stem(source), "folder": str(source.parent)}
    return Path(_PLACEHOLDER.sub(lambda match: values[match[1]], pattern))


def beside(labels: Path, ending: str) -> Path:
    """A file that goes with a label file. Nothing but labels belongs inside a Zarr store."""
    store = next((parent for parent in labels.parents if parent.suffix == ".zarr"), None)
    # With the format in it, so that labels.tif and labels.png do not contend for one overlay.
    name = labels.name.removesuffix(".png")
    return store.with_name(f"{io.stem(store)}.{name}{ending}") if store else labels.with_name(name + ending)


def guide_files(patterns: Values, sources: Sequence[Path]) -> dict[Path, dict[str, Path]]:
    """Each input's mask, hints and contour. Strokes are often painted on only some of a study's images."""
    found = {source: {kind: fill(name, source) for kind, name in patterns.items()} for source in sources}
    if is_pattern(patterns.get("hints", "")):
        unpainted = [guides for guides in found.values() if not io.file_of(guides["hints"]).exists()]
        if len(unpainted) == len(sources):
            raise TexsegError(f"--hints: no input has such a file, as {unpainted[0]['hints']} would be")
        for guides in unpainted:
            del guides["hints"]
        console.tell(f"Hints found for {len(sources) - len(unpainted)} of {len(sources)} inputs")
    for name in patterns.values():
        if not is_pattern(name):
            io.file_of(name).stat()  # one error, and not one for each input
    return found


def distinct_names(sources: Sequence[Path]) -> dict[Path, str]:
    """Each input's name. Those that share one get as much of their paths as tells them apart."""
    names = [io.stem(source) for source in sources]
    sharing: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        sharing.setdefault(name.casefold(), []).append(index)  # some file systems ignore case
    taken = set(sharing)
    for group in (group for group in sharing.values() if len(group) > 1):
        for candidates in zip(*(_longer_names(sources[index], index + 1) for index in group), strict=True):
            counts = Counter(candidate.casefold() for candidate in candidates)
            if len(counts) == len(group) and taken.isdisjoint(counts):
                break
        taken.update(counts)
        for index, candidate in zip(group, candidates, strict=True):
            names[index] = candidate
    return dict(zip(sources, names, strict=True))


def _longer_names(source: Path, number: int) -> list[str]:
    folders, whole = source.absolute().parent.resolve().parts[1:], source.name.replace(".", "_")
    stems = (io.stem(source), whole)
    names = ["_".join((*folders[::-1][:depth][::-1], stem)) for depth in range(4) for stem in stems]
    return [*names, f"{whole}_{number}"]


class OutputGuard:
    """Checks each output of a run against all its inputs and its other outputs, in constant time."""

    def __init__(self, overwrite: bool, inputs: Iterable[Path | None] = ()) -> None:
        self._overwrite = overwrite
        self._claimed: set[str] = set()
        self._inputs: defaultdict[str, set[Path]] = defaultdict(set)
        self._within: defaultdict[str, dict[Path, Path]] = defaultdict(dict)  # a folder, and one input in it
        self.protect(inputs)

    def protect(self, inputs: Iterable[Path | None]) -> None:
        for path in (Path(os.path.realpath(path)) for path in inputs if path):
            self._inputs[_key(path)].add(path)
            for folder in path.parents:
                self._within[_key(folder)][folder] = path

    def check(self, path: Path, may_exist: bool = False) -> None:
        real = Path(os.path.realpath(path))
        around = (source for each in (real, *real.parents) for source in self._inputs[_key(each)])
        io.check_output(path, [*around, *self._within[_key(real)].values()], self._overwrite or may_exist)
        if _key(real) in self._claimed:
            raise TexsegError(f"{path}: two outputs of this run would have this name")
        self._claimed.add(_key(real))


def _key(path: Path) -> str:
    return str(path).casefold()


def require_ending(flag: str, name: str | Path | None, *endings: str) -> None:
    if name is not None and not str(name).lower().endswith(endings):
        raise click.UsageError(f"{flag} needs a name that ends with {' or '.join(endings)}, not {name}")


def refuse_image_name(model: str | Path | None) -> None:
    """In ``-o *.png``, with the model's name forgotten, the shell puts an image in its place."""
    if model is not None and io.output_suffix(model):
        raise click.UsageError(f"{model} is an image's name: call the model something like study.texseg")
