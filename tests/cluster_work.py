"""Work for the cluster's tests, in a module that worker processes can import."""

import os
import secrets
import signal

from distributed import get_client, get_worker

from facesketch import ImageError


def new_state():
    return secrets.token_hex(8)


def identify(state, item):
    return item, os.getpid(), state


def addresses(state, item):
    """The scheduler's, and those of its status page and of this worker's."""
    port = get_client().run_on_scheduler(lambda dask_scheduler: dask_scheduler.http_server.port)
    pages = f"{port}/info/main/workers.html", f"{get_worker().http_server.port}/health"
    return get_worker().scheduler.address, [f"http://127.0.0.1:{page}" for page in pages]


def die_once(state, item):
    number, marker = item
    if number == 5 and not marker.exists():
        marker.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def die_on_one(state, item):
    if item == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    return item


def refuse(state, item):
    raise ImageError(f"{item} is no picture")
