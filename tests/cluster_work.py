"""Work for the cluster's tests, in a module that worker processes can import."""

import os
import secrets
import signal

from facesketch import ImageError


def new_state():
    return secrets.token_hex(8)


def identify(state, item):
    return item, os.getpid(), state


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
