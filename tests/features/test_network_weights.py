"""Finding, keeping and running the network's weights. No test here reaches the hub."""

import hashlib
import json
import logging
import pickle
import shutil
import zipfile
from unittest import mock

import numpy as np
import PIL.Image
import pytest
import tiny_network
from core_helpers import output_of, python, stripes
from safetensors.numpy import save_file

import texseg
from texseg import TexsegError, cli
from texseg.features import Deep
from texseg.features.network import extractor, runtime, weights

IMAGE = stripes((48, 96))[0]


def forget():
    """As in a new process."""
    runtime._networks.clear()
    extractor.recent_tokens.clear()
    weights._files_seen.clear()


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """A machine with empty caches, whose downloads fail."""
    monkeypatch.delenv("TEXSEG_WEIGHTS")
    monkeypatch.setenv("TEXSEG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", mock.Mock())
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download := mock.Mock(side_effect=OSError))
    forget()
    yield download
    forget()


@pytest.fixture
def folder(tmp_path):
    return tiny_network.write(tmp_path / "my private folder")


@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 1e-5), (True, 0.05)])
def test_the_graph_matches_a_slow_reference(tmp_path, quantised, tolerance):
    choices = {"width": 128, "attention": 1}
    network = runtime.Network(weights.hash_in(tiny_network.write(tmp_path, **choices)), quantised)
    picture = np.random.default_rng(0).integers(256, size=(70, 70, 3), dtype=np.uint8)
    expected = tiny_network.reference_tokens(tiny_network.tensors(**choices), picture)
    assert np.linalg.norm(network(picture) - expected) < tolerance * np.linalg.norm(expected)


def test_the_first_use_says_what_it_downloads_and_later_ones_need_only_the_graph(hub, folder, caplog):
    hub.side_effect = [str(folder / "model.safetensors")]
    with mock.patch.object(weights, "PINNED", Deep(folder).weights), caplog.at_level(logging.INFO, "texseg"):
        forget()
        first = texseg.segment(IMAGE, 2, features="deep")
        shutil.rmtree(folder)
        forget()
        assert texseg.fit(IMAGE, 2, features="deep").digest == first.model.digest
    assert hub.call_args_list == [
        mock.call("facebook/dinov2-small", "model.safetensors", revision=weights.REVISION, token=False)
    ]
    assert caplog.text.count("facebook/dinov2-small (88 MB)") == 1


def test_a_download_with_another_hash_is_refused(hub, folder):
    hub.side_effect = [str(folder / "model.safetensors")]
    with pytest.raises(TexsegError, match="is damaged; delete it"):
        texseg.segment(IMAGE, 2, features="deep")


def test_offline_with_no_copy_one_line_says_how_to_supply_one(tmp_path, capfd):
    code = """
import sys, numpy, texseg
image = numpy.eye(32)
texseg.segment(image, 2, features="intensity", method="kmeans")
print(sorted({"huggingface_hub", "onnx", "onnxruntime"} & set(sys.modules)))
try:
    texseg.segment(image, 2, features="deep")
except texseg.TexsegError as error:
    print(error)
"""
    empty = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "PYTHONPATH": texseg.__path__[0] + "/.."}
    imported, message = output_of(python(code, **empty)).splitlines()
    assert imported == "[]" and "Downloading" not in capfd.readouterr().err
    assert "model.safetensors into a folder, and set TEXSEG_WEIGHTS" in message


def test_without_the_extra_the_message_names_it(folder):
    with (
        mock.patch.dict("sys.modules", onnxruntime=None),
        pytest.raises(TexsegError, match=r"texseg\[deep\]"),
    ):
        texseg.segment(IMAGE, 2, features=Deep(folder))


def test_telemetry_is_turned_off(folder, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    runtime.Network(Deep(folder).weights, True)
    assert runtime.os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_what_people_share_holds_the_hash_and_not_the_folder(folder, tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    PIL.Image.fromarray(IMAGE).save("in.png")
    outputs = ["-o", "out.tif", "--save-model", "m.texseg", "--report", "r.html"]
    assert (
        cli.main(["segment", "in.png", "-k", "2", *outputs, "--features", "deep", "--weights", str(folder)])
        == 0
    )
    expected = "sha256:" + hashlib.sha256((folder / "model.safetensors").read_bytes()).hexdigest()
    model = texseg.load_model("m.texseg")
    assert model.record["features"] == {"name": "deep", "weights": expected}
    assert model.extractor.parts[1].encoder.weights == expected
    with zipfile.ZipFile("m.texseg") as archive:
        stored = archive.read("model.json")
    for contents in (stored, json.dumps(model.record).encode(), *(f.read_bytes() for f in work.iterdir())):
        assert tmp_path.name.encode() not in contents


def test_a_model_finds_its_own_weights_and_takes_no_others(folder, tmp_path, monkeypatch):
    result = texseg.segment(IMAGE, 2, features=Deep(folder))
    monkeypatch.setenv("TEXSEG_CACHE", str(tmp_path / "another machine"))
    monkeypatch.setenv("TEXSEG_WEIGHTS", str(tiny_network.write(tmp_path / "others", seed=1)))
    forget()
    with pytest.raises(TexsegError, match="not on this machine: set TEXSEG_WEIGHTS"):
        result.model.apply(IMAGE)
    monkeypatch.setenv("TEXSEG_WEIGHTS", str(folder))
    np.testing.assert_array_equal(result.model.apply(IMAGE).labels, result.labels)


def test_settings_take_their_folder_to_a_worker(folder):
    packed = pickle.dumps(Deep(folder))
    forget()
    assert texseg.fit(IMAGE, 2, features=pickle.loads(packed)).n_classes == 2


def test_a_damaged_or_unwritable_cache_changes_nothing(folder, tmp_path, monkeypatch):
    digest = texseg.fit(IMAGE, 2, features=Deep(folder)).digest
    files = {file: file.read_bytes() for file in (tmp_path / "cache").glob("*/*")}
    assert len(files) == 2
    for file, contents in files.items():
        file.write_bytes(contents[: len(contents) // 2])
    forget()
    assert texseg.fit(IMAGE, 2, features=Deep(folder)).digest == digest
    assert {file: file.read_bytes() for file in files} == files
    monkeypatch.setenv("TEXSEG_CACHE", str(folder / "model.safetensors" / "no folder can be here"))
    forget()
    assert texseg.fit(IMAGE, 2, features=Deep(folder)).digest == digest


def test_bad_weights_get_a_clear_error(folder, tmp_path):
    with pytest.raises(TexsegError, match=r"expected a folder with the model\.safetensors"):
        Deep(tmp_path / "nowhere")
    with pytest.raises(TexsegError, match="must be the path of a folder"):
        Deep(3)
    with pytest.raises(TexsegError, match="is not the hash"):
        runtime.Network("../elsewhere", True)
    file = folder / "model.safetensors"
    file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(TexsegError, match="damaged, cut off"):
        texseg.segment(IMAGE, 2, features=Deep(folder))
    save_file({"layer": np.zeros(3)}, file)
    with pytest.raises(TexsegError, match="not the weights of DINOv2"):
        texseg.segment(IMAGE, 2, features=Deep(folder))


@pytest.mark.parametrize(
    ("offered", "works", "expected"),
    [
        (["TensorrtExecutionProvider", "CUDAExecutionProvider"], True, ("CUDAExecutionProvider", False)),
        (["DmlExecutionProvider"], True, ("DmlExecutionProvider", False)),
        (["CUDAExecutionProvider"], False, ("CPUExecutionProvider", True)),
        (["AzureExecutionProvider"], True, ("CPUExecutionProvider", True)),
    ],
)
def test_a_gpu_that_works_gets_the_float_graph(folder, offered, works, expected):
    library = runtime._onnx_runtime()
    real, graphs = library.InferenceSession, []

    def session(graph, options, providers):
        graphs.append(graph)
        opened = mock.Mock(wraps=real(graph, options, providers=["CPUExecutionProvider"]))
        opened.get_providers.return_value = providers if works else providers[-1:]
        return opened

    available = mock.Mock(return_value=[*offered, "CPUExecutionProvider"])
    with mock.patch.multiple(library, InferenceSession=session, get_available_providers=available):
        network = runtime.Network(Deep(folder).weights, quantised=True)
    assert (network.provider, b"DynamicQuantizeMatMul" in graphs[-1]) == expected
    assert network(np.zeros((28, 42, 3), np.uint8)).shape == (2, 3, 64)
