import os
import platform
import subprocess
import sys

import pytest

_EVERY_FINITE_HALF = """
import numba, numpy as np
from facesketch.methods.neural.kernels import _widened

@numba.njit
def widen(bits, into):
    for i in range(len(bits)):
        into[i] = _widened(bits[i])

bits = np.arange(2**16, dtype=np.uint16)
bits = bits[np.isfinite(bits.view(np.float16))]
widen(bits, widened := np.empty(len(bits), np.float32))
assert widened.tobytes() == bits.view(np.float16).astype(np.float32).tobytes()
assert "__extendhfsf2" not in widen.inspect_asm(widen.signatures[0])  # a helper that a process may lack
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names an x86 processor")
def test_a_processor_without_f16c_widens_every_half_exactly():
    old = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", _EVERY_FINITE_HALF], env=os.environ | old, check=True)
