"""Maps a function over many items, in this process or on the workers of a Dask cluster."""

import logging
import os
import re
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

lazy from distributed import Client, Future, WorkerPlugin, get_worker

from facesketch.errors import ClusterError, SettingError
from facesketch.runtime.process import KEEP_FREED_MEMORY

_IN_FLIGHT_PER_THREAD = 4
_RECOUNT_SECONDS = 5  # how soon workers that join are put to use
_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 120
# Dask holds each worker's numerical libraries to one thread, but not OpenCV. Only the client shows bars.
_LOCAL_ENVIRONMENT = {"OPENCV_FOR_THREADS_NUM": "1", "TTY_COMPATIBLE": "0"}
# Ctrl-C reaches the terminal's every process. The client stops the workers, and then they go quietly.
_LOCAL_PRELOAD = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
# Dask has glibc return freed memory at once, and faulting it back in takes longer than drawing.
_AT_START = "distributed.nanny.pre-spawn-environ"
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
    with _connected(cluster, len(items) if isinstance(items, Sized) else None) as client:
        from distributed import KilledWorker

        with _installed(client, function, setup) as name:
            for item, future in _submitted(client, name, items):
                try:
                    result = future.result()
                except KilledWorker as error:
                    if lost is None:
                        raise ClusterError(f"every worker that took {item} died") from error
                    result = lost(item)
                except CancelledError as error:
                    raise ClusterError(_LOST) from error
                yield result


@contextmanager
def _connected(cluster: str, item_count: int | None) -> Iterator[Client]:
    local = re.fullmatch(r"local(?::([1-9][0-9]{0,2}))?", cluster)
    if not local and not re.fullmatch(r"((tcp|tls)://)?(?!local:)[^/\s]+:[0-9]{1,5}", cluster):
        raise SettingError(f"cluster must be local, local:N or tcp://HOST:PORT, not {cluster!r}")
    try:
        import dask
        from dask.system import CPU_COUNT
        from distributed import Client, LocalCluster
        from distributed.utils import silence_logging_cmgr
    except ImportError as error:
        raise ClusterError(
            'a cluster needs the cluster extra: pip install ".[cluster]" in the facesketch folder'
        ) from error
    with ExitStack() as stack:
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # its faults are raised, in one line
        scheduler: Any = cluster
        if local:
            # Dask sets the workers' thread counts in this process's environment, and leaves them there.
            stack.callback(_restore_environment, dict(os.environ))
            at_start = dask.config.get(_AT_START) | KEEP_FREED_MEMORY
            stack.enter_context(dask.config.set({_AT_START: at_start}))
            scheduler = LocalCluster(
                n_workers=min(int(local[1] or CPU_COUNT), item_count or 999),
                threads_per_worker=1,
                memory_limit=0,  # Dask would count the shared, memory-mapped banks against every worker
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
                env=_LOCAL_ENVIRONMENT,
                preload=[_LOCAL_PRELOAD],
            )
            stack.enter_context(scheduler)
        try:
            client = stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False))
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(f"cannot use the cluster at {cluster}: {error}") from error
        yield client


def _restore_environment(saved: dict[str, str]) -> None:
    for name in os.environ.keys() - saved.keys():
        del os.environ[name]
    os.environ.update(saved)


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


def _submitted[Item](client: Client, name: str, items: Iterable[Item]) -> Iterator[tuple[Item, Future]]:
    """Each item with its future, submitted a bounded way ahead of the one that is yielded."""
    pending: deque[tuple[Item, Future]] = deque()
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
        future = client.submit(_run, name, _Parcel(item), key=(name, index), priority=-index)
        pending.append((item, future))
        while len(pending) >= limit:
            yield pending.popleft()
    while pending:
        yield pending.popleft()
