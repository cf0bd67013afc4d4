"""A program that follows a release's manual keeps working.

`examples.txt` holds that manual's commands and Python, and `options.txt` each command's options.
"""

import io
import json
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import pytest
import typer
from made_pairs import write_outputs, write_pairs
from PIL import Image
from serving import started

import facesketch
from facesketch import Style, cli
from facesketch.imaging import images
from facesketch.methods import METHODS

RELEASED = Path(__file__).parent / "0.1.0"
PAGES = dict(
    re.findall(r"## (\S+)\n(.*?)(?=^## |\Z)", (RELEASED / "examples.txt").read_text("utf-8"), re.S | re.M)
)
RELEASED_METHODS = (
    "network guided neural neural-paper spline mrf robust-mrf mwf ssd "
    "lle rslcr sgrs fcn cyclegan gatys cnnmrf"
)
# These wait for ever, need a shell or other machines, or take minutes. They are parsed, and not run.
PARSED_ONLY = re.compile(
    r"facesketch (serve|study serve|draw - |draw /|evaluate (ar|cuhk xm2vts)|.*--limit 21)"
)
QUICKER = {"--minutes 10": "--minutes 0.01", "-o report/": "-o report/ --no-memory", " > answers.csv": ""}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        out, err = capsys.readouterr()
        assert not stopped.value.code, f"{line}\n{err}"
        return out

    return run


@pytest.fixture
def files(run, astronaut, monkeypatch, request):
    """Those that the manual names. `pencil` keeps the fewest pairs that do, to save time."""
    pencil, load = Style.load("pencil"), Style.load
    pencil = replace(pencil, pairs=pencil.pairs[: 24 if "patch-methods" in request.node.name else 4])
    monkeypatch.setattr(Style, "load", lambda style: pencil if style == "pencil" else load(style))
    Image.fromarray(astronaut).save("me.jpg")
    for folder in "photos", "sketches":
        Path(folder).mkdir()
    for pair in pencil.pairs:
        Path("photos", f"{pair.name}.png").write_bytes(pair.photo.png)
        Path("sketches", f"{pair.name}.png").write_bytes(pair.sketch.png)
    Image.fromarray(pair.canvas_photo).save("aligned.png")
    images.to_image(pair.canvas_sketch).resize((280, 380)).save("sketch.jpg")  # eyes where the manual says


def parse(arguments):
    command = typer.main.get_command(cli.app)
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command = command.commands[arguments.pop(0)]
    return command, arguments


@pytest.mark.parametrize("page", PAGES)
def test_its_examples_run(page, run, files):
    tested = range(21 if page == "studies" else 2)
    write_pairs(Path("cuhk/train"), range(30, 40)), write_pairs(Path("cuhk/test"), tested)
    for folder in ("neural", "mwf", "ssd") if page == "studies" else ():
        write_outputs(Path("report/sketches/cuhk", folder), tested)
    write_outputs(Path("my-sketches"), range(2))
    blocks = re.findall(r"```(\w+)\n(.*?)```", PAGES[page], re.S)
    assert blocks
    for language, block in blocks:
        if language == "python":
            exec(block, {})
            continue
        for slow, quick in QUICKER.items():
            block = block.replace(slow, quick)
        for line in block.splitlines():
            if PARSED_ONLY.match(line):
                command, arguments = parse(shlex.split(line.partition("<")[0], comments=True)[1:])
                command.make_context(command.name, arguments)
            else:
                run(re.sub(r"(\S+)\{(.*)\}", lambda m: " ".join(m[1] + x for x in m[2].split(",")), line))


def test_its_options_methods_and_styles_remain():
    for line in (RELEASED / "options.txt").read_text("utf-8").splitlines():
        name, options = line.split(": ")
        command, unknown = parse(name.split())
        assert not unknown
        assert set(options.split()) <= {option for each in command.params for option in each.opts}, name
    assert set(RELEASED_METHODS.split()) <= set(METHODS)
    assert all(Style.load(name).method == "network" for name in ("pencil", "outline", "bold", "fine"))


def test_its_library_keeps_its_forms(photo_file):
    heard = []
    sketcher = facesketch.Sketcher("pencil", "network", {}, "cpu", 1)
    sketch = sketcher.draw(photo_file.read_bytes(), lambda fraction, drawing: heard.append(fraction))
    assert (sketch.mode, sketch.size, heard[0]) == ("L", (800, 1000), 0)
    options = {"frame": "photo", "face": 1, "detail": 0.5, "background": "drawn", "transparent": True}
    sketch = facesketch.draw(np.asarray(Image.open(photo_file)) / 255, **options)
    assert (sketch.mode, sketch.size) == ("RGBA", (512, 512))
    for kind in "Image", "NoFace", "Style", "Setting", "Model", "Output", "Gallery", "Cluster":
        assert issubclass(getattr(facesketch, f"{kind}Error"), facesketch.FacesketchError)


def test_its_json_keeps_its_keys(run, files):
    def keys(line):
        return json.loads(run(f"facesketch {line} --json").splitlines()[0])

    assert set(keys("draw me.jpg --size 50")) >= {"input", "output", "seconds"}
    assert set(keys("style list")) >= {"name", "method", "pairs", "trained", "licence", "description"}
    assert set(keys("gallery add g me.jpg")) >= {"photo", "status"}
    assert set(keys("gallery search g sketch.jpg")["matches"][0]) >= {"photo", "score", "face"}


def test_its_api_draws(photo_file):
    with started("serve", "--port", "0") as server:
        try:
            link = server.stdout.readline().strip()
            fields = {"style": "bold", "size": "150", "seed": "1"}
            answer = httpx.post(
                f"{link}api/draw", files={"photo": photo_file.read_bytes()}, data=fields, timeout=60
            )
            assert (answer.headers["X-Faces"], Image.open(io.BytesIO(answer.content)).size) == (
                "1",
                (120, 150),
            )
            assert httpx.get(f"{link}api/health").json()["status"] == "ok"
            for offered in "styles", "methods", "options", "galleries":
                assert httpx.get(f"{link}api/{offered}").status_code == 200
        finally:
            server.terminate()
