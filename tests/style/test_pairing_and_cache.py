import errno
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from facesketch.imaging import images
from facesketch.style.cache import derived
from facesketch.style.pairing import pair_folders, pair_names


@pytest.mark.parametrize(
    ("photos", "sketches", "count"),
    [
        ("ann/1 bob/1", "ann/1 carol/1", 1),
        ("ann/1 bob/2", "ann/1 carol/2", 1),
        ("ann/1 bob/1", "ann/1 1", 1),
        ("ann/a-1 ann/a-2", "bob/b-1 bob/b-2", 0),
        ("राम", "रीमा", 0),
        ("ann/img_01 bob/img_01", "Ann/1-sketch Bob/1-sketch", 2),
        ("ann/photo bob/photo", "ann/sketch bob/sketch", 2),
        ("ann_photos/1 bob_photos/1", "ann_drawings/1 bob_drawings/1", 2),
        ("2020/ann 2021/bob", "ann bob", 2),
        ("ann/1 bob/1", "ann-1 bob-1", 2),
    ],
)
def test_a_subfolder_may_name_the_person(photos, sketches, count):
    photos, sketches = ([Path(f"{name}.png") for name in side.split()] for side in (photos, sketches))
    assert pair_names(photos, sketches) == list(zip(photos, sketches, strict=True))[:count]


def test_our_outputs_are_paired_only_as_drawings(tmp_path):
    for name in "photos/x.jpg", "photos/x.sketch.png", "artist/x-sketch.png", "artist/x.png", "ours/x.png":
        record = "" if name in ("photos/x.jpg", "artist/x-sketch.png") else "abc"
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(images.encode(Image.new("L", (4, 4)), record=record))

    def paired(first, second, **options):
        pairing = pair_folders(tmp_path / first, tmp_path / second, **options)
        assert not pairing.unpaired
        return [path.name for pair in pairing.pairs for path in pair]

    assert paired("photos", "artist") == ["x.jpg", "x-sketch.png"]
    assert paired("ours", "artist", drawn=True) == ["x.png", "x-sketch.png"]
    assert paired("photos", "ours") == ["x.jpg", "x.png"]


@pytest.mark.parametrize("fault", ["unwritable", "full", "deleted"])
def test_the_cache_is_only_a_speed_up(tmp_path, monkeypatch, fault):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    def rows():
        yield {"rows": np.zeros((1, 2), np.float16)}
        if fault == "deleted":
            shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        yield {"rows": np.ones((1, 2), np.float16)}

    monkeypatch.setenv("FACESKETCH_CACHE", str(tmp_path / "cache"))
    if fault == "unwritable":
        (tmp_path / "cache").touch()  # root may write to any folder
    if fault == "full":
        monkeypatch.setattr(os, "fsync", full)
    made = derived(SimpleNamespace(pairs_digest="a", in_memory=False), "test", rows)["rows"]
    assert (made.tolist(), made.dtype, made.flags.writeable) == ([[[0, 0]], [[1, 1]]], np.float16, True)
    assert not list(tmp_path.rglob("*.part"))
