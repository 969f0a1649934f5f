"""The part of a report that says why there are so many classes."""

import numpy as np

from texseg.base.wording import counted
from texseg.model.result import Result, was_applied
from texseg.report.advice import is_taught
from texseg.report.markup import Html, tag


def class_count(result: Result) -> Html:
    chosen, scores = result.n_classes, dict(result.summary.get("class_scores", ()))
    reason = _reason(result)
    if scores:
        reason += f" The score is highest at {max(scores, key=scores.__getitem__)}."
    parts = [tag("h2", f"Why {counted(chosen, 'class')}?"), tag("p", reason)]
    if len(scores) > 1:
        parts += [_chart(scores, chosen), tag("small", result.summary.get("class_rule", ""))]
    return tag("section", parts, tag("small", _how_to_change(result)))


def _reason(result: Result) -> str:
    recipe, learnt = result.model.recipe, "They were learnt from painted strokes."
    if recipe.n_classes is None:
        return learnt if is_taught(result) else "The number was found automatically."
    given = (
        "There is one for each name." if len(recipe.names) == result.n_classes else "The number was given."
    )
    return f"{learnt} {given}" if is_taught(result) else given


def _how_to_change(result: Result) -> str:
    if was_applied(result):
        one_level = len(result.model.class_counts) == 1
        return "Another number needs a new fit." if one_level else "Apply with -k to try another number."
    if is_taught(result):
        return "A larger -k finds classes that are not painted."
    return "Segment with -k to try another number."


def _chart(scores: dict[int, float], chosen: int) -> Html:
    """The score against the number of classes, for the numbers nearest to the chosen one."""
    counts = sorted(sorted(scores, key=lambda k: abs(k - chosen))[:13])
    heights = np.array([scores[k] for k in counts])
    xs = np.linspace(14, 316, len(counts)).round(1)
    ys = (62 - 54 * (heights - heights.min()) / (np.ptp(heights) or 1)).round(1)
    marks = [tag("polyline", points=" ".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True)))]
    for k, x, y in zip(counts, xs, ys, strict=True):
        kind, title = "chosen" if k == chosen else None, tag("title", f"K = {k}: {scores[k]:.3g}")
        marks.append(tag("circle", title, cx=x, cy=y, r=6 if kind else 3.5, class_=kind))
        marks.append(tag("text", k, x=x, y=82, class_=kind))
    return tag(
        "svg", marks, viewBox="0 0 330 86", role="img", aria_label="The score of each number of classes"
    )
