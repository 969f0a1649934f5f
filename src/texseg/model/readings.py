"""Fitting the features and the method, in one of the default's two readings."""

from texseg.features.base import Extractor
from texseg.features.texture import TextureExtractor
from texseg.methods import Adaptive
from texseg.methods.adaptive.choice import reason_for_fine
from texseg.methods.adaptive.coarse import Regions
from texseg.methods.adaptive.fine import Tones
from texseg.methods.adaptive.occupancy import without_empty_classes
from texseg.methods.base import Labeller
from texseg.methods.refined import Levelled
from texseg.model.recipe import Recipe
from texseg.study.study import Study


def fit_reading(recipe: Recipe, study: Study) -> tuple[Extractor, Labeller]:
    if not isinstance(recipe.method, Adaptive):
        extractor = recipe.features.fit(study)
        study.budget_for(extractor)
        return extractor, recipe.method.fit(study, extractor, recipe.n_classes)

    n_classes, smoothness, reason = recipe.n_classes, recipe.method.given_smoothness, None
    tones = Tones(study, n_classes)  # measured only if it is asked anything
    labeller: Levelled
    if recipe.detail != "fine":
        extractor = recipe.features.fit(study)
        regions = Regions(study, extractor, n_classes, smoothness)
        if recipe.detail == "auto" and isinstance(extractor, TextureExtractor):
            reason = reason_for_fine(study, extractor, regions, tones)
    if recipe.detail == "fine" or reason:
        extractor, labeller = tones.extractor, tones.labeller(smoothness, reason)
        windows = tones.sample.windows
    else:
        labeller, windows = regions.labeller(), regions.cells.sample.windows
    if not study.hint_labels:  # a painted class has its strokes, and must keep its number
        labeller = without_empty_classes(labeller, extractor, windows, asked=n_classes is not None)
    return extractor, labeller
