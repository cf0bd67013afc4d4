"""How the loops that numpy cannot express are compiled."""

import numba

# Serial, since Numba's threads fight torch's. Sums may be reordered, but infinities keep their meaning.
kernel = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})
