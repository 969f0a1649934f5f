import dataclasses
from collections import Counter
from pathlib import Path

import click
import numpy as np
import pytest
from cli_helpers import QUICK, load

import texseg
from texseg import cli as command_line
from texseg.cli.settings import FEATURES, METHODS

APPLIES = {"segment": (FEATURES, METHODS), "fit": (FEATURES, METHODS), "demo": (FEATURES, METHODS)}
APPLIES |= {"features": (FEATURES,)}
OWNERS = [(family, name) for family in (FEATURES, METHODS) for name in family.by_name]


def flags(name):
    command = command_line.texseg.get_command(click.Context(command_line.texseg), name)
    return [flag for parameter in command.params for flag in parameter.opts]


@pytest.mark.parametrize("name", command_line.COMMANDS)
def test_each_setting_has_an_option_of_its_own(cli, name):
    assert max(Counter(flags(name)).values()) == 1
    shown = cli(f"{name} --help").out
    for family in APPLIES.get(name, ()):
        for settings in family.by_name.values():
            for field in dataclasses.fields(settings):
                assert f"--{field.name.replace('_', '-')} " in shown


@pytest.mark.parametrize(("family", "name"), OWNERS, ids=[name for _, name in OWNERS])
def test_defaults_typed_out_give_the_default_settings(family, name):
    default = family.by_name[name]()
    texts = {
        setting: value if isinstance(value, bool) else ",".join(map(str, np.atleast_1d(value)))
        for setting, value in dataclasses.asdict(default).items()
        if value is not None
    }
    assert family.build({family.argument: name, **texts}) == default


def test_settings_reach_the_run(cli, picture):
    picture("in.png")
    cli(
        "segment in.png -o labels.png -k 2 --features fractal --wavelengths 3,5.5 --invariant --mask-size 11 "
        "--method iterative-kmeans --no-decorrelate --largest-window 9 --smallest-window 3 --start random"
    )
    record = texseg.io.read_record("labels.png")
    features = {"name": "fractal", "wavelengths": [3, 5.5], "invariant": True, "mask_size": 11}
    method = {"decorrelate": False, "largest_window": 9, "smallest_window": 3, "start": "random"}
    assert record["features"] == record["features"] | features
    assert record["method"] == record["method"] | method


@pytest.mark.parametrize("text", ["0.25\n0.75\n", "0.25;\n0.75;", '\ufeff"0.25"\r\n\r\n 0.75'])
def test_starting_centres_come_from_a_table(cli, picture, text):
    picture("in.png")
    Path("centres.csv").write_bytes(text.encode())
    cli(f"segment in.png -o labels.png {QUICK} --centres centres.csv")
    assert texseg.io.read_record("labels.png")["method"]["centres"] == [[0.25], [0.75]]


@pytest.mark.parametrize("text", ["#N/A\n0.25\n0.75", "nan\n0.75", "0,25;\n0,75;", ""])
def test_a_table_with_anything_but_numbers_is_refused(cli, picture, text):
    picture("in.png")
    Path("centres.csv").write_text(text)
    (line,) = cli(f"segment in.png -o labels.png {QUICK} --centres centres.csv", 2).remarks
    assert "centres.csv" in line and "every cell" in line


def test_a_starting_contour_sets_the_inside(cli, picture):
    truth = picture("in.png")
    picture("start.png", truth == 1)
    options = "-k 2 --features intensity --method chan-vese --contour start.png"
    cli(f"segment in.png -o a.png {options}")
    cli(f"fit in.png -o m.texseg {options}")
    cli("apply m.texseg in.png -o b.png")
    assert np.array_equal(load("a.png"), 3 - truth) and np.array_equal(load("b.png"), 3 - truth)
