"""An image's labels, and what else can be had from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from texseg import io
from texseg.base.errors import check_range
from texseg.base.threads import Progress
from texseg.execution import journal
from texseg.execution.job import Product
from texseg.execution.lazy import is_dask
from texseg.execution.recent import RecentWindows
from texseg.execution.runner import Runner
from texseg.image.classes import Names
from texseg.image.image import Image
from texseg.io.atomic import PathLike
from texseg.io.xarrays import as_given
from texseg.measure.overlay import overlay_png
from texseg.measure.regions import region_table, rows_of
from texseg.measure.statistics import class_statistics, has_every_class
from texseg.model.fitted import AnyModel
from texseg.model.guards import check_out, is_path, own_copy
from texseg.model.recipe import Auto, Detail, Recipe, classes_of
from texseg.model.suggestions import places_to_paint
from texseg.model.workspace import Workspace
from texseg.study.notices import record_of
from texseg.study.source import Source, numbered_alike, repainted

_SHOWN_PIXELS = 2**24


@dataclass(frozen=True, eq=False, repr=False)
class Result(Generic[AnyModel]):
    """What `texseg.segment` and `Model.apply` return. All but the labels is worked out when first used.

    Attributes
    ----------
    labels : ndarray of uint8
        Of the image's shape without its channels. 0 is masked, and 1 to K are classes, by rising brightness
        unless hints number them. A Dask image gives a Dask array, and an array given as ``out`` is itself.
        An xarray gives a DataArray with its dimensions, coordinates and CRS, here and in the other maps.
    model : Model
        The fitted classes, to save or to apply to other images.
    """

    _labels: NDArray[np.uint8]
    model: AnyModel
    _workspace: Workspace
    _sieved: Any = None  # the store behind ``_labels``, if small regions were removed from it
    _fitted_here: bool = False  # whether the model comes from this image
    _found: dict[str, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        model: AnyModel,
        sources: Sequence[Source],
        runner: Runner,
        recent: RecentWindows,
        out: Any = None,
        overwrite: bool = False,
    ) -> "Result[AnyModel]":
        """Label the planes of one image, into the array or the file ``out`` if there is one."""
        workspace = Workspace(sources, runner, recent)
        if not is_path(out):
            return cls._labelled(model, workspace, out)
        job, tiles_folder = workspace.job(model, "labels"), journal.folder_beside(Path(out))
        if len(job.tiles) > 1:
            job = replace(job, journal=journal.Journal(tiles_folder, model.digest))
        folder = next(parent for parent in tiles_folder.parents if parent.exists())
        labels, sieved = workspace.labels(job, model.recipe.min_size, folder=folder)
        result = cls(labels, model, workspace, sieved)
        result.save(out, overwrite)
        journal.discard(Path(out))
        return result

    @classmethod
    def _labelled(cls, model: AnyModel, workspace: Workspace, store: Any = None) -> "Result[AnyModel]":
        labels, sieved = workspace.labels(workspace.job(model, "labels"), model.recipe.min_size, store)
        return cls(labels, model, workspace, sieved)

    @property
    def _sources(self) -> Sequence[Source]:
        return self._workspace.sources

    @property
    def _runner(self) -> Runner:
        return self._workspace.runner

    @property
    def labels(self) -> NDArray[np.uint8]:
        """Each pixel's class, from 1, or 0 where it is masked."""
        return as_given(self._labels, self.image)

    @property
    def image(self) -> Image:
        """The image as it was read, with its axes, spacing and position."""
        return self._sources[0].image

    @property
    def n_classes(self) -> int:
        """The number of classes, K."""
        return self.model.n_classes

    @property
    def confidence(self) -> NDArray[np.float32]:
        """Float32 from 0 to 1 for each pixel. It is low where a label is in doubt, and 0 where masked.

        From the default method with hints, it is the probability that the label is right. Where
        ``min_size`` gave a pixel to another class, it is the probability that this class had.
        """
        return as_given(self.find_confidence(), self.image)

    def find_confidence(self, progress: Progress | None = None) -> NDArray[np.float32]:
        """``confidence``, with a callback that follows the work and may cancel it."""
        return self._map("confidence", progress)

    @property
    def probabilities(self) -> NDArray[np.float32]:
        """Float32 ``(classes, *labels.shape)``: each class's probability, or 0 for all where masked.

        They add up to 1, and the pixel's own class has the greatest. They are calibrated only for the default
        method with hints.
        """
        return as_given(self.find_probabilities(), self.image, "class")

    def find_probabilities(self, progress: Progress | None = None) -> NDArray[np.float32]:
        """``probabilities``, with a callback that follows the work and may cancel it."""
        return self._map("probabilities", progress)

    def _map(self, product: Product, progress: Progress | None) -> NDArray[np.float32]:
        if product not in self._found:
            with self._runner.running(progress):
                self._found[product] = self._workspace.map(self.model, product, self._sieved)
        return self._found[product]

    @property
    def layers(self) -> dict[str, NDArray[Any]]:
        """What else the method gives, by name, each of shape ``(n, *labels.shape)``."""
        if "layers" not in self._found:
            self._found["layers"] = self._workspace.layers(self._workspace.job(self.model, "layers"))
        return self._found["layers"]

    @property
    def memberships(self) -> NDArray[np.float32] | None:
        """Each class's share of each pixel from ``fcm``, and ``None`` from other methods."""
        return as_given(self.layers.get("memberships"), self.image, "class")

    @property
    def rounds(self) -> NDArray[np.uint8] | None:
        """The labels after each round of ``iterative-kmeans``, and ``None`` from other methods."""
        return as_given(self.layers.get("rounds"), self.image, "round")

    @property
    def summary(self) -> dict[str, Any]:
        """What the fit found, such as convergence and the score of each class count tried."""
        return self.model.summary

    @property
    def record(self) -> dict[str, Any]:
        """All that repeats the run on the same files, as JSON values. It names no file."""
        source = self._sources[0]
        given = {"mask": source.mask is not None, "hints": source.hints is not None}
        reading = self.image.selection | given | dict(self.image.provenance)
        return self.model.record | {"memory": self._runner.memory} | reading | record_of(self._sources)

    @property
    def class_counts(self) -> tuple[int, ...]:
        """The numbers of classes for which ``with_classes`` needs no new fit."""
        return self.model.class_counts

    def with_classes(self, n_classes: int | Auto, progress: Progress | None = None) -> "Result[AnyModel]":
        """The same image with another number of classes.

        Parameters
        ----------
        n_classes : int or "auto"
            One of ``class_counts`` is only a relabelling. Any other takes a new fit.
        progress : callable, optional
            As for `texseg.segment`.

        Returns
        -------
        Result
            A new result. Other classes than these have no names, unless hints number them. This one is
            unchanged.
        """
        count = classes_of(n_classes)
        if count is not None and count in self.class_counts:
            with self._runner.running(progress):
                result = self._labelled(self.model.with_classes(count), self._workspace)
            # A new fit replaces a class that has no pixels. Other models' images may well lack a class.
            checkable = self._fitted_here and isinstance(result._labels, np.ndarray)
            if not checkable or has_every_class(result._labels, count):
                return replace(result, _fitted_here=self._fitted_here)
        numbers_hold = count == self.n_classes or self._sources[0].hints is not None
        names = self.model.recipe.names[:count] if numbers_hold else ()
        return self._refitted(replace(self.model.recipe, n_classes=count, names=names), progress)

    def with_names(self, names: Names) -> "Result[AnyModel]":
        """The same labels with other names for the classes.

        Parameters
        ----------
        names : sequence of str
            For classes 1, 2 and so on.

        Returns
        -------
        Result
            A new result. This one is unchanged.
        """
        return replace(self, model=self.model.with_names(names))

    def with_detail(self, detail: Detail, progress: Progress | None = None) -> "Result[AnyModel]":
        """The same image in the default method's other reading, from a new fit.

        Parameters
        ----------
        detail : "fine", "coarse" or "auto"
            Phases of one tone or colour, to the pixel; regions of one texture; or whichever suits the image.
        progress : callable, optional
            As for `texseg.segment`.

        Returns
        -------
        Result
            A new result, with the number of classes that was asked of this one. This one is unchanged.

        Examples
        --------
        >>> import texseg
        >>> result = texseg.segment(texseg.datasets.mosaic((96, 96), 2)[0], 2)
        >>> result.summary["detail"], result.with_detail("fine").summary["detail"]
        ('coarse', 'fine')
        """
        return self._refitted(replace(self.model.recipe, detail=detail), progress)

    def with_hints(self, hints: Any, progress: Progress | None = None) -> "Result[AnyModel]":
        """The same image with other strokes, from a new fit.

        After a result that had strokes too, the default method keeps the features, and is far quicker.

        Parameters
        ----------
        hints : array, path or None
            All the strokes, old and new, as for `texseg.segment`.
        progress : callable, optional
            As for `texseg.segment`.

        Returns
        -------
        Result
            A new result, with the settings that were asked of this one. This one is unchanged.

        Examples
        --------
        >>> import numpy as np, texseg
        >>> image, truth = texseg.datasets.mosaic((96, 96), 2)
        >>> hints = np.zeros_like(truth)
        >>> hints[::24] = 3 - truth[::24]
        >>> result = texseg.segment(image).with_hints(hints)
        >>> bool(np.mean(result.labels == 3 - truth) > 0.9)
        True
        """
        sources = numbered_alike([repainted(self._sources, own_copy(hints))], self.model.recipe.names)
        return self._refitted(self.model.recipe, progress, sources)

    def _refitted(
        self, recipe: Recipe, progress: Progress | None, sources: Sequence[Source] = ()
    ) -> "Result[AnyModel]":
        workspace = replace(self._workspace, sources=sources or self._sources)
        with self._runner.running(progress):
            model, workspace = workspace.refitted(self.model, recipe, self._fitted_here)
            return replace(self._labelled(model, workspace), _fitted_here=True)

    def where_to_paint(self, count: int = 5, progress: Progress | None = None) -> list[dict[str, Any]]:
        """The places where a stroke would help most: like much that is in doubt, and unlike the strokes.

        Parameters
        ----------
        count : int
            The most places to give.
        progress : callable, optional
            As for `texseg.segment`.

        Returns
        -------
        list of dict
            The most useful first, and none where little is in doubt. Each has the ``position``, an index into
            ``labels``; the ``class`` and ``confidence`` there; and the ``share`` of the image that is in
            doubt and looks like it.
        """
        check_range("count", count, 1, 100, whole=True)
        with self._runner.running(progress):
            memory, recent = self._runner.memory, self._workspace.recent
            return places_to_paint(self.model, self._sources, memory, recent, count)

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the labels on the image's grid, with its position and the record of the run.

        Parameters
        ----------
        path : str or Path
            Its ending sets the format, such as ``.png``, ``.tif``, ``.nii.gz``, ``.dcm`` or ``.geojson``.
        overwrite : bool
            Whether an existing file may be replaced. An input never is.
        """
        source = self._sources[0]
        check_out(path, self.image, (source.mask, source.hints), overwrite)
        with self._runner.running():
            io.write_labels(
                path,
                self._labels,
                self.image,
                classes=self.model.classes,
                record=self.record,
                overwrite=overwrite,
            )

    def statistics(self) -> list[dict[str, Any]]:
        """Measure each class.

        Returns
        -------
        list of dict
            A row for each class, and each time point if there are several: ``class``, ``name``, ``pixels``,
            ``share`` of the labelled pixels, ``area`` or ``volume`` with its ``unit`` where the spacing is
            known, and each channel's ``mean`` and ``std`` in the file's real values.
        """
        return class_statistics(self.image, self._labels, self.model.classes)

    def regions(self) -> list[dict[str, Any]]:
        """Measure each connected region: pixels of one class that are joined by their sides or faces.

        Returns
        -------
        list of dict
            A row for each region, at each time point, in the order of their first pixels:

            - ``region``, from 1, ``class`` and ``name``;
            - ``pixels``, ``area`` or ``volume`` with its ``unit`` where the spacing is known, and the
              ``equivalent diameter`` of a circle or sphere of that size;
            - ``centroid x``, ``y`` and ``z``, in the file's ``coordinates``;
            - the box, as indexes into ``labels`` from ``x start`` to just before ``x stop``, and so on;
            - ``touches border`` of the image, and ``touches mask``: any pixel that was left out;
            - each channel's ``mean`` and ``max`` in the file's real values;
            - for PET DICOM, ``volume mL``, ``SUVmean``, ``SUVmax``, ``SUVpeak`` and ``TLG``.

        Warns
        -----
        TexsegWarning
            If a PET series' tags give no SUV. It names the tag.

        Examples
        --------
        >>> import numpy as np, texseg
        >>> image = np.zeros((40, 60))
        >>> image[10:30, 20:50] = 1
        >>> result = texseg.segment(image, names=["matrix", "grain"], detail="fine", spacing="0.5um")
        >>> [(row["name"], row["area"], row["touches border"]) for row in result.regions()]
        [('matrix', 450.0, True), ('grain', 150.0, False)]
        """
        with self._runner.running():
            return list(rows_of(region_table(self.image, self._labels, self.model.classes)))

    def _repr_png_(self) -> bytes | None:
        if is_dask(self._labels) and self._labels.size > _SHOWN_PIXELS:
            return None  # showing a result must not start a cluster's worth of work
        return overlay_png(self.image, self._labels, self.model.classes, 768)

    def __repr__(self) -> str:
        return f"Result(n_classes={self.n_classes}, shape={self.image.label_shape})"


# For the rest of texseg. As methods, users would take these for part of a result.


def workspace_of(result: Result) -> Workspace:
    return result._workspace


def was_applied(result: Result) -> bool:
    """Whether the model was fitted beforehand, so that the same run could not fit another."""
    return not result._fitted_here


def keep_confidence(result: Result, confidence: Any) -> None:
    """Spare a result the work of finding its confidence, which other work has given."""
    if not is_dask(result.image.source):  # whose results are Dask arrays
        result._found.setdefault("confidence", confidence)
