"""Choosing a reading. The coarse one stands unless there is a reason to leave it."""

from texseg.features.texture import TextureExtractor
from texseg.methods.adaptive.coarse import Regions
from texseg.methods.adaptive.fine import DISTINCT, Tones
from texseg.study.study import Study

_LARGE_REGIONS = 1.13
_COHERENT = 0.66  # an intricacy below which tone holds over several cells
_INTRICATE = 0.55  # and one above which cells cannot follow the phases
_OVERWHELMING = 8.0  # a separation, as of a specimen from air, beside which any texture looks smooth
_JUDGED_CLASSES, _BLURRED = 4, 0.048  # the share of nodes that look like another of so many classes


def reason_for_fine(study: Study, texture: TextureExtractor, regions: Regions, tones: Tones) -> str | None:
    """Why the image is better read by its tones, if it is. This does not depend on the number of classes."""
    if regions.cells.region_size >= _LARGE_REGIONS:
        return None
    trials = [tones.clustering(count) for count in tones.counts[:3] if count > 1]
    # A class that pays for its rarity is pushed into the tail of a hump, and looks too distinct there.
    distinct = [trial for trial in trials if trial.separation > DISTINCT + trial.phases.penalties.max()]
    if any(trial.intricacy > _INTRICATE for trial in distinct):
        return "it holds distinct phases, in fine detail"
    if not trials or trials[0].separation > _OVERWHELMING:
        return None
    if texture.roughness < 1:
        if study.n_channels == 1:
            return "the image is smooth"
        judged = min(regions.counts, key=lambda count: abs(count - _JUDGED_CLASSES), default=None)
        if judged and regions.confusion(judged) > _BLURRED:
            return "the image is smooth, with no clear textures"
    # A volume's filters span only a few voxels, so they add little where tone already marks out regions.
    if study.ndim == 3 and trials[0].intricacy < _COHERENT:
        return "its regions differ in tone"
    return None
