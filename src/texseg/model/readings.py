"""Fitting the features and the method. The default clusters, or learns from strokes."""

from texseg.features.base import Extractor
from texseg.features.texture import TextureExtractor
from texseg.methods import Adaptive
from texseg.methods.adaptive.choice import reason_for_fine
from texseg.methods.adaptive.coarse import Regions
from texseg.methods.adaptive.fine import Tones
from texseg.methods.adaptive.occupancy import without_empty_classes
from texseg.methods.base import Labeller
from texseg.methods.refined import Levelled
from texseg.methods.taught import fit_taught
from texseg.methods.taught.senses import Senses
from texseg.model.recipe import Recipe
from texseg.study.study import Study


def is_all_painted(recipe: Recipe, study: Study) -> bool:
    """Whether the default method has strokes on every class, and so has none to find."""
    count = len(study.hint_labels)
    wanted = max(study.hint_labels, default=0) if recipe.n_classes is None else recipe.n_classes
    return isinstance(recipe.method, Adaptive) and 1 < count == wanted


def fit_reading(recipe: Recipe, study: Study, senses: Senses | None) -> tuple[Extractor, Labeller]:
    """``senses`` are those of an earlier fit to other strokes on the same image."""
    if not isinstance(recipe.method, Adaptive):
        extractor = recipe.features.fit(study)
        study.budget_for(extractor)
        return extractor, recipe.method.fit(study, extractor, recipe.n_classes)

    smoothness = recipe.method.given_smoothness
    if not study.hint_labels:
        return _clustering(recipe, study, smoothness, None)
    senses = senses or Senses.around(recipe.features.fit(study), study)
    study.feature_scale = senses.scale
    clustering = (
        None if is_all_painted(recipe, study) else _clustering(recipe, study, smoothness, senses.chosen)
    )
    if clustering and clustering[1].n_classes == 1:
        return clustering
    return senses.extractor, fit_taught(study, senses, clustering, recipe.detail, smoothness)


def _clustering(
    recipe: Recipe, study: Study, smoothness: float | None, extractor: Extractor | None
) -> tuple[Extractor, Labeller]:
    n_classes, reason = recipe.n_classes, None
    tones = Tones(study, n_classes)  # measured only if it is asked anything
    labeller: Levelled
    if recipe.detail != "fine":
        extractor = extractor or recipe.features.fit(study)
        regions = Regions(study, extractor, n_classes, smoothness)
        if recipe.detail == "auto" and isinstance(extractor, TextureExtractor):
            reason = reason_for_fine(study, extractor, regions, tones)
    if extractor is None or recipe.detail == "fine" or reason:
        extractor, labeller = tones.extractor, tones.labeller(smoothness, reason)
        windows = tones.sample.windows
    else:
        labeller, windows = regions.labeller(), regions.cells.sample.windows
    if not study.hint_labels:  # a painted class has its strokes, and must keep its number
        labeller = without_empty_classes(labeller, extractor, windows, asked=n_classes is not None)
    return extractor, labeller
