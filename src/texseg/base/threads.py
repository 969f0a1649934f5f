"""The one thread pool, and the worker count, progress and cancellation of a run."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from texseg.base.errors import Cancelled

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


class _Idle:
    """How many of a run's workers have nothing to do. It dips below 0 when a thread that waited goes on."""

    def __init__(self, workers: int) -> None:
        self._count, self._lock = min(workers, MAX_WORKERS) - 1, threading.Lock()

    def take(self, wanted: int) -> int:
        with self._lock:
            taken = max(0, min(wanted, self._count))
            self._count -= taken
        return taken

    def add(self, count: int) -> None:
        with self._lock:
            self._count += count


@dataclass(frozen=True)
class _Scope:
    run: _Run
    idle: _Idle
    failures: tuple[list[BaseException], ...] = ()  # one list for each enclosing parallel_map


class Gate:
    """Bounds how many threads hold a large buffer at once. One that waits lends its core to those inside."""

    def __init__(self, places: int) -> None:
        self._places = threading.Semaphore(max(1, places))

    def __enter__(self) -> None:
        if not self._places.acquire(blocking=False):
            idle = scope.idle if (scope := _scope.get()) else _Idle(1)
            idle.add(1)
            self._places.acquire()
            idle.add(-1)

    def __exit__(self, *failure: object) -> None:
        self._places.release()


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
        self.guest_idle = _Idle(1)
        self.guest_gates: dict[int, Gate] = {}

    @contextmanager
    def serial_blas(self) -> Iterator[None]:
        """BLAS threads would fight ours, and make sums depend on the core count."""
        with self.lock:
            if not self.runs:
                libraries = _libraries(len(sys.modules))
                self.blas_limit = libraries.limit(limits=1, user_api="blas")
                # threadpoolctl heeds no other thread until this one leaves a limit's ``with`` block,
                # and the run that ends last may be on another.
                with libraries.limit(limits=1, user_api="blas"):
                    pass
            self.runs += 1
        try:
            yield
        finally:
            with self.lock:
                self.runs -= 1
                if not self.runs:
                    with self.blas_limit:
                        pass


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
    outer = _scope.get() or _Scope(_Run(), _Idle(available_cores()))
    run = _Run(progress) if progress else outer.run
    token = _scope.set(_Scope(run, _Idle(workers) if workers else outer.idle, outer.failures))
    try:
        with _process.serial_blas():
            yield
    finally:
        _scope.reset(token)


@contextmanager
def as_guest(at_once: int) -> Iterator[None]:
    """Work on another scheduler's thread, ``at_once`` at a time in this process, and on no more cores."""
    token = _scope.set(_Scope(_Run(), _process.guest_idle))
    try:
        with _process.guest_gates.setdefault(at_once, Gate(at_once)), _process.serial_blas():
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

    The calling thread takes part. Idle workers join nested calls too, so the last tile is shared.
    """
    scope = _scope.get()
    if scope is None:
        with running():
            return parallel_map(function, items, at_once)
    work = list(items)
    outcomes: list[Any] = [None] * len(work)
    failures: list[BaseException] = []
    inner = _Scope(scope.run, scope.idle, (*scope.failures, failures))
    turns = iter(range(len(work)))
    helpers: list[Future[None]] = []

    # These must not refer to each other in a ring, or the outcomes would outlive the call.
    def take_turns(before_each: Callable[[int], None]) -> None:
        _scope.set(inner)
        try:
            for turn in turns:
                checkpoint()
                before_each(turn)
                outcomes[turn] = function(work[turn])
        except BaseException as failure:
            failures.append(failure)

    def assist() -> None:
        take_turns(lambda turn: None)
        scope.idle.add(1)

    def recruit(turn: int) -> None:
        for _ in range(scope.idle.take(min(len(work) - 1 - turn, at_once - 1 - len(helpers)))):
            helpers.append(_process.pool.submit(copy_context().run, assist))

    lent = 0
    try:
        copy_context().run(take_turns, recruit)
        busy = [helper for helper in helpers if not (helper.cancel() or helper.done())]
        scope.idle.add(lent := len(busy[:1]))  # while this thread waits, another may work in its place
        while busy and wait(busy, _HEARTBEAT_SECONDS).not_done:
            checkpoint()
    except BaseException as failure:  # Ctrl-C while waiting: nothing may still write once we return
        failures.append(failure)
        wait([helper for helper in helpers if not helper.cancel()])
    scope.idle.add(sum(helper.cancelled() for helper in helpers) - lent)
    if failures:
        raise failures[0]
    return outcomes


def both(first: Callable[[], Item], second: Callable[[], Outcome]) -> tuple[Item, Outcome]:
    """The outcomes of two jobs that may run side by side."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = parallel_map(lambda job: job(), jobs)
    return one, other
