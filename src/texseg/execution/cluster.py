"""Work on a dask.distributed cluster, which does all the scheduling and reruns what a lost worker held."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from texseg.base.errors import TexsegError
from texseg.base.threads import Item, Outcome, checkpoint

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2


def current_client() -> Any:
    """The client that Dask arrays compute on by default, if there is one."""
    if "distributed" in sys.modules:
        with suppress(ValueError):
            return sys.modules["distributed"].default_client()
    return None


def compute(tasks: list[Any], scheduler: Any, finish: Callable[[int, Any], None]) -> None:
    """Call ``finish`` with the index and the outcome of each delayed task as it ends."""
    with connected(scheduler) as client:
        pending = {future: index for index, future in enumerate(client.compute(tasks))}
        ended: SimpleQueue[Any] = SimpleQueue()
        try:
            for future in pending:
                future.add_done_callback(ended.put)
            while pending:
                checkpoint()
                with suppress(Empty):
                    future = ended.get(timeout=_POLL_SECONDS)
                    finish(pending.pop(future), future.result())
        finally:
            if pending and client.status == "running":
                client.cancel(list(pending))


def map_on_cluster(
    function: Callable[[Item], Outcome], items: Iterable[Item], scheduler: Any
) -> Iterator[Outcome]:
    """Yield ``function(item)`` for each item in order, each worked out by one of the cluster's workers."""
    with connected(scheduler) as client:
        futures = deque(client.map(function, list(items), pure=False))
        while futures:  # each is dropped once read, or Dask would work it out again if its worker died
            yield futures.popleft().result()


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address, a cluster or a client. The caller's own is left open."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise TexsegError('a scheduler needs Dask: pip install "dask[array,distributed]"') from error
    own = not isinstance(scheduler, Client)
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False) if own else scheduler
    except (OSError, ValueError, TypeError) as error:
        raise TexsegError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    try:
        yield client
    except KilledWorker as error:
        raise TexsegError(
            "workers keep dying on one task: give them more memory, or set a lower budget"
        ) from error
    except CancelledError as error:
        raise TexsegError("the Dask scheduler went away, or cancelled the work") from error
    finally:
        if own:
            client.close()
