"""The command that a report offers runs as it is pasted, and gives what the report showed."""

import csv
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Pillow
from report_helpers import decoded, drawn

import texseg
from texseg import datasets, report
from texseg.cli import main
from texseg.model import alternatives
from texseg.model.result import workspace_of
from texseg.report.commands import line_of

IMAGE = datasets.mosaic((160, 224), 3)[0]
AWKWARD = "<img src=x onerror=alert(1)> \"é\" & 'b' $HOME.png"
OUTPUTS = ["-o", "labels.npy", "--report", "page.html", "--csv", "table.csv"]
READ_LABELS = "() => Array.from(labels)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Pillow.fromarray(IMAGE).save(AWKWARD)


@pytest.fixture
def run(visit):
    def run(*arguments):
        assert main([*arguments, *OUTPUTS]) == 0
        page = visit(Path("page.html").absolute())
        page.locator("#stage[data-shown]").wait_for()
        return page

    return run


def paste(page, section="#command"):
    """Copy the command and run it. Returns its labels."""
    page.locator(section).get_by_role("button", name="Copy").click()
    page.locator(section).get_by_role("button", name="Copied").wait_for()
    program, *arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert (program, main(arguments)) == ("texseg", 0)
    return np.load("labels.npy")


def offered(page):
    return [button.get_attribute("value") for button in page.locator("#variants button:visible").all()]


def check_each_variant(page):
    for key in offered(page):
        page.locator(f'#variants [value="{key}"]').click()
        labels = paste(drawn(page, key))
        assert np.array_equal(page.evaluate(READ_LABELS), labels.ravel())
        with Path("table.csv").open(encoding="utf-8-sig") as table:
            rows = [f"{row['name']}{float(row['share']):.1%}" for row in csv.DictReader(table)]
        assert page.locator(".class:visible p").all_text_contents() == rows


def test_the_command_stays_text_and_repeats_the_run(run):
    page, first = run("segment", AWKWARD, "-k", "3"), np.load("labels.npy")
    assert page.title() == page.inner_text("h1") == AWKWARD
    np.save("labels.npy", 0 * first)
    assert np.array_equal(paste(page), first)


@pytest.mark.parametrize(
    ("options", "variants"),
    [
        ("""--names 'a,"<b>, c",d'""", "2 3 4 fine"),
        ("-k3 --detail fine --min-size 30 --box 10:150,:200 --regions regions.csv", "2 3 4 coarse"),
        ("-k 3 --features intensity --method kmeans", "2 3 4"),
    ],
)
def test_each_preview_of_segment(run, options, variants):
    page = run("segment", AWKWARD, *shlex.split(options))
    assert offered(page) == variants.split()
    check_each_variant(page)


def test_each_preview_of_apply(run):
    texseg.fit(IMAGE[::-1], names="a,b,c").save("model.texseg")
    page = run("apply", "model.texseg", AWKWARD)
    assert offered(page) == ["2", "3", "4"]
    assert "fit the model with --detail fine" in page.inner_text("#readings")
    check_each_variant(page)


def test_apply_previews_nothing_that_needs_a_new_fit(run):
    texseg.fit(IMAGE, 3, features="intensity", method="kmeans").save("model.texseg")
    page = run("apply", "model.texseg", AWKWARD)
    assert not offered(page)
    assert "needs a new fit" in page.inner_text("aside")


def test_the_readings_lie_side_by_side_with_a_command_for_the_other(run):
    page, coarse = run("segment", AWKWARD, "-k", "3"), np.load("labels.npy")
    fine = paste(page, "#readings")
    assert page.locator("#readings figcaption").all_inner_texts() == ["Coarse (this run)", "Fine"]
    for layer, labels in zip(page.locator("#readings .over").all(), (coarse, fine), strict=True):
        assert np.array_equal(decoded(layer.get_attribute("src"))[::2, ::2], labels)
    page.get_by_role("button", name="Confidence").click()
    page.get_by_role("button", name="Fine detail").click()
    assert np.array_equal(drawn(page, "fine").evaluate(READ_LABELS), fine.ravel())
    assert page.locator("#classes").is_visible()


@pytest.mark.parametrize(("n_classes", "memory"), [(3, "70MB"), (11, None)])
def test_other_counts_are_those_of_a_new_run_in_tiles_and_with_many_classes(n_classes, memory):
    image = datasets.mosaic((640, 640) if memory else (384, 384), 8)[0]
    result = texseg.segment(image, n_classes, detail="coarse", memory=memory)
    assert (len(workspace_of(result).job(result.model, "labels").tiles) > 1) == bool(memory)
    (found,) = alternatives.other_counts(result, [n_classes + 1], None)
    again = texseg.segment(image, n_classes + 1, detail="coarse", memory=memory)
    assert np.array_equal(found.labels, again.labels)
    assert np.array_equal(result.confidence, result.model.apply(image, memory=memory).confidence)


def test_a_command_that_cannot_be_changed_is_not_offered_for_a_preview(visit, tmp_path):
    report.write_report(texseg.segment(IMAGE, 3), tmp_path / "page.html", "python study.py")
    page = drawn(visit(tmp_path / "page.html"), 3)
    assert page.inner_text("#command pre:visible") == "python study.py"
    page.get_by_role("button", name="4 classes").click()
    assert "study.py" not in page.inner_text("#command")
    assert "n_classes=4, detail='coarse'" in page.inner_text("#command")


@pytest.mark.parametrize("given", ["", "-k 3", "-k3", "--classes 3", "--classes=auto"])
def test_options_are_changed_in_any_spelling_and_file_names_are_left_alone(given):
    command = ["texseg", "segment", *given.split(), "-o", "a.png", "--", "-k.png"]
    assert line_of(command, {"-k": "4"}) == "texseg segment -o a.png -k 4 -- -k.png"
