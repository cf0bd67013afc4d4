"""The manual's examples run, in order, in a folder that holds the files they name."""

import re
import shlex
from pathlib import Path

import pytest
from PIL import Image

import facesketch
from facesketch import Style
from facesketch.imaging import images

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"docs/{name}.md" for name in ("drawing", "styles", "galleries", "files", "batches"))],
)
def test_examples_run(page, astronaut, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(astronaut).save("me.jpg")
    for folder in "photos", "sketches":
        Path(folder).mkdir()
    for pair in Style.load("pencil").pairs[:4]:
        Path("photos", f"{pair.name}.png").write_bytes(pair.photo.png)
        Path("sketches", f"{pair.name}.png").write_bytes(pair.sketch.png)
    names = sorted(path.name for path in Path("photos").iterdir())
    rows = [f"{index // 2},photos/{name},sketches/{name}" for index, name in enumerate(names)]
    Path("people.csv").write_text("\n".join(["person,photo,sketch", *rows]))
    images.to_image(pair.canvas_sketch).resize((280, 380)).save("sketch.jpg")  # eyes where the manual says
    ran = 0
    for language, block in re.findall(
        r"```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL
    ):
        if language == "python":
            exec(block, {})
            ran += 1
            continue
        for line in block.replace("--minutes 10", "--minutes 0.01").splitlines():
            if line.startswith("facesketch ") and " serve" not in line:
                result = command(*shlex.split(line, comments=True)[1:])
                assert result.returncode == 0, f"{line}\n{result.stderr}"
                ran += 1
    assert ran


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_public_name_is_in_the_reference():
    page = (ROOT / "docs/library.md").read_text("utf-8")
    assert [name for name in facesketch.__all__ if not re.search(rf"`{name}\b", page)] == []
