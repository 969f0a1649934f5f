"""Choosing a reading. The coarse one stands unless there is a reason to leave it."""

from texseg.features.texture import TextureExtractor
from texseg.methods.adaptive.coarse import Regions
from texseg.methods.adaptive.fine import DISTINCT, Tones
from texseg.methods.adaptive.tone_sample import Clustering
from texseg.numerics.bands import CUBE_BANDS
from texseg.study.study import Study

_SMALL_REGIONS, _LARGE_REGIONS = 0.6, 1.13
_PATCHY = 0.7  # a region size by the plain features, which a ground with objects on it is under
_CLEAR = 3.5  # a separation
_SCATTERED = 0.35  # an intricacy above that of a few large regions
_COHERENT = 0.66  # an intricacy below which tone holds over several cells
_INTRICATE = 0.55  # and one above which cells cannot follow the phases
_IN_AIR = (0.2, 0.45)  # the intricacy of air and two phases together
_OVERWHELMING = 8.0  # a separation, as of a specimen from air, beside which any texture looks smooth
_JUDGED_CLASSES, _BLURRED = 4, 0.048  # the share of nodes that look like another of so many classes
# A scene is judged with more classes, since its clouds, shadows and water are clear ones.
_PATCHWORK_CLASSES, _PATCHWORK_BLURRED, _PATCHWORK_REGIONS = 6, 0.08, 0.97


def reason_for_fine(study: Study, texture: TextureExtractor, regions: Regions, tones: Tones) -> str | None:
    """Why the image is better read by its tones, if it is. This does not depend on the number of classes."""
    cells = regions.cells
    is_large = cells.region_size >= _LARGE_REGIONS
    if is_large and study.ndim == 2 and cells.lag_factor >= _PATCHY:
        return None
    trials = [tones.clustering(count) for count in tones.counts[:3] if count > 1]
    if is_large:
        return _reason_in_large_regions(trials, study.ndim)
    # A class that pays for its rarity is pushed into the tail of a hump, and looks too distinct there.
    distinct = [trial for trial in trials if trial.separation > DISTINCT + trial.phases.penalties.max()]
    if any(trial.intricacy > _INTRICATE for trial in distinct):
        return "it holds distinct phases, in fine detail"
    # Classes that lie in bands and islands too small for the cells may still be well apart in tone.
    apart = [trial for trial in trials if trial.separation > DISTINCT and trial.intricacy > _SCATTERED]
    is_small = cells.region_size < _SMALL_REGIONS
    if (apart and (study.ndim == 3 or is_small)) or (is_small and _has_more_phases(tones)):
        return "its regions are small, and differ in tone"
    if not trials or trials[0].separation > _OVERWHELMING:
        return None
    if study.n_channels >= CUBE_BANDS and _is_patchwork(regions, trials[0]):
        return "its bands show a patchwork of materials, with no clear textures"
    if texture.roughness < 1:
        if study.n_channels == 1:
            return "the image is smooth"
        if _confusion(regions, _JUDGED_CLASSES) > _BLURRED:
            return "the image is smooth, with no clear textures"
    # A volume's filters span only a few voxels, so they add little where tone already marks out regions.
    if study.ndim == 3 and trials[0].intricacy < _COHERENT:
        return "its regions differ in tone"
    return None


def _has_more_phases(tones: Tones) -> bool:
    """Four or five that are evenly spaced in tone look like one hump when they are cut in two or three."""
    return any(tones.clustering(count).separation > _CLEAR for count in tones.counts[3:5])


def _confusion(regions: Regions, n_classes: int) -> float:
    """At the nearest number of classes that can be had."""
    judged = min(regions.counts, key=lambda count: abs(count - n_classes), default=None)
    return regions.confusion(judged) if judged else 0.0


def _is_patchwork(regions: Regions, two_tones: Clustering) -> bool:
    """Whether spectra hold from place to place, in patches that add up to no regions of one texture."""
    if regions.cells.region_size >= _PATCHWORK_REGIONS or two_tones.intricacy >= _COHERENT:
        return False
    return _confusion(regions, _PATCHWORK_CLASSES) > _PATCHWORK_BLURRED


def _reason_in_large_regions(trials: list[Clustering], ndim: int) -> str | None:
    """The ground between objects is one large region, and so is the air round a specimen."""
    if ndim == 2:
        found = any(t.separation > _CLEAR and _SCATTERED < t.intricacy < _INTRICATE for t in trials[:1])
        return "it holds many objects on a plain ground" if found else None
    # Where air dwarfs all else, the cells would show nothing within the specimen, however fine its phases.
    most = _INTRICATE if trials and trials[0].separation > _OVERWHELMING else _IN_AIR[1]
    found = any(t.separation > DISTINCT and _IN_AIR[0] < t.intricacy < most for t in trials[1:])
    return "it holds a specimen of distinct phases" if found else None
