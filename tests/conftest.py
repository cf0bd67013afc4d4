import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image

from facesketch import SAMPLE
from facesketch.imaging import images
from facesketch.nets import models
from facesketch.runtime.files import cache_folder, write_atomically

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Derived data goes to a scratch folder. Downloads are kept, apart from the user's own models."""
    kept = cache_folder() / "test-models"
    kept.mkdir(parents=True, exist_ok=True)
    for model in models.models_folder().glob("[!.]*"):
        if model.is_file() and not (kept / model.name).exists():
            write_atomically(kept / model.name, model.read_bytes())
    name = models.FACE_EMBEDDING.name
    if not (kept / name).exists():  # its author's site may be out of reach, so tests take a package's copy
        copy = distribution("face_recognition_models").locate_file(f"face_recognition_models/models/{name}")
        write_atomically(kept / name, Path(copy).read_bytes())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACESKETCH_MODELS", str(kept))
        patch.setenv("FACESKETCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("FACESKETCH_DATA"):
        pytest.skip("FACESKETCH_DATA is not set")
    return Path(os.environ["FACESKETCH_DATA"])


@pytest.fixture(scope="session")
def astronaut():
    """The sample portrait, 512×512, as an array."""
    return images.read_photo(SAMPLE).copy()


@pytest.fixture
def photo_file(astronaut, tmp_path):
    Image.fromarray(astronaut).save(tmp_path / "me.png")
    return tmp_path / "me.png"


@pytest.fixture(scope="session")
def command():
    """Runs `facesketch ...` as a user would. Output is text unless `input` is bytes."""

    def run(*arguments, input=None, **options):
        call = [sys.executable, "-m", "facesketch", *map(str, arguments)]
        return subprocess.run(call, capture_output=True, input=input, text=input is None, **options)

    return run
