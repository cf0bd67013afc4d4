"""Makes a server's process draw as fast on its worker threads as a script does on its main one."""

import ctypes
import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h


def keep_freed_memory() -> None:
    """glibc hands a thread's emptied heaps back to the system, and each drawing would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in (_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 2**25), (_M_TRIM_THRESHOLD, 2**28):
            ctypes.CDLL(None).mallopt(option, value)


def on_passing_thread(work: Callable[[], object]) -> None:
    """A thread that has run torch keeps a team of OpenMP threads for life. With an idle team about, OpenMP
    counts more threads than cores, and lets the busy team fall asleep between one operation and the next."""
    with ThreadPoolExecutor(1) as passing:
        passing.submit(work).result()
