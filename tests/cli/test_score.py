import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from io_helpers import geojson
from scipy import ndimage
from shapely import box

import texseg
from texseg.image.classes import class_table
from texseg.io.pyramids import PyramidLevel

BANDS = np.tile(np.repeat(np.uint8([1, 2, 3]), [4, 4, 2]), (8, 1))
SWAPPED = np.uint8([0, 2, 1, 3])[BANDS]


def save_labels(labels, names=(), like=None, **record):
    classes = tuple(replace(one, name=name) for one, name in zip(class_table(3), names, strict=False))
    like = like or texseg.as_image(labels)
    texseg.io.write_labels("labels.tif", labels, like, n_classes=3, classes=classes, record=record)


def save_plots(*classes, scale=1):
    plots = (box(scale * left, 0, scale * (left + 2), scale * 5) for left in (0, 5, 8))
    geojson(
        Path("plots.geojson"), *((plot, {"class": one}) for plot, one in zip(plots, classes, strict=False))
    )


def scores(cli, line):
    return json.loads(cli(f"score {line} --json").out)


@pytest.mark.parametrize(
    ("record", "flag", "matching"),
    [
        ({"hints": False}, "", "overlap"),
        ({"hints": False}, "--as-numbered", "number"),
        ({"hints": True}, "", "number"),
        ({"hints": False, "taught": True}, "", "number"),
        ({"hints": True}, "--best-match", "overlap"),
    ],
)
def test_swapped_classes_count_if_their_numbers_came_from_hints(cli, picture, record, flag, matching):
    save_labels(SWAPPED, **record)
    picture("truth.png", BANDS)
    found = scores(cli, f"labels.tif truth.png {flag}")
    assert (found["matching"], found["accuracy"]) == (matching, 1 if matching == "overlap" else 0.2)


def test_the_matching_and_the_matrix_are_printed(cli, picture):
    picture("labels.png", SWAPPED)
    picture("truth.png", BANDS)
    lines = [line.split() for line in cli("score labels.png truth.png").out.splitlines()]
    assert ["kappa", "1.000"] in lines and ["1", "2", "32", "100.0%", "100.0%", "100.0%"] in lines
    assert lines[-4:] == [
        ["2", "1", "3"],
        ["1", "32", "0", "0"],
        ["2", "0", "32", "0"],
        ["3", "0", "0", "16"],
    ]


def test_annotations_are_scored_by_name_where_they_lie(cli):
    save_labels(BANDS, ["water", "=forest", "rock"])
    save_plots("=forest", "=forest", "urban")
    found = scores(cli, "labels.tif plots.geojson --csv table.csv")
    assert found["matching"] == "name" and "boundary_f" not in found
    assert found["confusion"] == {
        "labels": ["=forest", "urban", "water", "rock"],
        "counts": [[10, 0, 10, 0], [0, 0, 0, 10]],
    }
    first, _, total = csv.DictReader(Path("table.csv").read_text().splitlines())
    assert (first["class"], first["recall"], first["labelled water"]) == ("'=forest", "0.5", "10")
    assert (total["pixels"], float(total["kappa"])) == ("30", pytest.approx(found["kappa"]))
    assert "already exists" in cli("score labels.tif plots.geojson --csv table.csv", 1).remarks[0]


def test_codes_are_compared_as_the_numbers_that_they_are(cli, picture):
    picture("labels.npy", np.array([0, 0, 311, 80])[BANDS])
    save_plots(0, 311, 80)
    assert scores(cli, "labels.npy plots.geojson --as-numbered")["accuracy"] == 1


def test_labels_of_a_coarser_level_meet_annotations_of_the_finest(cli):
    save_labels(BANDS, like=replace(texseg.as_image(BANDS), geometry=PyramidLevel((4, 4))), hints=True)
    save_plots(1, 2, 3, scale=4)
    found = scores(cli, "labels.tif plots.geojson")
    assert (found["accuracy"], [row["pixels"] for row in found["classes"]]) == (1, [10, 10, 10])


def test_a_binary_truth_is_not_numbered_as_hints_are(cli, picture):
    save_labels(BANDS.clip(2) - 1, hints=True)
    picture("truth.png", (BANDS == 3) * 255)
    ran = cli("score labels.tif truth.png --json")
    assert json.loads(ran.out)["accuracy"] == 1 and "numbered or named otherwise" in ran.remarks[-1]


@pytest.mark.parametrize("mask", ["", "--mask mask.png"])
def test_a_truth_with_a_negative_class_keeps_all_three(cli, picture, mask):
    picture("labels.png", BANDS)
    picture("truth.npy", BANDS.astype("i1") - 2)
    picture("mask.png", np.tri(8, 10, 3))
    assert [row["class"] for row in scores(cli, f"labels.png truth.npy {mask}")["classes"]] == [
        "-1",
        "0",
        "1",
    ]


@pytest.mark.parametrize("shape", [(41, 53), (9, 20, 23)])
def test_blocks_give_the_scores_of_the_whole(cli, picture, monkeypatch, shape):
    monkeypatch.setattr("texseg.metrics.blockwise._BLOCK_PIXELS", 150)
    fields = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(size=(3, *shape)), 2, axes=range(1, len(shape) + 1)
    )
    labels, truth = (np.digitize(field / field.std(), [-1, 0, 1]) for field in (fields[0], fields[:2].sum(0)))
    for name, values in {"labels": labels, "truth": truth, "mask": fields[2] > 0}.items():
        picture(f"{name}.npy", values)
    found = scores(cli, "labels.npy truth.npy --mask mask.npy")
    expected = texseg.metrics.score(labels, truth * (fields[2] > 0))
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert 0 < expected["boundary_f"] < 1


def test_scoring_the_hints_themselves_is_remarked_on(cli):
    save_labels(BANDS, hints=True)
    save_plots(1, 2, 3)
    assert "#holdout" in cli("score labels.tif plots.geojson").remarks[-1]


def test_pixels_that_the_run_left_out_are_not_scored(cli, picture):
    labels = BANDS * (np.arange(8) >= 2)[:, None].astype(np.uint8)
    save_labels(labels, seed=0)
    picture("truth.png", BANDS)
    ran = cli("score labels.tif truth.png --json")
    found = json.loads(ran.out)
    assert (found["accuracy"], found["boundary_f"], found["left_out"]) == (1, 1, 0.25)
    assert "0 in 25.0% of the truth's pixels" in ran.remarks[0]

    picture("everything.png", np.ones_like(BANDS))
    picture("foreign.png", labels)
    for line in ("labels.tif truth.png --mask everything.png", "foreign.png truth.png"):
        found = scores(cli, line)
        assert (found["accuracy"], found["left_out"]) == (0.75, 0)

    picture("elsewhere.png", BANDS * (labels == 0))
    assert "where labels.tif has a class" in cli("score labels.tif elsewhere.png", 1).remarks[-1]
