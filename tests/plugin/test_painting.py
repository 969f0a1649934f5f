"""Labels, and the layers that explain them, follow the strokes."""

import threading

import numpy as np
import pytest
from plugin_helpers import click, press, settled, wait

import texseg
from texseg import datasets

IMAGE, TRUTH = datasets.mosaic((160, 192), 3)
STROKES = np.where(np.indices(TRUTH.shape)[0] % 40 == 20, TRUTH, 0).astype(np.uint8)
SPOT = (70, 100)
WRONG = int(TRUTH[SPOT]) % 3 + 1


class Calls(list):
    """The names of the library's calls, in order. Each waits for its gate, if a test has given it one."""

    def __init__(self, monkeypatch):
        self.gates = {}
        names = ("with_hints", "with_classes", "find_confidence", "find_probabilities", "where_to_paint")
        for owner, name in [(texseg, "segment"), *((texseg.Result, name) for name in names)]:
            monkeypatch.setattr(owner, name, self._noted(name, getattr(owner, name)))

    def _noted(self, name, call):
        def noted(*arguments, **options):
            if threading.current_thread() is not threading.main_thread():
                self.append(name)
                if name in self.gates:
                    self.gates[name].wait(60)
            return call(*arguments, **options)

        return noted

    def hold(self, name):
        return self.gates.setdefault(name, threading.Event())


def teach(viewer, widget, image=IMAGE, strokes=STROKES, **placement):
    viewer.add_image(image, name="a", **placement)
    press(widget, widget.new_hints)
    layer = viewer.layers["hints"]
    layer.data, layer.brush_size = strokes.copy(), 5
    assert settled(widget) == "Choose an image and press Segment."  # there are no labels to follow yet
    press(widget, widget.segment)
    return layer


@pytest.fixture
def hints(viewer, widget):
    return teach(viewer, widget)


@pytest.fixture
def calls(hints, monkeypatch):
    return Calls(monkeypatch)


@pytest.fixture
def follows(viewer, widget):
    """Whether the labels end up as those of a whole run on the strokes that the layer holds."""

    def follows(*arguments, image=IMAGE, **options):
        settled(widget)
        expected = texseg.segment(image, *arguments, hints=viewer.layers["hints"].data, **options)
        return np.array_equal(viewer.layers["a classes"].data, expected.labels)

    return follows


def test_labels_follow_a_stroke_a_fill_an_erasure_undo_and_redo(viewer, hints, calls, follows):
    edits = (
        lambda: hints.paint(SPOT, WRONG),
        lambda: hints.fill(SPOT, WRONG % 3 + 1),
        lambda: hints.paint(SPOT, 0),
        hints.undo,
        hints.redo,
    )
    for count, edit in enumerate(edits, 1):
        edit()
        assert follows()
        assert calls == ["with_hints"] * count
    assert (viewer.layers.selection.active, hints.mode, len(viewer.layers)) == (hints, "paint", 3)


def test_strokes_during_a_run_are_taken_together(widget, hints, calls, follows):
    gate = calls.hold("with_hints")
    for column in (20, 50, 80, 110):
        hints.paint((70, column), WRONG)
        wait(lambda: calls)
    gate.set()
    assert follows()
    assert calls == ["with_hints"] * 2


def test_no_run_starts_in_the_middle_of_a_stroke(widget, hints, calls, follows):
    gate = calls.hold("with_hints")
    hints.paint((70, 20), WRONG)
    wait(lambda: calls)
    with hints.block_history():  # as while the mouse is down
        gate.set()
        hints.paint((90, 20), WRONG)
        settled(widget)
        assert calls == ["with_hints"]
    assert follows()


def test_a_press_during_a_stroke_s_run_waits_for_it(viewer, widget, hints, calls, monkeypatch):
    monkeypatch.setattr("texseg.napari.worker._UNSEEN_MILLISECONDS", 10**6)
    gate = calls.hold("with_hints")
    hints.paint(SPOT, WRONG)
    wait(lambda: calls)
    assert not widget.status.bar.isVisibleTo(widget)
    click(widget.confidence)
    gate.set()
    settled(widget)
    assert calls == ["with_hints", "find_confidence"]
    assert viewer.layers["a confidence"].data[SPOT] == 1


def test_a_long_run_can_be_cancelled_and_its_stroke_is_not_lost(widget, hints, calls, follows):
    gate = calls.hold("with_hints")
    hints.paint(SPOT, WRONG)
    wait(lambda: widget.status.cancel.isVisibleTo(widget))
    click(widget.status.cancel)
    gate.set()
    assert settled(widget) == "Cancelled."
    hints.paint((90, 60), WRONG)
    assert follows()


def test_the_checkbox_stops_it_and_then_catches_up(widget, hints, calls, follows):
    widget.live.setChecked(False)
    hints.paint(SPOT, WRONG)
    assert not follows()
    widget.live.setChecked(True)
    assert follows()
    hints.refresh()
    hints.visible = False
    hints.visible = True
    settled(widget)
    assert calls == ["with_hints"]


@pytest.mark.parametrize("change", ["pixels", "spacing", "mask", "setting"])
def test_any_other_change_takes_a_whole_run(viewer, widget, monkeypatch, follows, change):
    image, options = IMAGE.copy(), {}
    hints, calls = teach(viewer, widget, image), Calls(monkeypatch)
    if change == "pixels":
        image[:50] = image[:50, ::-1]
        viewer.layers["a"].data = image
    elif change == "spacing":
        viewer.layers["a"].scale = hints.scale = options["spacing"] = (2, 1)
    elif change == "mask":
        options["mask"] = np.indices(IMAGE.shape)[1] > 20
        widget.region.choose(viewer.add_labels(options["mask"].astype(np.uint8)))
    else:
        widget.detail.setCurrentText(options.setdefault("detail", "fine"))
    for spot in (SPOT, (90, 60)):
        hints.paint(spot, WRONG)
        assert follows(image=image, **options)
    assert calls == ["segment", "with_hints"]


def test_the_slider_never_goes_below_the_painted_classes(widget, hints, calls, follows):
    assert (widget.count.minimum(), widget.count.value(), widget.automatic.isChecked()) == (3, 3, True)
    widget.count.setValue(4)
    assert follows(4)
    hints.paint(SPOT, WRONG)
    assert follows(4)
    assert calls == ["with_classes", "with_hints"]
    hints.paint(SPOT, 5)
    assert follows(5)
    assert widget.count.minimum() == widget.count.value() == 5
    hints.undo()
    widget.automatic.click()
    assert follows()
    assert widget.count.minimum() == widget.count.value() == 3


def test_a_model_that_was_applied_is_kept(viewer, widget, hints):
    model = widget.model
    viewer.add_image(IMAGE[::-1], name="b")
    press(widget, widget.apply)
    press(widget, widget.new_hints)
    widget.hints.layer.paint(SPOT, 2)
    settled(widget)
    assert widget.model is model
    expected = model.apply(IMAGE[::-1], hints=widget.hints.layer.data)
    assert np.array_equal(viewer.layers["b classes"].data, expected.labels)


def test_a_stroke_leaves_a_loaded_model_in_hand(widget, hints, follows, monkeypatch, tmp_path):
    from qtpy.QtWidgets import QFileDialog

    texseg.segment(IMAGE, 2).model.save(path := tmp_path / "two.texseg")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    press(widget, widget.load)
    for spot in (SPOT, (90, 60)):
        hints.paint(spot, WRONG)
        assert follows()
    assert widget.model.n_classes == 2


def test_warnings_stay_in_the_status_line(viewer, widget, monkeypatch):
    from napari.utils.notifications import notification_manager

    strokes = np.zeros(IMAGE.shape, np.uint8)
    for label in (1, 2, 3):
        strokes[4 * label :: 16, 8:180] = label
    popped = []
    monkeypatch.setattr(notification_manager, "receive_warning", lambda *warning: popped.append(warning))
    hints = teach(viewer, widget, np.random.default_rng(0).normal(size=IMAGE.shape), strokes)
    assert settled(widget).count("cannot be told apart") == 3
    popped.clear()
    for column in (20, 60):
        hints.paint((70, column), 1)
        assert settled(widget).count("cannot be told apart") == 1
    assert not popped


def test_maps_come_after_the_labels_and_give_way_to_a_stroke(viewer, widget, hints, calls):
    press(widget, widget.places)
    press(widget, widget.confidence)
    calls.clear()
    gate = calls.hold("find_confidence")
    hints.paint(SPOT, WRONG)
    wait(lambda: "find_confidence" in calls)
    assert viewer.layers["a classes"].data[SPOT] == WRONG
    hints.paint((90, 60), WRONG)
    wait(widget.status.stop.is_set)
    gate.set()
    assert "3 classes" in settled(widget)
    assert calls == ["with_hints", "find_confidence"] * 2 + ["where_to_paint"]
    assert np.allclose(viewer.layers["a confidence"].data, texseg.segment(IMAGE, hints=hints.data).confidence)


def places_of(image, hints):
    return [list(place["position"]) for place in texseg.segment(image, hints=hints).where_to_paint()]


def test_places_to_paint_lie_on_the_image_and_follow_while_visible(viewer, widget):
    hints = teach(viewer, widget, translate=(30, -7), rotate=20)
    press(widget, widget.places)
    rings, first = viewer.layers["a where to paint"], places_of(IMAGE, hints.data)
    assert rings.data.tolist() == first
    assert list(rings.text.values) == [str(number + 1) for number in range(len(first))]
    assert np.allclose(rings.data_to_world(first[0]), viewer.layers["a"].data_to_world(first[0]))
    assert viewer.layers.selection.active is hints
    hints.paint(first[0], TRUTH[*first[0]])
    settled(widget)
    assert first != rings.data.tolist() == places_of(IMAGE, hints.data)
    rings.visible = False
    hints.undo()
    settled(widget)
    assert rings.data.tolist() != first
    rings.visible = True
    settled(widget)
    assert rings.data.tolist() == first


def test_each_press_goes_to_the_next_place_in_a_volume(viewer, widget, monkeypatch):
    volume, truth = datasets.mosaic((16, 40, 48), 2)
    strokes = np.where(np.indices(truth.shape)[1] % 13 == 6, truth, 0)
    found = [[{"position": (3, 5, 7)}, {"position": (12, 30, 2)}]]
    monkeypatch.setattr(texseg.Result, "where_to_paint", lambda *_, **__: found[0])
    teach(viewer, widget, volume[None], strokes[None], scale=(1, 2, 1, 1))
    for expected in (3, 12, 3):
        press(widget, widget.places)
        assert viewer.dims.current_step[1] == expected
    assert viewer.layers["a where to paint"].data.tolist() == [[0, 3, 5, 7], [0, 12, 30, 2]]
    found[0] = []
    assert "Little is in doubt" in press(widget, widget.places)
    assert not len(viewer.layers["a where to paint"].data)


def test_the_probability_of_the_chosen_class(viewer, widget, hints):
    assert not widget.class_name.isVisibleTo(widget)
    press(widget, widget.probability)
    layer = viewer.layers["a probability"]
    assert np.allclose(layer.data, texseg.segment(IMAGE, hints=STROKES).probabilities[0])
    assert widget.class_name.isVisibleTo(widget)
    widget.class_name.setCurrentText("class 3")
    settled(widget)
    assert np.allclose(layer.data, texseg.segment(IMAGE, hints=STROKES).probabilities[2])
    hints.paint(SPOT, WRONG)
    settled(widget)
    assert np.allclose(layer.data, texseg.segment(IMAGE, hints=hints.data).probabilities[2])
