"""The calls that users make."""

from collections.abc import Iterator, Sequence
from typing import Any

from texseg.base.errors import TexsegError
from texseg.base.threads import Progress, report
from texseg.execution.job import Job
from texseg.execution.recent import RecentWindows
from texseg.execution.runner import Runner
from texseg.features.base import Feature
from texseg.image.image import ChannelAxis, Image
from texseg.io.reading import as_image
from texseg.methods.base import Method
from texseg.model.fitting import fit_model, study_sources
from texseg.model.guards import check_out, held
from texseg.model.model import Model
from texseg.model.recipe import Auto, Recipe, feature_of, scale_of, seed_of
from texseg.model.result import Result
from texseg.study.source import sources_of
from texseg.study.study import Study

DEFAULT_FEATURES = "texture"
DEFAULT_METHOD = "adaptive"


def segment(
    image: Any,
    n_classes: int | Auto = "auto",
    *,
    features: str | Feature = DEFAULT_FEATURES,
    method: str | Method = DEFAULT_METHOD,
    channel_axis: ChannelAxis = "auto",
    spacing: float | Sequence[float] | None = None,
    mask: Any = None,
    hints: Any = None,
    scale: float | Auto = "auto",
    seed: int = 0,
    workers: int | None = None,
    memory: float | str | None = None,
    out: Any = None,
    overwrite: bool = False,
    scheduler: Any = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Result:
    """Split an image or volume into regions of uniform texture.

    Parameters
    ----------
    image
        A NumPy, Dask or Zarr array, a path, or what ``texseg.read`` returns.
    n_classes
        The number of classes, or "auto" to find it.
    features, method
        A name, or a settings object from ``texseg.features`` and ``texseg.methods``.
    channel_axis
        A bare array's axis of channels, or ``None`` for none. "auto" takes (H, W, 3) for colour.
    spacing
        The voxel's size along each spatial axis, in place of the file's.
    mask
        An array or a file on the image's grid. Pixels where it is 0 are left out, and get label 0.
    hints
        Painted labels on the image's grid, with 0 for none. They name the classes and are kept.
    scale
        A factor on the features' lengths: 2 suits textures twice as coarse.
    seed
        The same seed, settings and ``memory`` give the same labels.
    workers
        Threads; by default one a core.
    memory
        The budget, in bytes or as text such as "2GB"; by default 1.5 GB.
    out, overwrite
        An array or a path that takes the labels, and whether an existing file may be replaced.
    scheduler
        A dask.distributed address or client, whose workers then label the tiles.
    progress
        Called as ``progress(stage, done, total)``. It may raise ``texseg.Cancelled`` to stop the run.
    **reading
        ``channels``, ``series``, ``time`` and ``slices``, as for ``texseg.read``.
    """
    recipe = Recipe.of(features, method, n_classes, scale, seed)
    runner = Runner.of(workers, memory, scheduler)
    image = as_image(image, channel_axis=channel_axis, spacing=spacing, **reading)
    check_out(out, image, (mask, hints), overwrite)
    with runner.running(progress):
        sources, recent = sources_of(*held(image, mask, hints)), RecentWindows()
        model = fit_model(recipe, sources, runner.memory, recent)
        return Result.of(model, sources, runner, recent, out, overwrite)


def fit(
    images: Any,
    n_classes: int | Auto = "auto",
    *,
    features: str | Feature = DEFAULT_FEATURES,
    method: str | Method = DEFAULT_METHOD,
    channel_axis: ChannelAxis = "auto",
    spacing: float | Sequence[float] | None = None,
    mask: Any = None,
    hints: Any = None,
    scale: float | Auto = "auto",
    seed: int = 0,
    check_units: bool = True,
    workers: int | None = None,
    memory: float | str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Model:
    """Learn one set of classes from an image or a list of them. The arguments are those of ``segment``.

    ``mask`` and ``hints`` are each one for all the images, or a list with an item, or ``None``, for each.
    The model has the median voxel size. An image in a grossly different range from the others is refused,
    unless ``check_units`` is false.
    """
    recipe = Recipe.of(features, method, n_classes, scale, seed)
    runner = Runner.of(workers, memory)
    given = list(images) if isinstance(images, list | tuple | Iterator) else [images]
    if not given:
        raise TexsegError("there are no images to fit")
    with runner.running(progress):
        opened: list[Image] = []
        for image in given:
            report("reading", len(opened), len(given))
            opened.append(as_image(image, channel_axis=channel_axis, spacing=spacing, **reading))
        report("reading", len(given), len(given))
        return fit_model(
            recipe, study_sources(opened, mask, hints, check_units), runner.memory, RecentWindows()
        )


def feature_maps(
    image: Any,
    features: str | Feature = DEFAULT_FEATURES,
    *,
    channel_axis: ChannelAxis = "auto",
    spacing: float | Sequence[float] | None = None,
    mask: Any = None,
    scale: float | Auto = "auto",
    seed: int = 0,
    workers: int | None = None,
    memory: float | str | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **reading: Any,
) -> tuple[tuple[str, ...], Any]:
    """The names of an image's feature maps, and the maps: float32 ``(names, *shape)``, NaN where masked.

    The arguments are those of ``segment``.
    """
    feature, runner = feature_of(features), Runner.of(workers, memory, scheduler)
    image = as_image(image, channel_axis=channel_axis, spacing=spacing, **reading)
    with runner.running(progress):
        sources = sources_of(image, mask)
        study = Study(sources, seed=seed_of(seed), scale=scale_of(scale), memory=runner.memory)
        extractor = feature.fit(study)
        job = Job(
            "features", sources, study.scaling, study.steps, extractor, None, runner.memory, RecentWindows()
        )
        del study  # and its windows, whose memory the tiles need
        return extractor.names, runner.array(job)
