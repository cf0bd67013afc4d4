import io
import os

import pytest
from PIL import Image

from facesketch.imaging import images, records


@pytest.fixture
def picture():
    return Image.effect_noise((99, 99), 50)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP"])
def test_a_record_is_read_back(tmp_path, picture, format):
    (tmp_path / "ours").write_bytes(images.encode(picture, format, "abc"))
    (tmp_path / "theirs").write_bytes(images.encode(picture, format))
    assert (images.read_record(tmp_path / "ours"), images.read_record(tmp_path / "theirs")) == ("abc", None)


def test_folders_are_searched_without_their_clutter(tmp_path):
    (tmp_path / "sub [1]").mkdir()
    for name in "a.JPG", "sub [1]/é.png", "._a.JPG", ".DS_Store", "Thumbs.db", "notes.txt":
        (tmp_path / name).touch()
    assert images.find_pictures(tmp_path) == [tmp_path / "a.JPG", tmp_path / "sub [1]/é.png"]


def test_a_forbidden_folder_is_not_passed_over_in_silence(tmp_path, monkeypatch):
    def scan(folder, allowed=os.scandir):
        if str(folder).endswith("locked"):
            raise PermissionError(13, "Permission denied", folder)
        return allowed(folder)

    (tmp_path / "locked").mkdir()
    monkeypatch.setattr(os, "scandir", scan)  # root may list anything
    assert images.find_pictures(tmp_path) == [tmp_path / "locked"]


def test_the_resolution_is_marked(picture):
    png, jpeg, webp = (
        Image.open(io.BytesIO(images.encode(picture, f, dpi=300))) for f in ("PNG", "JPEG", "WEBP")
    )
    assert png.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert jpeg.info["dpi"] == (300, 300)
    assert dict(webp.getexif()) == {282: 300, 283: 300, 296: 2}


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "GIF"])
def test_a_file_that_was_cut_short_is_not_whole(tmp_path, picture, format):
    content, file = images.encode(picture, format, "abc"), tmp_path / "ours"
    for kept in None, -1, -2, -9, 500:
        file.write_bytes(content[:kept])
        assert records.is_whole(file) == (kept is None)


def test_our_outputs_and_pipes_are_not_photos(tmp_path, picture):
    for name in "a.png", "b.sketch.png":
        picture.save(tmp_path / name)
    (tmp_path / "renamed.jpg").write_bytes(images.encode(picture, "JPEG", "abc"))
    os.mkfifo(tmp_path / "pipe.jpg")
    assert [path.name for path in images.find_photos(tmp_path)] == ["a.png"]
    assert [path.name for path in images.find_drawings(tmp_path)] == ["a.png", "b.sketch.png"]
    assert len(images.find_pictures(tmp_path)) == 3
    assert images.read_record(tmp_path / "pipe.jpg") is None
