import errno
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facesketch import ModelError, SettingError, Sketcher
from facesketch.batch import drawing as batch
from facesketch.batch.batch import Batch
from facesketch.batch.outputs import STREAM, Task, plan
from facesketch.imaging import images
from facesketch.options import DrawOptions

SMALL = DrawOptions(size=100)


@pytest.fixture(scope="module")
def sketcher():
    return Sketcher()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def planned(inputs, output=None, **options):
    tasks = plan([Path(name) for name in inputs], output and Path(output), **options)
    return {str(task.input): task.refusal or str(task.output) for task in tasks}


def test_a_folder_is_mirrored_without_its_clutter():
    touch("in/a.JPG", "in/deep/[é] b.png", "in/.DS_Store", "in/._a.jpg", "in/Thumbs.db", "in/notes.txt")
    assert planned(["in"], "out") == {"in/a.JPG": "out/a.png", "in/deep/[é] b.png": "out/deep/[é] b.png"}
    assert planned(["in", "in/a.JPG"])["in/a.JPG"] == "in/a.sketch.png"


def test_one_photo_goes_to_a_file_or_into_a_folder():
    assert planned(["me.jpg"], "you.webp") == {"me.jpg": "you.webp"}
    assert planned(["me.jpg"], "out") == {"me.jpg": "out/me.png"}
    assert planned(["me.jpg"], "v1.0", into_folder=True) == {"me.jpg": "v1.0/me.png"}
    assert plan([STREAM], None) == [Task(STREAM, STREAM)]
    assert planned(["-"], "out") == {"-": "out/stdin.png"}


def test_names_that_clash_are_lengthened():
    assert planned(["x.jpg", "x.png", "y.jpg", "a/z.jpg", "b/z.jpg"], "out") == {
        "x.jpg": "out/x.jpg.png",
        "x.png": "out/x.png.png",
        "y.jpg": "out/y.png",
        "a/z.jpg": "out/a-z.jpg.png",
        "b/z.jpg": "out/b-z.jpg.png",
    }


NAMES = ["x.jpg", "X.jpg", "x.png", "x.jpg.png", "a-x.jpg", "é.jpg", "e\u0301.jpg"]


@given(
    st.lists(st.tuples(st.sampled_from(["a", "b", "b/a"]), st.sampled_from(NAMES)), min_size=2, unique=True)
)
def test_every_photo_gets_an_output_of_its_own_whatever_the_order(parts):
    inputs = [f"{folder}/{name}" for folder, name in parts]
    outputs = planned(inputs, "out")
    assert all(output.startswith("out/") for output in outputs.values())
    assert len({output.lower().replace("e\u0301", "é") for output in outputs.values()}) == len(inputs)
    assert planned(inputs[::-1], "out") == outputs


def test_an_output_never_replaces_a_photo():
    touch("in/x.png")
    Path("link").symlink_to("in")
    assert "one of the photos" in planned(["in"], "link")["in/x.png"]
    assert "one of the photos" in planned(["in/x.png"], "in/x.png")["in/x.png"]


def test_a_folder_without_photos_is_refused():
    touch("in/notes.txt", "in/old.sketch.png")
    assert planned(["in"], "out") == {"in": "the folder holds no photos"}


@pytest.mark.parametrize(("inputs", "output"), [("ab", "-"), ("a-", "out"), ("ab", "x.png"), ("ab", "file")])
def test_several_photos_need_a_folder(inputs, output):
    touch("file")
    with pytest.raises(SettingError):
        planned(inputs, output)


def drawn(sketcher, options=SMALL, **more):
    outcomes = batch.draw_files(sketcher, plan([Path()], Path("out")), options, **more)
    return {str(one.task.input): one.error or ("skipped" if one.skipped else "drawn") for one in outcomes}


def test_a_second_run_resumes_and_takes_no_sketch_for_a_photo(sketcher, photo_file):
    assert drawn(sketcher) == {"me.png": "drawn"}
    written = Path("out/me.png").stat().st_mtime_ns
    shutil.copy(photo_file, "new.png")
    assert drawn(sketcher) == {"me.png": "skipped", "new.png": "drawn"}
    assert Path("out/me.png").stat().st_mtime_ns == written


def test_another_photos_or_settings_sketch_is_kept_until_overwrite(sketcher, photo_file, astronaut):
    drawn(sketcher)
    first = Path("out/me.png").read_bytes()
    assert "--overwrite" in drawn(sketcher, DrawOptions(size=101))["me.png"]
    Image.fromarray(astronaut[:, ::-1]).save(photo_file)
    assert "--overwrite" in drawn(sketcher)["me.png"]
    assert Path("out/me.png").read_bytes() == first
    assert drawn(sketcher, overwrite=True) == {"me.png": "drawn"}
    assert Path("out/me.png").read_bytes() != first


def test_threads_keep_the_order_and_give_each_photo_its_own_sketch(sketcher, astronaut):
    names = [f"{number}.bmp" for number in range(4)]
    for number, name in enumerate(names):
        Image.fromarray(astronaut[:300, 100:350] // (1 + number % 3)).save(name)
    touch(*(f"1{letter}.jpg" for letter in "abcdefghij"))
    outcomes = drawn(sketcher)
    assert list(outcomes) == sorted(outcomes)
    assert list(outcomes.values()).count("the file is empty") == 10
    for name in names:
        with Image.open(Path("out", name).with_suffix(".png")) as sketch:
            assert sketch.tobytes() == sketcher.draw(name, size=100).tobytes()


def test_a_full_disk_leaves_no_part_of_a_file(sketcher, photo_file, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert drawn(sketcher) == {"me.png": "cannot write out/me.png: No space left on device"}
    assert not list(Path("out").iterdir())


def test_only_faults_that_would_stop_every_file_end_the_batch(sketcher, photo_file, monkeypatch):
    faults = [ModelError("offline"), MemoryError("too\nbig")]

    def fail(content):
        raise faults.pop()

    monkeypatch.setattr(images, "read_photo", fail)
    assert drawn(sketcher) == {"me.png": "MemoryError: too big"}
    with pytest.raises(ModelError):
        drawn(sketcher)


@pytest.mark.parametrize("format", ["png", "jpg", "webp", "svg", "pdf", "gif", None])
def test_every_format_is_resumed_mended_and_not_taken_for_a_photo(photo_file, format):
    def run():
        timelapse = 0.3 if format in ("gif", None) else 0
        (outcome,) = Batch(".", "out", format=format, size=60, timelapse=timelapse).draw()
        return outcome.error or outcome.skipped

    sketch = Path(f"out/me.{format or 'webp'}")
    assert (run(), run()) == (False, True)
    whole = sketch.read_bytes()
    sketch.write_bytes(whole[:-9])
    if sketch.suffix == ".webp":  # its record was at its end
        assert "--overwrite" in Batch(photo_file, sketch, size=60).draw()[0].error
    else:
        assert (run(), sketch.read_bytes()) == (False, whole)


@pytest.mark.parametrize("same", [False, True])
def test_a_sketch_that_another_run_wrote_meanwhile_is_kept(sketcher, photo_file, same):
    other = []

    def race(fraction, drawing):
        if not other:
            drawn(sketcher, SMALL if same else DrawOptions(size=50))
            other.append(Path("out/me.png").read_bytes())

    wanted = "drawn" if same else "out/me.png exists; --overwrite replaces it"
    assert drawn(sketcher, progress=race) == {"me.png": wanted}
    assert [path.read_bytes() for path in Path("out").iterdir()] == other


def test_a_mask_is_used_counted_in_the_record_and_neither_drawn_nor_replaced(sketcher, photo_file):
    def run(inputs=".", output="out", **more):
        (outcome,) = Batch(inputs, output, mask="mask.png", size=100, **more).draw()
        return outcome.error or outcome.skipped

    mask = Image.new("L", (512, 512))
    mask.paste(255, (0, 0, 230, 512))
    mask.save("mask.png")
    assert (run(), run()) == (False, True)
    with Image.open("out/me.png") as sketch:
        assert sketch.tobytes() == sketcher.draw(photo_file, mask=mask, size=100).tobytes()
    assert "cannot write mask.png" in run("me.png", "mask.png", overwrite=True)
    Path("mask.png").write_text("words")
    assert "--overwrite" in run()
    assert "cannot read the mask" in run(overwrite=True)
