"""Memory budgets, outputs, and runs that are interrupted."""

import errno
import pickle
import signal
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from core_helpers import CHEAP, agreement, every_part, interior, python, stripes, tiled

import texseg
from texseg import Cancelled, TexsegError
from texseg.base import memory
from texseg.execution import spill
from texseg.execution.tiling import Needs, Tiling, plan
from texseg.methods.published.labeller import CentreLabeller

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture
def scan(tmp_path):
    np.save(tmp_path / "scan.npy", stripes((300, 300), 3)[0])
    return tmp_path / "scan.npy"


@pytest.fixture
def labelled(monkeypatch):
    """The windows that K-means has labelled."""
    windows, label = [], CentreLabeller.label
    monkeypatch.setattr(CentreLabeller, "label", lambda *a, **k: (windows.append(a[1]), label(*a, **k))[1])
    return windows


def cancel_after(tiles):
    def progress(stage, done, total):
        if stage == "labelling" and done >= tiles:
            raise Cancelled

    return progress


@pytest.mark.parametrize(
    ("text", "size"), [("2GB", 2e9), ("1.5 g", 1.5e9), ("512MiB", 2**29), ("3000000", 3e6), (4e8, 4e8)]
)
def test_sizes(text, size):
    assert memory.parse_memory(text) == size


@pytest.mark.parametrize("shape", [(16384, 16384), (40, 1_000_000), (1_000_003, 20_011), (512, 512, 512)])
@pytest.mark.parametrize("budget", [10**9, 10**11])
def test_tiles_fit_the_budget_and_keep_their_alignment(shape, budget):
    each = (1,) * len(shape)
    tiling = plan(
        shape, Needs(np.multiply(16, each), np.multiply(20, each), np.multiply(8, each), 90, 300), budget
    )
    assert tiling.at_once(budget) * tiling.peak_bytes < budget
    assert all(side % 8 == 0 or side == length for side, length in zip(tiling.sides, shape, strict=True))


def test_too_small_a_budget_says_what_would_do():
    needs = Needs((40,) * 3, (40,) * 3, (1,) * 3, 100, 100)
    with pytest.raises(TexsegError, match=r"too little.* \d+MB") as caught:
        plan((500,) * 3, needs, 10**8)
    assert plan((500,) * 3, needs, memory.parse_memory(str(caught.value).split()[-1])).tiles


@every_part
@pytest.mark.parametrize("shape", [(900, 1100), (40, 100, 160)], ids=["2-D", "3-D"])
def test_the_budget_holds_from_file_to_file(pair, shape, tmp_path):
    image, truth = stripes(shape, 3)
    source, out = tmp_path / "in.npy", tmp_path / "out.npy"
    np.save(source, image)
    with tiled() as plans:  # to learn what a tile needs, and so that loading the kernels is not counted
        texseg.segment(stripes((8,) * (len(shape) - 1) + (24,), 3)[0], 3, workers=1, **pair)
    budget = 10**7
    while memory.working_memory(budget) < 0.75 * Tiling(shape, shape, plans[0].needs).peak_bytes:
        budget += 10**7
    tracemalloc.start()
    try:
        model = texseg.fit(source, 3, memory=budget, workers=16, **pair)
        with pytest.raises(Cancelled):  # the other tiles would take as much again, and a long time
            model.apply(source, memory=budget, out=out, workers=16, progress=cancel_after(2))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < memory.working_memory(budget) + budget / 8 + 3e7  # the rest is for the interpreter
    assert np.mean((model.apply(image[:20]).labels == truth[:20])[interior(truth[:20])]) > 0.9


@pytest.mark.parametrize("suffix", [".tif", ".npy", ".zarr"])
def test_results_too_large_for_memory_pass_through_the_disk(tmp_path, monkeypatch, suffix):
    image, _ = stripes((700, 600), 3)
    tifffile.imwrite(tmp_path / "in.tif", image, tile=(128, 128), compression="zlib")
    monkeypatch.setattr(spill, "_SMALL_RESULT_BYTES", 0)
    out = tmp_path / "new folder" / f"out{suffix}"
    result = texseg.segment(tmp_path / "in.tif", 3, memory="3MB", out=out, **CHEAP)
    expected = result.model.apply(image)
    assert list(out.parent.iterdir()) == [out] and not isinstance(result.confidence, np.ndarray)
    np.testing.assert_array_equal(texseg.io.read_labels(out), expected.labels)
    np.testing.assert_allclose(result.confidence[100:300, ::7], expected.confidence[100:300, ::7], rtol=1e-5)
    np.testing.assert_array_equal(result.labels == 2, expected.labels == 2)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result.labels)), expected.labels)
    assert result.statistics() == expected.statistics()


@pytest.mark.parametrize("kind", ["array", "memmap", "zarr"])
def test_out_takes_the_labels(scan, tmp_path, kind):
    out = {
        "array": lambda: np.full((300, 300), 9, np.int32),
        "memmap": lambda: np.memmap(tmp_path / "out", np.uint8, "w+", shape=(300, 300)),
        "zarr": lambda: zarr.create_array(tmp_path / "out", shape=(300, 300), chunks=(128, 77), dtype="u1"),
    }[kind]()
    mask = np.tri(300, dtype=bool)
    with tiled():
        assert texseg.segment(scan, 3, mask=mask, out=out, workers=4, **CHEAP).labels is out
    np.testing.assert_array_equal(out[:], texseg.segment(scan, 3, mask=mask, **CHEAP).labels)


def test_an_unfit_out_is_refused_before_any_work(scan):
    image, mask = np.load(scan), np.ones((300, 300), np.uint8)
    scan.with_name("old.npy").touch()
    for source, out, message in [
        (image, np.zeros((300, 301), np.uint8), "300×300, not 300×301"),
        (image, np.zeros((300, 300), bool), "holds labels"),
        (image, np.broadcast_to(np.uint8(0), (300, 300)), "writable"),
        (image, image[::-1], "never replaced"),
        (image, mask, "never replaced"),
        (scan, scan, "never replaced"),
        (scan, np.load(scan, "r+"), "never replaced"),
        (np.load(scan, "r"), scan, "never replaced"),
        (scan, scan.with_name("old.npy"), "already exists"),
        (scan, scan.with_name("out.docx"), "must end with"),
    ]:
        with pytest.raises(TexsegError, match=message):
            texseg.segment(source, mask=mask, out=out, progress=lambda *_: pytest.fail("work began"))


def test_progress_counts_up_to_each_stage_s_total(scan):
    calls = []
    with tiled():
        result = texseg.segment(scan, 3, workers=3, progress=lambda *call: calls.append(call), **CHEAP)
        result.find_confidence(lambda *call: calls.append(call))
    for stage, total in [("fitting", 2), ("labelling", 9), ("confidence", 9)]:
        counts = [call[1] for call in calls if call[::2] == (stage, total)]
        assert counts == sorted(counts) and (counts[0], counts[-1]) == (0, total)


@posix_only
def test_a_killed_run_keeps_its_finished_tiles(scan, labelled):
    out = scan.with_name("labels.tif")
    code = """if True:
        import os, signal, sys, texseg
        from core_helpers import CHEAP, tiled
        def progress(stage, done, total):
            if (stage, done) == ("labelling", 5):
                os.kill(os.getpid(), signal.SIGKILL)
        with tiled():
            texseg.segment(sys.argv[1], 3, out=sys.argv[2], workers=1, progress=progress, **CHEAP)
    """
    with python(code, scan, out) as process:
        assert process.wait(300) == -signal.SIGKILL
    assert not out.exists()
    cut_off = next(out.with_name(".labels.tif.tiles").iterdir())
    cut_off.write_bytes(cut_off.read_bytes()[:-1])
    with tiled():
        texseg.segment(scan, 3, out=out, **CHEAP)
    assert len(labelled) == 9 - 5 + 1
    assert set(out.parent.iterdir()) == {scan, out}
    np.testing.assert_array_equal(tifffile.imread(out), texseg.segment(scan, 3, **CHEAP).labels)


@pytest.mark.parametrize("change", ["image", "mask", "model"])
def test_tiles_of_another_run_are_not_taken(scan, change):
    out, model = scan.with_name("labels.npy"), texseg.fit(scan, 3, **CHEAP)
    with tiled():
        with pytest.raises(Cancelled):
            model.apply(scan, mask=np.tri(300), out=out, workers=1, progress=cancel_after(8))
        if change == "image":
            np.save(scan, np.load(scan)[:, ::-1])
        mask = np.tri(300, k=30 * (change == "mask"))
        model = texseg.fit(scan, 2, **CHEAP) if change == "model" else model
        model.apply(scan, mask=mask, out=out)
    np.testing.assert_array_equal(np.load(out), model.apply(scan, mask=mask).labels)


@posix_only
def test_ctrl_c_starts_no_more_tiles_and_leaves_no_output(scan, labelled):
    def progress(stage, done, total):
        if stage == "labelling" and done:
            at_interrupt.append(len(labelled))
            signal.raise_signal(signal.SIGINT)

    at_interrupt, handler = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with tiled(20), pytest.raises(KeyboardInterrupt):
            texseg.segment(scan, 3, out=scan.with_name("labels.npy"), workers=2, progress=progress, **CHEAP)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(labelled) < at_interrupt[0] + 50 and not scan.with_name("labels.npy").exists()


@posix_only
@pytest.mark.parametrize("spilled", [False, True], ids=["the output", "the tiles"])
def test_a_disk_with_no_room_leaves_the_earlier_output_whole(scan, monkeypatch, spilled):
    import resource

    out = scan.with_name("labels.npy")
    model = texseg.segment(scan, 2, out=out, **CHEAP).model
    before, limits = out.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr(spill, "_SMALL_RESULT_BYTES", 0 if spilled else 10**6)
    # Python ignores the signal for this limit, so writes past it fail as they do on a full disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(TexsegError, match=r"cannot write.*File too large"):
            model.apply(scan, out=out, overwrite=True, memory="700kB")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert out.read_bytes() == before and not list(out.parent.glob("*.partial"))


def test_a_disk_that_fills_between_tiles(scan, monkeypatch):
    def write_half(path, data):
        write(path, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    out, write = scan.with_name("labels.npy"), Path.write_bytes
    with tiled():
        with monkeypatch.context() as patch, pytest.raises(TexsegError, match=r"cannot write.*No space left"):
            patch.setattr(Path, "write_bytes", write_half)
            texseg.segment(scan, 3, out=out, **CHEAP)
        assert not out.exists()
        texseg.segment(scan, 3, out=out, **CHEAP)
    assert agreement(np.load(out), texseg.segment(scan, 3, **CHEAP).labels) == 1
