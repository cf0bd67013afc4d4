"""The memory that the largest accepted picture takes to read. Linux only."""

import subprocess
import sys
import tempfile
from pathlib import Path

from bench.harness import report

_WRITE = "from PIL import Image; Image.new('RGBA', (15800, 15800), '#c8643280').save({!r}, compress_level=1)"
_READ = """
import resource
from facesketch import images
images.read_photo({!r})
print(sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)))
"""


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder, "huge.png"))
        subprocess.run([sys.executable, "-c", _WRITE.format(file)], check=True)
        kilobytes = int(subprocess.check_output([sys.executable, "-c", _READ.format(file)]))
    report("a 15,800×15,800 RGBA PNG: GB, with the decoding process", kilobytes * 1024 / 1e9)
