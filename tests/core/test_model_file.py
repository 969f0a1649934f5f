import json
import pickle
import zipfile
from dataclasses import make_dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from core_helpers import CHEAP, agreement, stripes

import texseg
from texseg import TexsegError, features, methods
from texseg.model.storage.tree import decode, digest, encode
from texseg.model.storage.upgrades import FORMAT_VERSION

SAVED = sorted(Path(__file__).with_name("saved_models").glob("*.texseg"))
SAME_LABELS = 0.999  # users are promised 0.98; the upgrades have so far lost nothing


@pytest.fixture
def path(tmp_path):
    texseg.fit(stripes((32, 32))[0], 2, **CHEAP).save(tmp_path / "my study.texseg")
    return tmp_path / "my study.texseg"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members["model.json"])
    change(header, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"model.json": json.dumps(header)}).items():
            archive.writestr(name, data)


@pytest.mark.parametrize("saved", SAVED, ids=lambda path: path.stem)
def test_models_saved_earlier_give_the_labels_they_gave(saved):
    with np.load(saved.with_suffix(".npz")) as expected:
        model = texseg.load_model(saved)
        labels = model.apply(expected["image"], channel_axis=-1, mask=expected.get("mask")).labels
        assert agreement(labels, expected["labels"]) >= SAME_LABELS


def with_change(value, path, factor):
    name, *rest = path
    part = value[int(name)] if name.isdecimal() else getattr(value, name)
    part = with_change(part, rest, factor) if rest else (0.0, 1.0, 0.0) if factor is None else part * factor
    return (
        (*value[: int(name)], part, *value[int(name) + 1 :])
        if name.isdecimal()
        else replace(value, **{name: part})
    )


@pytest.mark.parametrize(
    ("number", "factor"),
    [
        ("extractor.smoothing", None),
        ("extractor.measures.tone_floor", 0.5),
        ("extractor.measures.pattern_floor", 4),
        ("extractor.measures.envelope", 0.7),
        ("extractor.measures.contrast_radius", 2),
        ("labeller.ridge", 10),
        ("labeller.unexplained", 10),
        ("labeller.vocabulary.midway_weight", 4),
        ("labeller.refiner.regulariser.price", 4),
        ("labeller.refiner.boundaries.passes.0.price", 0.25),
    ],
)
def test_the_hard_models_show_a_change_in_any_number_that_decides_labels(number, factor):
    def kept(name):
        path = SAVED[0].with_name(f"{name}.texseg")
        model = with_change(texseg.load_model(path), number.split("."), factor)
        with np.load(path.with_suffix(".npz")) as expected:
            return agreement(model.apply(expected["image"], channel_axis=-1).labels, expected["labels"])

    assert min(map(kept, ("stained-section", "similar-textures", "noisy-volume"))) < SAME_LABELS


def test_a_users_class_is_not_taken_for_a_stored_one_of_the_same_name(path):
    with pytest.raises(TexsegError, match="not texseg's own"):
        replace(texseg.load_model(path), labeller=make_dataclass("Intensity", [])()).save(
            path, overwrite=True
        )


def test_every_feature_and_method_has_a_saved_model():
    records = [texseg.load_model(saved).record for saved in SAVED]
    for kind, names in [("features", features.BY_NAME), ("method", methods.BY_NAME)]:
        assert {record[kind]["name"] for record in records} == set(names), "run save_models.py"


def test_the_file_is_json_and_plain_arrays(path):
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("model.json"))["format_version"] == FORMAT_VERSION
        for name in set(archive.namelist()) - {"model.json"}:
            assert np.load(archive.open(name), allow_pickle=False).dtype.kind in "biuf"


def test_saving_again_gives_the_same_bytes_and_only_when_asked(path):
    model, before = texseg.load_model(path), path.read_bytes()
    with pytest.raises(TexsegError, match="already exists"):
        model.save(path)
    model.save(path, overwrite=True)
    assert path.read_bytes() == before


def test_no_damaged_byte_gives_another_model(path):
    whole, original = path.read_bytes(), texseg.load_model(path).digest
    refused = 0
    for at in range(0, len(whole), 7):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        try:
            assert texseg.load_model(path).digest == original  # the byte was a date or the like
        except TexsegError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error)
            refused += 1
    assert refused > len(whole) / 7 / 2


@pytest.mark.parametrize("content", [b"", b"some text", pickle.dumps([1, 2]), "half", "arrays"])
def test_other_files_are_refused_by_name(path, content):
    if content == "arrays":
        with path.open("wb") as file:
            np.savez(file, np.eye(2))
    else:
        path.write_bytes(path.read_bytes()[:900] if content == "half" else content)
    with pytest.raises(TexsegError, match=r"my study\.texseg: not a texseg model"):
        texseg.load_model(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TexsegError, match=r"absent\.texseg: No such file"):
        texseg.load_model(tmp_path / "absent.texseg")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(format_version=99, written_by="9.0"), "newer.* 9.0.*upgrade"),
        (lambda header, _: header["model"]["pairs"].pop(), "damaged.*checksum"),
        (lambda _, members: members.pop("0.npy"), "damaged"),
    ],
)
def test_edited_files_are_refused(path, change, message):
    rewrite(path, change)
    with pytest.raises(TexsegError, match=message):
        texseg.load_model(path)


@pytest.mark.parametrize(
    "tree", [{"type": "Watershed", "fields": {}}, {"type": "Intensity", "fields": {"gamma": 2}}], ids=str
)
def test_a_part_from_a_later_release_asks_for_an_upgrade(path, tree):
    rewrite(path, lambda header, _: header.update(model=tree, arrays=0, sha256=digest(tree, [])))
    with pytest.raises(TexsegError, match=f"{tree['type']}.*newer release"):
        texseg.load_model(path)


def test_a_model_that_could_not_be_opened_is_not_saved(path):
    model = texseg.load_model(path)
    with pytest.raises(TexsegError, match="cannot hold a function"):
        replace(model, extractor=lambda: None).save(path.with_name("other.texseg"))
    assert list(path.parent.iterdir()) == [path]


def test_values_keep_their_types():
    value = (1, [2.5, None], {3: "x", "y": (float("inf"), True)}, np.float32(2), np.arange(3, dtype=np.int16))
    arrays = []
    tree = json.loads(json.dumps(encode(value, arrays), allow_nan=False))
    assert repr(decode(tree, arrays)) == repr(value)
