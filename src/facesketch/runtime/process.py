"""Processes: starting our own, and keeping memory and threads from slowing a drawing."""

import ctypes
import os
import platform
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO
lazy import subprocess

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_OMP_PAUSE_SOFT = 1  # from omp.h
_FROM_HEAP, _KEPT_FREE = 2**25, 2**28  # bytes
_CHILD = """
import os, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
from {module} import {function}
try:
    {function}()
except BrokenPipeError:  # the parent has given up
    os._exit(1)
"""

KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(_FROM_HEAP), "MALLOC_TRIM_THRESHOLD_": str(_KEPT_FREE)}
"""The environment that does for a new process what `keep_freed_memory` does for this one."""


@contextmanager
def child(
    function: Callable[[], None], environment: Mapping[str, str] = {}
) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Run a module's function in a new Python, and yield its stdin and stdout. It must end once they close.

    Unlike multiprocessing, this does not run the host's script again. Ctrl-C is left to the parent.
    """
    code = _CHILD.format(module=function.__module__, function=function.__name__)
    environment = {**os.environ, **environment, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    pipe = subprocess.PIPE
    process = subprocess.Popen([sys.executable, "-P", "-c", code], stdin=pipe, stdout=pipe, env=environment)
    assert process.stdin and process.stdout
    try:
        yield process.stdin, process.stdout
    finally:
        with suppress(OSError):
            process.stdin.close()
        process.stdout.close()
        process.wait()


def keep_freed_memory() -> None:
    """glibc hands a thread's emptied heaps back to the system, and each drawing would fault them in again.
    For the command and the server: the library leaves its host's settings alone."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in (
            (_M_ARENA_MAX, 1),
            (_M_MMAP_THRESHOLD, _FROM_HEAP),
            (_M_TRIM_THRESHOLD, _KEPT_FREE),
        ):
            ctypes.CDLL(None).mallopt(option, value)


def warm_the_heap() -> None:
    """glibc reuses blocks up to the largest that it has seen freed, and maps larger ones afresh each time.
    Showing it one, as any large photo would, changes no setting of a program that embeds the library."""
    bytes(_FROM_HEAP - 2**16)


def dismiss_openmp_team() -> None:
    """A thread that has run torch keeps a team of helpers. With an idle team about, GNU OpenMP counts more
    threads than cores, and lets the busy team fall asleep between one operation and the next."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):  # torch was built with another OpenMP
            ctypes.CDLL("libgomp.so.1", os.RTLD_NOLOAD).omp_pause_resource_all(_OMP_PAUSE_SOFT)
