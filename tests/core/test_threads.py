"""The thread pool, and the processes that texseg finds itself in."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from core_helpers import output_of, python, stripes
from threadpoolctl import threadpool_info

import texseg
from texseg.base.threads import checkpoint, parallel_map, running

PATIENCE = 60  # seconds; only a failing test waits this long


def test_outcomes_keep_their_order_when_calls_nest():
    with running(4):
        rows = parallel_map(lambda i: parallel_map(lambda j: 10 * i + j, range(10)), range(10))
    assert np.ravel(rows).tolist() == list(range(100))


@pytest.mark.parametrize(("workers", "at_once", "most"), [(1, 8, 1), (3, 8, 3), (8, 2, 2)])
def test_just_as_many_run_at_once_as_are_allowed(workers, at_once, most):
    def meet(_):
        together.wait(PATIENCE)
        return threading.get_ident()

    together = threading.Barrier(most)
    with running(workers):
        for _ in range(20):  # no worker is lost or gained from one call to the next
            assert len(set(parallel_map(meet, range(4 * most), at_once))) == most


def test_a_worker_with_nothing_left_helps_with_the_last_item():
    def item(last):
        started.wait(PATIENCE)
        pause = threading.Event().wait
        rounds = (
            parallel_map(lambda _: (pause(0.002), threading.get_ident())[1], range(4)) for _ in range(999)
        )
        return last and any(len(set(threads)) == 2 for threads in rounds)

    started = threading.Barrier(2)
    with running(2):
        assert parallel_map(item, [False, True])[1] and parallel_map(item, [True, False])[0]


def test_an_interruption_stops_the_other_threads_at_their_next_checkpoint():
    def item(index):
        started.wait(PATIENCE)
        if index == 0:
            raise KeyboardInterrupt
        for _ in range(100 * PATIENCE):
            checkpoint()
            threading.Event().wait(0.01)
        finished.append(index)

    started, finished = threading.Barrier(3), []
    with running(3), pytest.raises(KeyboardInterrupt):
        parallel_map(item, range(9))
    assert not finished


def test_calls_from_several_threads():
    def run(seed):
        result = texseg.segment(stripes((64, 96), 3, seed)[0], 3, workers=2)
        return result.labels, result.confidence

    expected, blas = [run(seed) for seed in range(4)], threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(run, range(4))), expected)
    assert threadpool_info() == blas


def test_blas_is_serial_in_a_run_on_any_thread():
    def limits():
        with running():
            return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with ThreadPoolExecutor(1) as pool:
        assert limits() == pool.submit(limits).result() == limits() <= {1}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_call_after_fork_while_another_thread_is_at_work():
    code = """if True:
        import multiprocessing, threading, texseg
        from core_helpers import stripes, tiled
        def run():
            result = texseg.segment(stripes((64, 96))[0], 2, workers=3)
            return result.labels.tobytes() + result.confidence.tobytes()
        def stay_busy():
            while not done.is_set():
                run()
        with tiled(2):
            expected, done = run(), threading.Event()
            threading.Thread(target=stay_busy).start()
            try:
                for _ in range(3):
                    with multiprocessing.get_context("fork").Pool(1) as pool:
                        print(pool.apply_async(run).get(60) == expected)
            finally:
                done.set()
    """
    assert output_of(python(code)).split() == ["True"] * 3


def test_it_runs_where_no_kernel_can_be_cached(tmp_path):
    install, blocked = tmp_path / "texseg", tmp_path / "blocked"
    shutil.copytree(Path(texseg.__file__).parent, install, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops root too, as permissions would not.
    for path in (install / "kernels" / "__pycache__", blocked):
        path.touch()
    code = """if True:
        import numpy, texseg
        labels = texseg.segment(numpy.eye(9), 2, features="intensity", method="kmeans").labels
        print(texseg.__path__[0], labels.sum())
    """
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert output_of(python(code, PYTHONPATH=str(tmp_path), **home)) == f"{install} 90"
    assert not list(tmp_path.rglob("*.nbi"))
