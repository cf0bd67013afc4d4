"""Maps a function over many items, in this process or on the workers of a Dask cluster."""

import logging
import re
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

lazy from dask.system import CPU_COUNT
lazy from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker
lazy from distributed.utils import silence_logging_cmgr

from facesketch.errors import ClusterError, SettingError
from facesketch.runtime import extras
lazy from facesketch.batch.local_cluster import local_cluster

_IN_FLIGHT_PER_THREAD = 4
_RECOUNT_SECONDS = 5  # how soon workers that join are put to use
_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 120
_LOST = "the connection to the cluster's scheduler was lost"


def map_tasks[State, Item, Result](
    function: Callable[[State, Item], Result],
    items: Iterable[Item],
    *,
    setup: Callable[[], State],
    cluster: str | None,
    lost: Callable[[Item], Result] | None = None,
) -> Generator[Result]:
    """Yield `function(state, item)` for each item, in order. `state = setup()` is built once per worker.

    `cluster` is None for this process, "local" for a process per core, "local:N", or a scheduler's address.
    On a cluster everything must pickle, paths must be absolute, and a worker's threads share its state.
    A lost worker's items are redone. One that keeps killing workers yields `lost(item)`, or is an error.
    """
    if cluster is None:
        state = setup()
        for item in items:
            yield function(state, item)
        return
    count = len(items) if isinstance(items, Sized) else None
    with _connected(cluster, count) as client, _installed(client, function, setup) as name:
        pending: deque[tuple[Item, Future]] = deque()
        try:
            for item, future in _submitted(client, name, items, pending):
                if _was_killed(future):
                    # Dask blames all that a dead worker had queued. An item alone can only blame itself.
                    for _, other in pending:
                        other.exception()
                    future = _submit(client, name, item, 0)
                if not _was_killed(future):
                    yield future.result()
                elif lost:
                    yield lost(item)
                else:
                    raise ClusterError(f"every worker that took {item} died")
        except CancelledError as error:
            raise ClusterError(_LOST) from error


def _was_killed(future: Future) -> bool:
    return isinstance(future.exception(), KilledWorker)


@contextmanager
def _connected(cluster: str, item_count: int | None) -> Iterator[Client]:
    local = re.fullmatch(r"local(?::([1-9][0-9]{0,2}))?", cluster)
    if not local and not re.fullmatch(r"((tcp|tls)://)?(?!local:)[^/\s]+:[0-9]{1,5}", cluster):
        raise SettingError(f"cluster must be local, local:N or tcp://HOST:PORT, not {cluster!r}")
    if not extras.installed("cluster"):
        raise ClusterError(extras.advice("cluster", "a cluster"))
    with ExitStack() as stack:
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # its faults are raised, in one line
        address, keys = cluster, None
        if local:
            address, keys = stack.enter_context(
                local_cluster(min(int(local[1] or CPU_COUNT), item_count or 999))
            )
        try:
            client = Client(address, security=keys, timeout=_CONNECT_SECONDS, set_as_default=False)
            stack.enter_context(client).wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(f"cannot use the cluster at {cluster}: {error}") from error
        yield client


@contextmanager
def _installed(client: Client, function: Callable, setup: Callable) -> Iterator[str]:
    """Send the work once to every worker, present or future, and take it back afterwards."""

    class Work(WorkerPlugin):
        def setup(self, worker: object) -> None:
            self.lock = threading.Lock()
            self.states: list[object] = []

        def run(self, item: object) -> object:
            with self.lock:  # not in `setup`, which would stall the worker's event loop
                if not self.states:
                    self.states.append(setup())
            return function(self.states[0], item)

    name = f"facesketch-{secrets.token_hex(8)}"
    client.register_plugin(Work(), name)
    try:
        yield name
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.unregister_worker_plugin(name)


def _run(name: str, parcel: _Parcel) -> Any:
    return get_worker().plugins[name].run(parcel.item)  # type: ignore[attr-defined]


class _Parcel:
    """Keeps Dask from searching an item for tasks and futures."""

    def __init__(self, item: object) -> None:
        self.item = item


def _submit(client: Client, name: str, item: object, priority: int) -> Future:
    return client.submit(_run, name, _Parcel(item), key=(name, secrets.token_hex(8)), priority=priority)


def _submitted[Item](
    client: Client, name: str, items: Iterable[Item], pending: deque[tuple[Item, Future]]
) -> Iterator[tuple[Item, Future]]:
    """Each item with its future. `pending` holds the few that were submitted after the one yielded."""
    limit, recount = 0, 0.0
    for index, item in enumerate(items):
        if client.status != "running":
            raise ClusterError(_LOST)
        if time.monotonic() >= recount:
            try:
                limit = _IN_FLIGHT_PER_THREAD * max(1, sum(client.nthreads().values()))
            except OSError as error:
                raise ClusterError(_LOST) from error
            recount = time.monotonic() + _RECOUNT_SECONDS
        pending.append((item, _submit(client, name, item, -index)))
        while len(pending) >= limit:
            yield pending.popleft()
    while pending:
        yield pending.popleft()
