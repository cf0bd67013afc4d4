"""How the loops that numpy cannot express are compiled."""

import pickle
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _MendingCache(FunctionCache):
    """Numba's own cache fails for good on a file that was cut off."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except pickle.UnpicklingError, EOFError:
            self.flush()
            return None


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Serial, since Numba's threads fight torch's. Sums may be reordered, but infinities stay infinite."""
    compiled = numba.njit(function, nogil=True, fastmath={"reassoc", "contract", "nsz"})
    compiled._cache = _MendingCache(function)
    return compiled
