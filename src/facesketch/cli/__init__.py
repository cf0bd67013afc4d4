"""The command. Its modules parse, call and show, and import the heavy parts only when they run."""

import atexit
import gc
import logging
import signal
import sys
import warnings

from facesketch.errors import FacesketchError, SettingError
from facesketch.runtime import process
lazy from facesketch.cli.commands import app
lazy from facesketch.cli.common import printable


def main() -> None:
    # A name that is not UTF-8 goes out as the bytes it has, so that a script can open it.
    errors = "surrogateescape" if sys.stdout.encoding.lower() == "utf-8" else "backslashreplace"
    sys.stdout.reconfigure(errors=errors, line_buffering=True)  # type: ignore[union-attr]
    warnings.filterwarnings("ignore", module="PIL")  # odd metadata; what matters is raised
    logging.getLogger("PIL").setLevel(logging.CRITICAL)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # removes partial files
    process.keep_freed_memory()
    atexit.register(gc.freeze)  # the system frees the memory faster than a last search for garbage
    try:
        app(prog_name="facesketch")
    except (FacesketchError, OSError, MemoryError) as error:
        print(f"facesketch: {printable(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, SettingError) else 1)
