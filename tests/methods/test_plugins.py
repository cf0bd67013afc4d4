import re
import sys
import tomllib
from pathlib import Path

import pytest
from made_pairs import write_pairs

from facesketch import SAMPLE, Sketcher
from facesketch.evaluation.code import code_digest
from facesketch.evaluation.evaluate import evaluate
from facesketch.evaluation.plan import Plan
from facesketch.imaging import images
from facesketch.methods import METHODS, plugins

GUIDE = Path(__file__).parents[2] / "docs/plugins.md"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs the guide's example, with any further entry points."""

    def install(**others):
        blocks = dict(re.findall(r"```(\w+)\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL))
        (tmp_path / "dodge.py").write_text(blocks["python"], "utf-8")
        points = tomllib.loads(blocks["toml"])["project"]["entry-points"]["facesketch.methods"] | others
        (info := tmp_path / "dodge-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: dodge\nVersion: 1\n")
        lines = ["[facesketch.methods]", *map(" = ".join, points.items())]
        (info / "entry_points.txt").write_text("\n".join(lines))
        monkeypatch.syspath_prepend(tmp_path)
        plugins.plugins.cache_clear()

    yield install
    sys.modules.pop("dodge", None)
    plugins.plugins.cache_clear()


def test_the_guides_example_draws_and_is_evaluated(install, tmp_path):
    install()
    thin, thick = (
        Sketcher(method="dodge", settings={"blur": blur}).draw(SAMPLE, size=200) for blur in (1, 8)
    )
    assert images.read_grey(thin).mean() > images.read_grey(thick).mean()
    data = write_pairs(tmp_path / "set", range(2))
    report = evaluate(data, "dodge:blur=3", tmp_path / "report", Plan(learned=False, memory=False))
    assert report.record["results"]["set"]["methods"]["dodge:blur=3"]["count"] == 2


def test_an_edited_plugin_has_another_digest(install, tmp_path):
    install()
    module = METHODS["dodge"].load().__module__
    before = code_digest.__wrapped__(module)
    (tmp_path / "dodge.py").write_text("CHANGED = True")
    assert code_digest.__wrapped__(module) != before


def test_a_broken_plugin_is_left_out_and_none_replaces_ours(install):
    install(broken="absent_module:Method", other="pathlib:Path", lle="dodge:Dodge")
    with pytest.warns(UserWarning, match="is left out") as warned:
        names = list(METHODS)
    assert len(warned) == 2 and names[-1] == "dodge" and not {"broken", "other"} & set(names)
    assert METHODS["lle"].load().__name__ == "Lle"
