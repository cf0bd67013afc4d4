import shutil

import pytest
import skimage.data
from made_people import NAMES, scanned, stranger
from PIL import Image
from typer.testing import CliRunner

from facesketch import Gallery
from facesketch.cli import app


@pytest.fixture(scope="session")
def folder(astronaut, tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    for side in "photos", "sketches":
        (folder / side).mkdir()
    for seed, name in enumerate(NAMES):
        Image.fromarray(stranger(astronaut, seed)).save(folder / f"photos/{name}.png")
        scanned(stranger(astronaut, seed)).save(folder / f"sketches/{name}.png")
    Image.fromarray(skimage.data.coffee()[::2, ::2]).save(folder / "coffee.png")
    Gallery(folder / "people.gallery").add(folder / "photos")
    return folder


@pytest.fixture
def gallery(folder, tmp_path):
    return Gallery(shutil.copy(folder / "people.gallery", tmp_path))


@pytest.fixture
def run():
    """Runs `facesketch gallery ...` in this process."""

    def run(*arguments, **options):
        return CliRunner().invoke(app, ["gallery", *map(str, arguments)], catch_exceptions=False, **options)

    return run
