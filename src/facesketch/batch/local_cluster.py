"""A Dask cluster on this machine that only its starter can use.

It is hosted by a process of its own, because Dask changes the environment of the process that hosts it,
and runs that process's script again in each worker.
"""

import logging
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager

lazy import dask
lazy from distributed import LocalCluster, Security

from facesketch.errors import ClusterError
from facesketch.runtime.process import KEEP_FREED_MEMORY, child

# Dask holds each worker's numerical libraries to one thread, but not OpenCV. Only the client shows bars.
# Dask also has glibc return freed memory at once, and faulting it back in takes longer than drawing.
_ENVIRONMENT = {"OPENCV_FOR_THREADS_NUM": "1", "TTY_COMPATIBLE": "0"} | KEEP_FREED_MEMORY
_CONFIG = {
    # Status pages would show file names to any user of the machine.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.allowed-failures": 1,
}


@contextmanager
def local_cluster(workers: int) -> Iterator[tuple[str, Security]]:
    """The scheduler's address, and the temporary TLS keys without which it answers no one."""
    with child(_host, _ENVIRONMENT) as (requests, answers):
        try:
            pickle.dump(workers, requests)
            requests.flush()
            answer = pickle.load(answers)
        except OSError, EOFError:
            answer = "its process died"
        if isinstance(answer, str):
            raise ClusterError(f"cannot start a local cluster: {answer}")
        yield answer


def _host() -> None:
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # nobody reads the pipe that the workers would print to
        try:
            cluster = _started(pickle.load(sys.stdin.buffer))
        except Exception as error:
            return pickle.dump(str(error), answers)
        pickle.dump((cluster.scheduler_address, cluster.security), answers)
    with cluster:
        sys.stdin.buffer.read()  # until the parent is done, or is killed
    return None


def _started(workers: int) -> LocalCluster:
    logging.disable()  # Dask's faults reach the client, which raises them in one line
    dask.config.set(_CONFIG)
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=0,  # Dask would count the shared, memory-mapped banks against every worker
        host="127.0.0.1",
        security=True,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )
