"""The time to add a photo, and the time and memory to search 100,000 entries."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench import harness
from facesketch import Gallery
from facesketch.gallery import identity, matcher
from facesketch.gallery.store import StoredFace, opened
from facesketch.imaging.images import find_pictures
from facesketch.nets import models
from facesketch.runtime.files import cache_folder

ENTRIES = 100_000


def need_embedding() -> None:
    """dlib's file, from the user's models or from those of the tests."""
    for folder in models.models_folder(), cache_folder() / "test-models":
        if (folder / models.FACE_EMBEDDING.name).exists():
            os.environ["FACESKETCH_MODELS"] = str(folder)
            return
    sys.exit(f"this section needs {models.FACE_EMBEDDING.name}: run `facesketch download` or `make test`")


def run() -> None:
    need_embedding()
    data, step = harness.data(), harness.step()
    photos = find_pictures(data / "cufsf/train/photos")
    sketch = data / "cufsf/train/sketches" / photos[0].name
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder, "people.gallery"))
        gallery.add(photos[0])
        for name, some in ("cufsf", photos[1:21]), ("1000×1000", find_pictures(data / "portraits")[:20]):
            for kind, target in ("adding a", 4), ("skipping an unchanged", None):
                taken = harness.seconds(lambda some=some: gallery.add(some)) / len(some)
                harness.report(f"{kind} photo ({name}), steps", taken / step, at_most=target)
        for count in ENTRIES // 10, ENTRIES:
            _pad(gallery, count)
            taken = harness.median_seconds(lambda: gallery.search(sketch), repeats=3)
            harness.report(f"a search among {count:,}, steps", taken / step, at_most=3)
        code = f"import facesketch; facesketch.Gallery({str(gallery.path)!r}).search({str(sketch)!r})"
        harness.report(f"a search among {ENTRIES:,}, GB", harness.peak_gigabytes(code), at_most=2)
        harness.report(f"the file of {ENTRIES:,}, GB", gallery.info().bytes / 1e9)
        harness.report("removing one of them, seconds", harness.seconds(lambda: gallery.remove(photos[0])))


def _pad(gallery: Gallery, count: int) -> None:
    """Fill it up with random descriptors, each with a real thumbnail."""
    random, held = np.random.default_rng(count), gallery.info().photos
    with opened(gallery.path) as store, store.writing():
        thumbnail = store.face(2).thumbnail
        for number in range(held, count):
            descriptor, embedding = map(random.bytes, (matcher.DESCRIPTOR_BYTES, identity.EMBEDDING_BYTES))
            face = StoredFace(descriptor, thumbnail, (0, 0, 9, 9), embedding)
            store.put(f"/synthetic/{number}.jpg", random.bytes(32), matcher.name(), identity.name(), [face])
