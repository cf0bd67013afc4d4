"""What an installation with no extras does."""

import subprocess
import sys
from dataclasses import fields, replace
from typing import get_type_hints

import pytest

from facesketch import Style, options

BARE = """
import sys
for name in "torch scipy matplotlib jinja2 dask distributed fastapi pillow_heif".split():
    sys.modules[name] = None
"""


def run(code, *arguments, cwd):
    return subprocess.run(
        [sys.executable, "-c", BARE + code, *arguments], cwd=cwd, capture_output=True, text=True
    )


def test_every_style_draws_without_torch_or_numba(tmp_path):
    replace(Style.load("bold"), name="mine").save(tmp_path / "mine.style")
    code = """
sys.modules["numba"] = None
from facesketch import *
from facesketch.style.manifest import BUILTIN
for style in *BUILTIN, "mine.style":
    print(draw(SAMPLE, style).getextrema()[0] < 100)
Sketcher("ink").sketch(SAMPLE).save("me.pdf")
"""
    result = run(code, cwd=tmp_path)
    assert result.stdout.split() == ["True"] * 7, result.stderr
    assert (tmp_path / "me.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("call", "extra"),
    [
        ("draw me.png --style pencil --method guided", "neural"),
        ("draw me.png --cluster local", "cluster"),
        ("style train mine.style", "neural"),
        ("gallery add people.gallery me.png", "neural"),
        ("serve", "web"),
    ],
)
def test_a_missing_extra_is_named_before_any_work(photo_file, call, extra):
    Style.load("pencil").save(photo_file.with_name("mine.style"))
    result = run("from facesketch.cli import main; main()", *call.split(), cwd=photo_file.parent)
    assert result.returncode == 1
    assert f'pip install ".[{extra}]"' in result.stderr
    assert "Traceback" not in result.stderr
    assert sorted(path.name for path in photo_file.parent.iterdir()) == ["me.png", "mine.style"]


def test_the_typed_keywords_are_the_options():
    assert set(get_type_hints(options.SketchKeywords)) == {
        each.name for each in fields(options.SketchOptions)
    }
    assert set(get_type_hints(options.SaveKeywords)) == {each.name for each in fields(options.OutputOptions)}
