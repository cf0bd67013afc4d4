"""How the loops that numpy cannot express are compiled."""

import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

_compiled = functools.partial(numba.njit, nogil=True, fastmath={"reassoc", "contract", "nsz"})


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Serial, since Numba's threads fight torch's. Sums may be reordered, but infinities stay infinite.

    Numba's cache only saves time here. Left alone, it fails the call when it is full, read-only or damaged.
    """
    uncached = _compiled(function)
    try:
        dispatcher = _compiled(function, cache=True)
    except RuntimeError:  # no folder can be written
        return uncached
    if dispatcher is function:  # NUMBA_DISABLE_JIT
        return function
    compile_with_cache = dispatcher.compile

    def compile(types: tuple) -> Any:
        with suppress(Exception):  # a fault of the function's own comes again below
            return compile_with_cache(types)
        with suppress(OSError):
            for file in Path(dispatcher.stats.cache_path).glob(f"*.{function.__name__}-*.nb[ic]"):
                file.unlink()
        if types not in dispatcher.overloads:  # it is there if only the saving failed
            uncached.compile(types)
            dispatcher.add_overload(uncached.overloads[types])
        return dispatcher.overloads[types].entry_point

    dispatcher.compile = compile
    return dispatcher
