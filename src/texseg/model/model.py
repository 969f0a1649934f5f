"""A fitted set of classes, and labelling images with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from texseg import __version__
from texseg.arrays import Array
from texseg.base.errors import TexsegError
from texseg.base.threads import Progress
from texseg.execution.job import Job, Product
from texseg.execution.recent import RecentWindows
from texseg.execution.runner import Runner
from texseg.features.base import Extractor
from texseg.image.classes import ClassTable, class_table
from texseg.image.image import ChannelAxis
from texseg.io.atomic import PathLike
from texseg.io.reading import as_image
from texseg.io.strokes import Inks, ink_name
from texseg.methods.base import Hierarchy, Labeller
from texseg.model.guards import check_out, check_range_of, held, matched, range_of
from texseg.model.recipe import Recipe, classes_of
from texseg.model.result import Result
from texseg.model.storage import archive
from texseg.model.storage.tree import digest, encode
from texseg.study.scaling import Scaling
from texseg.study.source import Source, numbered_by, sources_of
from texseg.study.study import steps_of


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """All that was fitted. It gives one texture the same number in every image."""

    recipe: Recipe
    extractor: Extractor
    labeller: Labeller
    scaling: Scaling
    ndim: int
    channel_names: tuple[str, ...]
    dtype: str
    spacing: tuple[float, ...] | None
    unit: str | None
    inks: Inks = ()  # if the hints were painted in colours

    @property
    def n_classes(self) -> int:
        return self.labeller.n_classes

    @property
    def classes(self) -> ClassTable:
        """Each class's number, name and colour."""
        return class_table(self.n_classes)

    @property
    def summary(self) -> dict[str, Any]:
        """What the fit found, such as convergence and the score of each class count tried."""
        return self.labeller.summary

    @property
    def record(self) -> dict[str, Any]:
        """The version, settings and seed, as JSON values."""
        inks = {"inks": list(map(ink_name, self.inks))} if self.inks else {}
        return {"version": __version__, **self.recipe.record, "classes_found": self.n_classes, **inks}

    @property
    def class_counts(self) -> tuple[int, ...]:
        """The numbers of classes that ``with_classes`` can give."""
        return self.labeller.class_counts if isinstance(self.labeller, Hierarchy) else (self.n_classes,)

    def with_classes(self, n_classes: int) -> "Model":
        """The model at another level of its merge hierarchy."""
        if classes_of(n_classes) not in self.class_counts:
            counts = self.class_counts
            unbroken = len(counts) > 2 and counts[-1] - counts[0] == len(counts) - 1
            held = f"{counts[0]} to {counts[-1]}" if unbroken else ", ".join(map(str, counts))
            raise TexsegError(f"the model holds {held} classes, so {n_classes} needs a new fit")
        if not isinstance(self.labeller, Hierarchy):
            return self
        recipe = replace(self.recipe, n_classes=int(n_classes))
        return replace(self, recipe=recipe, labeller=self.labeller.with_classes(int(n_classes)))

    def apply(
        self,
        image: Any,
        *,
        channel_axis: ChannelAxis = "auto",
        spacing: float | Sequence[float] | None = None,
        mask: Any = None,
        hints: Any = None,
        check_units: bool = True,
        workers: int | None = None,
        memory: float | str | None = None,
        out: Any = None,
        overwrite: bool = False,
        scheduler: Any = None,
        progress: Progress | None = None,
        **reading: Any,
    ) -> Result:
        """Label an image with these classes. The arguments are those of ``texseg.segment``.

        Voxels of another size are resampled for the model, and the labels lie on the image's own grid.
        Values in a grossly different range are refused, unless ``check_units`` is false.
        """
        runner = Runner.of(workers, memory, scheduler)
        image = as_image(image, channel_axis=channel_axis, spacing=spacing, **reading)
        image = matched(image, self.ndim, self.channel_names, "the model")
        check_out(out, image, (mask, hints), overwrite)
        with runner.running(progress):
            sources = sources_of(*held(image, mask, hints), self.spacing, self.unit)
            sources = numbered_by(sources, self.inks, self.n_classes)
            if check_units:
                check_range_of(image, range_of(sources), self.scaling, self.dtype, "the model was fitted on")
            return Result.of(self, sources, runner, RecentWindows(), out, overwrite)

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the model as one file, by custom named ``*.texseg``."""
        archive.write(self, path, overwrite)

    def job(self, product: Product, sources: Sequence[Source], memory: int, recent: RecentWindows) -> Job:
        steps = steps_of(self.spacing, self.ndim)
        return Job(product, sources, self.scaling, steps, self.extractor, self.labeller, memory, recent)

    @cached_property
    def digest(self) -> str:
        """Equal for two models only if they label alike."""
        arrays: list[Array] = []
        return digest([__version__, encode(self, arrays)], arrays)

    def __repr__(self) -> str:
        features, method = (self.recipe.record[part]["name"] for part in ("features", "method"))
        return (
            f"Model(n_classes={self.n_classes}, features={features!r}, method={method!r}, "
            f"ndim={self.ndim}, channels={len(self.channel_names)})"
        )


def load_model(path: PathLike) -> Model:
    """Open a model that ``Model.save`` or ``texseg fit`` wrote."""
    model = archive.read(path)
    if not isinstance(model, Model):
        raise TexsegError(f"{path}: not a texseg model")
    return model
