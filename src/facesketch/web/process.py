"""Makes a server's process draw as fast on its worker threads as a script does on its main one."""

import ctypes
import os
import platform
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_OMP_PAUSE_SOFT = 1  # from omp.h


def keep_freed_memory() -> None:
    """glibc hands a thread's emptied heaps back to the system, and each drawing would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in (_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 2**25), (_M_TRIM_THRESHOLD, 2**28):
            ctypes.CDLL(None).mallopt(option, value)


def dismiss_openmp_team() -> None:
    """A thread that has run torch keeps a team of helpers. With an idle team about, GNU OpenMP counts more
    threads than cores, and lets the busy team fall asleep between one operation and the next."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):  # torch was built with another OpenMP
            ctypes.CDLL("libgomp.so.1", os.RTLD_NOLOAD).omp_pause_resource_all(_OMP_PAUSE_SOFT)
