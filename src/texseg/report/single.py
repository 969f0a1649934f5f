"""The report on one result."""

from collections.abc import Callable, Iterator
from typing import Any

from texseg.base.threads import Progress
from texseg.measure import overlay
from texseg.measure.section import computed
from texseg.model.result import Result
from texseg.report import advice, commands, legend, markup
from texseg.report.class_count import class_count
from texseg.report.commands import CommandLine
from texseg.report.corrections import corrections
from texseg.report.markup import Html, tag
from texseg.report.measurements import measurements
from texseg.report.readings import can_show_other, close_up_of, readings
from texseg.report.variants import Variant, has_previews, other_counts, other_reading
from texseg.report.viewer import Frames, viewer


def single_page(result: Result, command: CommandLine, progress: Progress | None) -> Iterator[Html]:
    image, own = result.image, Variant.of(result, computed(result.labels))
    places = advice.places_of(result, progress)
    frames = Frames.of(image, (place.section for place in places or ()))
    shown = frames.sample(own.labels)
    first = overlay.best_section(frames.sections, shown)
    close_up = close_up_of(frames.sections[first], shown[first])

    variants, other = [own], None
    if has_previews(result):
        variants = sorted([own, *other_counts(result, command, progress)], key=lambda v: len(v.classes))
    # Before the other reading, whose fit lets go of the features.
    heat_maps = frames.heat_maps(computed(result.find_confidence(progress)), shown)
    if has_previews(result):
        in_full = can_show_other(result, frames.sections[first])
        other = other_reading(result, progress, None if in_full else close_up)
        variants += [other] if other and in_full else []
    sampled = {v.key: shown if v is own else frames.sample(v.labels) for v in variants}

    def tabs(content: Callable[[Variant], Any]) -> list[Html]:
        """Each variant's content, which shows only while that one is chosen."""
        return [tag("div", content(v), class_="tab", data_tab=v.key, hidden=v is not own) for v in variants]

    def cards(variant: Variant) -> list[Html]:
        return legend.cards(image, variant.classes, variant.labels, frames, sampled[variant.key])

    yield markup.heading(markup.name_of(image), [*markup.facts_of(image), own.title])
    aside = tag(
        "aside",
        None if places is None else advice.advice(result, places, frames),
        tag("section", tag("h2", "Classes"), tabs(cards)),
        class_count(result),
        corrections(result.record),
        None if advice.is_taught(result) else readings(result, own, other, frames, close_up, command),
    )
    still = overlay.tint(frames.pictures[first], shown[first], own.classes)
    picture = viewer(
        frames, first, still, advice.marks(places or [], frames), _chooser(variants, own, command)
    )
    yield tag("div", picture, aside, class_="columns")
    if tables := measurements(image, own.labels, own.classes):
        yield tag("section", tables, data_tab=own.key)
    settings = tag("details", tag("summary", "Settings"), _settings(result.record), open=not command)
    yield tag("section", tabs(lambda variant: _repetition(variant, command)), settings, id="command")
    layers = {variant.key: frames.layer(sampled[variant.key], variant.classes) for variant in variants}
    yield from frames.data(layers, own.key, heat_maps)


def _chooser(variants: list[Variant], own: Variant, command: CommandLine) -> Html:
    """The buttons that put a preview in the result's place."""
    titles = {variant.key: variant.title for variant in variants}
    titles[own.key] += " (this run)"
    link = tag("a", "how to keep it", href="#command")
    notes = [
        tag("small", "This is a preview: see ", link, ".", data_tab=variant.key, hidden=True)
        for variant in variants
        if variant is not own
    ]
    buttons = markup.choices(titles, own.key, id="variants")
    return tag("div", buttons, notes, class_="controls", hidden=len(variants) == 1)


def _repetition(variant: Variant, command: CommandLine) -> list[Html]:
    if not variant.changes:
        return commands.command_block(command, "Repeat this run")
    title = f"Keep this preview: {variant.title.lower()}"
    in_python = [tag("h2", title), tag("p", variant.in_python)]
    block = commands.command_block(command, title, variant.changes) or in_python
    if "--names" in variant.changes:
        block.append(tag("p", "The names go to these classes in order, so check that they still fit."))
    return block


def _settings(record: dict[str, Any]) -> Html:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return f"{value['name']}({', '.join(f'{k}={v!r}' for k, v in value.items() if k != 'name')})"
        return str(value)

    settings = {name: value for name, value in record.items() if value is not None and name != "corrections"}
    rows = [tag("tr", tag("th", name), tag("td", text(value))) for name, value in settings.items()]
    return tag("table", rows)
