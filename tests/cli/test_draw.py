import io
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from PIL import Image
from serving import couple, started

import facesketch
from facesketch import cli


@pytest.fixture
def draw(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, which spares each test the start of torch."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["facesketch", "draw", "--size", "100", *arguments])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, *capsys.readouterr()

    return run


def pixels(source):
    with Image.open(source) as image:
        return image.tobytes()


def test_a_sketch_goes_beside_its_photo_and_equals_the_librarys(draw, photo_file):
    assert draw("me.png", "--darkness", "2") == (0, "me.sketch.png\n", "")
    assert pixels("me.sketch.png") == facesketch.draw(photo_file, size=100, darkness=2).tobytes()
    assert draw("me.png", "--darkness", "2") == (0, "me.sketch.png\n", "me.sketch.png is up to date\n")
    assert draw("me.png") == (1, "", "facesketch: me.png: me.sketch.png exists; --overwrite replaces it\n")
    assert draw("me.png", "--overwrite")[0] == 0


@pytest.mark.parametrize(("name", "format"), [("a.JPG", "JPEG"), ("a.webp", "WEBP")])
def test_the_outputs_name_chooses_its_format(draw, photo_file, name, format):
    assert draw("me.png", "-o", name)[0] == 0
    with Image.open(name) as sketch:
        assert (sketch.format, sketch.height) == (format, 100)
    assert "up to date" in draw("me.png", "-o", name)[2]


def test_bad_files_are_reported_and_the_rest_are_drawn(draw, photo_file):
    Path("cut.png").write_bytes(photo_file.read_bytes()[:5000])
    Image.new("RGB", (64, 64)).save("[red]wall.jpg")
    status, out, err = draw(".", "gone.jpg", "-o", "out", "--json")
    lines = {line.pop("input"): line for line in map(json.loads, out.splitlines())}
    assert status == 1
    assert all(line.pop("seconds") >= 0 for line in lines.values())
    assert lines["me.png"] == {"output": "out/me.png"}
    assert lines["[red]wall.jpg"]["error"].startswith("no face was found")
    assert "cut off" in lines["cut.png"]["error"]
    assert "facesketch: [red]wall.jpg: no face was found" in err
    assert "facesketch: cannot read gone.jpg: No such file or directory\n" in err
    assert err.splitlines()[-1].startswith("1 drawn, 0 up to date, 3 failed")
    assert list(Path("out").iterdir()) == [Path("out/me.png")]


@pytest.mark.parametrize("name", ["out.png", "out.jpg", "out.webp"])
def test_an_output_carries_none_of_the_photos_metadata(draw, astronaut, name):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[18] = "secret place"  # among the GPS tags
    Image.fromarray(astronaut).save("me.jpg", exif=exif, comment="secret", xmp=b"secret")
    assert Path("me.jpg").read_bytes().count(b"secret") == 3
    assert draw("me.jpg", "-o", name)[0] == 0
    assert b"secret" not in Path(name).read_bytes()
    assert facesketch.draw("me.jpg", size=100).info == {}


def test_a_replaced_file_stays_private(draw, photo_file):
    Path("me.sketch.png").touch(0o600)
    assert draw("me.png", "--overwrite")[0] == 0
    assert Path("me.sketch.png").stat().st_mode & 0o777 == 0o600


def test_odd_names_stay_usable_on_stdout_and_harmless_on_stderr(command, photo_file, tmp_path):
    photo_file.rename(tmp_path / os.fsdecode(b"caf\xe9.png"))
    (tmp_path / "a\x1b[2J\nb.pgm").write_bytes(b"P5 16000 16000 255 ")
    done = command("draw", ".", "--size", 100, input=b"", cwd=tmp_path, env=os.environ | {"PYTHONUTF8": "1"})
    assert done.stdout == b"caf\xe9.sketch.png\n"
    assert done.stderr.splitlines()[:-1] == [
        rb"facesketch: a\x1b[2J\nb.pgm: the picture is past the limit of 250 megapixels"
    ]


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file_alone(draw, photo_file, monkeypatch):
    Path("me.sketch.png").write_text("old")
    monkeypatch.setattr(os, "fsync", lambda descriptor: signal.raise_signal(signal.SIGTERM))
    assert draw("me.png", "--overwrite") == (143, "", "")
    assert sorted(map(str, Path().iterdir())) == ["me.png", "me.sketch.png"]
    assert Path("me.sketch.png").read_text() == "old"


def test_a_full_disk_behind_stdout_gets_one_line():
    with Path("/dev/full").open("w") as full:
        call = [sys.executable, "-m", "facesketch", "style", "list"]
        done = subprocess.run(call, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No space left" in done.stderr


def test_an_empty_folder_is_an_error(draw):
    assert draw(".") == (1, "", "facesketch: .: the folder holds no photos\n")


def test_other_faces_are_mentioned(draw, astronaut):
    Image.fromarray(couple(astronaut)).save("two.png")
    assert draw("two.png")[2] == "two.png: drew the largest of 2 faces; see --face\n"
    assert draw("two.png", "--face", "1", "-o", "left.png") == (0, "left.png\n", "")
    assert pixels("left.png") != pixels("two.sketch.png")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--method nope", "unknown method"),
        ("--set nope=1", "unknown setting"),
        ("--set nope", "KEY=VALUE"),
        ("--frame wide", "frame must be"),
        ("--detail nan", "detail must be"),
        ("--seed -1", "seed must be"),
        ("-o me.txt", "ends in one of"),
        ("-o a.jpg --transparent", "transparency"),
        ("--format doc", "format must be"),
        ("-o a.png --format svg", "not named for"),
        ("--format gif", "time-lapse"),
        ("--format pdf --timelapse 2", "WebP or GIF"),
        ("--device mps", "device must be"),
        ("-o - --json", "cannot both"),
        ("-o - --cluster local", "cannot use stdin or stdout"),
        ("- -o out", "one photo at a time"),
        ("--cluster locl", "cluster must be"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(draw, photo_file, arguments, reason):
    status, out, err = draw("me.png", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert reason in err
    assert list(Path().iterdir()) == [Path("me.png")]


def test_a_photo_can_be_piped_through(command, photo_file):
    done = command("draw", "-", "--size", 100, input=photo_file.read_bytes())
    assert (done.returncode, done.stderr) == (0, b"")
    assert pixels(io.BytesIO(done.stdout)) == facesketch.draw(photo_file, size=100).tobytes()


def test_stdout_takes_any_format(command, photo_file):
    done = command("draw", "-", "--format", "SVG", input=photo_file.read_bytes())
    assert (done.returncode, done.stdout.rstrip()[-6:]) == (0, b"</svg>")


def test_ctrl_c_keeps_whole_sketches_and_the_next_run_finishes(draw, photo_file):
    for number in range(11):
        shutil.copy(photo_file, f"{number}.png")
    with started("draw", ".", "-o", "out", "--size", "100") as process:
        process.stdout.readline(), process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert (process.returncode, err.strip().count("\n")) == (130, 0)
    assert "interrupted after" in err
    kept = list(Path("out").iterdir())
    assert len({pixels(path) for path in kept}) == 1
    status, _, err = draw(".", "-o", "out")
    assert status == 0
    assert err.startswith(f"{12 - len(kept)} drawn, {len(kept)} up to date")


def test_a_cluster_that_loses_a_worker_draws_the_same_files(draw, photo_file):
    Path("in").mkdir()
    for number in range(8):
        shutil.copy(photo_file, f"in/{number}.png")
    Path("in/bad.jpg").touch()
    with started("draw", "in", "-o", "out", "--size", "100", "--cluster=local:2") as process:
        first = process.stdout.readline()
        workers = [
            one
            for one in psutil.Process(process.pid).children(recursive=True)
            if "spawn_main" in str(one.cmdline())
        ]
        assert len(workers) == 2
        workers[0].kill()
        out, err = process.stdout.read(), process.stderr.read()
    assert process.returncode == 1
    assert (first + out).split() == [f"out/{number}.png" for number in range(8)]
    assert err.splitlines()[:-1] == ["facesketch: in/bad.jpg: the file is empty"]
    draw("me.png")
    assert {path.read_bytes() for path in Path("out").glob("*.png")} == {Path("me.sketch.png").read_bytes()}
