"""The one thread pool, and the worker count, progress and cancellation of a run."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from texseg.errors import Cancelled

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[str, int, int], object]

MAX_WORKERS = 256
_HEARTBEAT_SECONDS = 0.2


@dataclass
class _Run:
    progress: Progress | None = None
    caller: int = field(default_factory=threading.get_ident)
    state: tuple[str, int, int] | None = None
    reported_at: float = 0.0

    def report(self) -> None:
        # Callbacks draw on terminals and windows, so only the thread that started the run calls them.
        if self.progress and self.state and threading.get_ident() == self.caller:
            self.reported_at = time.monotonic()
            self.progress(*self.state)


@dataclass(frozen=True)
class _Scope:
    run: _Run
    workers: int
    failures: tuple[list[BaseException], ...] = ()  # one list for each enclosing parallel_map


class _Process:
    """What all runs share. Threads and held locks do not survive a fork, so a child starts afresh."""

    def __init__(self) -> None:
        self.reset()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.pool = ThreadPoolExecutor(MAX_WORKERS, "texseg")  # starts threads only as they are needed
        self.lock = threading.Lock()
        self.runs = 0
        self.blas_limit: Any = None

    @contextmanager
    def serial_blas(self) -> Iterator[None]:
        """BLAS threads would fight ours, and make sums depend on the core count."""
        with self.lock:
            if not self.runs:
                self.blas_limit = _libraries(len(sys.modules)).limit(limits=1, user_api="blas")
            self.runs += 1
        try:
            yield
        finally:
            with self.lock:
                self.runs -= 1
                if not self.runs:
                    self.blas_limit.restore_original_limits()


_process = _Process()
_scope: ContextVar[_Scope | None] = ContextVar("texseg", default=None)


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only after new imports."""
    return ThreadpoolController()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def running(workers: int | None = None, progress: Progress | None = None) -> Iterator[None]:
    """Give the enclosed work its threads and its progress callback. What is left out is inherited."""
    outer = _scope.get() or _Scope(_Run(), available_cores())
    run = _Run(progress) if progress else outer.run
    token = _scope.set(_Scope(run, min(workers or outer.workers, MAX_WORKERS), outer.failures))
    try:
        with _process.serial_blas():
            yield
    finally:
        _scope.reset(token)


def report(stage: str, done: int, total: int) -> None:
    """Tell the run's progress callback where the work stands."""
    if scope := _scope.get():
        scope.run.state = (stage, done, total)
        scope.run.report()


def checkpoint() -> None:
    """Stop here if the run was cancelled. Long serial loops call this between steps."""
    if scope := _scope.get():
        if any(scope.failures):
            raise Cancelled
        if time.monotonic() - scope.run.reported_at > _HEARTBEAT_SECONDS:
            scope.run.report()  # gives the callback its chance to raise Cancelled


def parallel_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], at_once: int = MAX_WORKERS
) -> list[Outcome]:
    """Apply ``function`` to each item, ``at_once`` at most at a time, and return the outcomes in order.

    The calling thread takes part. Workers left over go to nested calls, which otherwise run inline.
    """
    scope = _scope.get()
    if scope is None:
        with running():
            return parallel_map(function, items, at_once)
    work = list(items)
    outcomes: list[Any] = [None] * len(work)
    lanes = max(1, min(scope.workers, len(work), at_once))
    failures: list[BaseException] = []
    inner = _Scope(scope.run, scope.workers // lanes, (*scope.failures, failures))
    turns = iter(range(len(work)))

    def take_turns() -> None:
        _scope.set(inner)
        try:
            for turn in turns:
                checkpoint()
                outcomes[turn] = function(work[turn])
        except BaseException as failure:
            failures.append(failure)

    helpers = [_process.pool.submit(copy_context().run, take_turns) for _ in range(lanes - 1)]
    try:
        copy_context().run(take_turns)
        busy = [helper for helper in helpers if not helper.cancel()]
        while busy and wait(busy, _HEARTBEAT_SECONDS).not_done:
            checkpoint()
    except BaseException as failure:  # Ctrl-C while waiting: nothing may still write once we return
        failures.append(failure)
        wait([helper for helper in helpers if not helper.cancel()])
    if failures:
        raise failures[0]
    return outcomes
