import os

import pytest
from made_pairs import write_outputs, write_pairs
from PIL import Image

from facesketch import OutputError
from facesketch.evaluation.errors import EvaluationError
from facesketch.evaluation.evaluate import evaluate
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.report.folder import SCORE_FILES, SEARCH_FILES, reserved, write_files

QUICK = Plan(memory=False, learned=False)


def report(folder, names, content=b"ours"):
    with reserved(folder, names):
        write_files(folder, dict.fromkeys(names, content))


def test_a_failed_run_gives_no_right_to_a_folder(tmp_path):
    with pytest.raises(EvaluationError):
        evaluate(tmp_path / "absent", "lle", tmp_path, QUICK)
    assert not os.listdir(tmp_path)  # noqa: PTH208
    (tmp_path / "ranks.csv").write_text("mine")
    report(tmp_path, SCORE_FILES)
    with pytest.raises(OutputError, match=r"ranks\.csv exists and is not from a report"):
        report(tmp_path, SEARCH_FILES)
    assert (tmp_path / "ranks.csv").read_text() == "mine"


def test_a_report_replaces_another_protocols_but_not_what_was_edited(tmp_path):
    report(tmp_path, SCORE_FILES)
    (tmp_path / "summary.csv").write_text("edited")
    report(tmp_path, SEARCH_FILES, b"later")
    left = {path.name: path.read_text() for path in tmp_path.glob("[!.]*")}
    assert left == dict.fromkeys(SEARCH_FILES, "later") | {"summary.csv": "edited"}
    with pytest.raises(OutputError, match="was edited"):
        report(tmp_path, SCORE_FILES)


def test_a_file_that_arrives_during_the_run_is_kept(tmp_path):
    with pytest.raises(OutputError, match=r"tables\.tex"), reserved(tmp_path, SCORE_FILES):
        (tmp_path / "tables.tex").write_text("mine")
        write_files(tmp_path, dict.fromkeys(SCORE_FILES, b"ours"))
    assert [path.read_text() for path in tmp_path.iterdir() if path.suffix == ".tex"] == ["mine"]


def test_a_report_of_the_first_release_is_replaced_but_not_a_file_put_beside_it(tmp_path):
    for name in *SCORE_FILES, "ranks.csv":
        (tmp_path / name).write_text('{"versions": {"facesketch": "0.1.0"}}')
        os.utime(tmp_path / name, (0, 1000 + 60 * (name == "ranks.csv")))
    (tmp_path / ".facesketch-report").touch()
    report(tmp_path, SCORE_FILES)
    assert (tmp_path / "scores.csv").read_text() == "ours" and (tmp_path / "ranks.csv").exists()


def test_a_second_run_into_one_folder_is_refused(tmp_path):
    data, theirs = write_pairs(tmp_path / "set", [0]), str(write_outputs(tmp_path / "theirs", [0]))
    with reserved(tmp_path / "out", SCORE_FILES), pytest.raises(OutputError, match="another run"):
        evaluate(data, theirs, tmp_path / "out", QUICK)
    assert evaluate(data, theirs, tmp_path / "out", QUICK).page.exists()


def test_a_picture_among_the_drawings_is_kept(tmp_path):
    write_pairs(tmp_path / "set/train", range(10, 16))
    write_pairs(tmp_path / "set/test", [0])
    report(tmp_path / "out", SCORE_FILES)
    mine = (
        write_outputs(tmp_path / "out/sketches/set/lle", [0], lambda sketch: sketch.resize((9, 9))) / "00.png"
    )
    with pytest.raises(OutputError, match="no evaluation drew it"):
        evaluate(tmp_path / "set", "lle", tmp_path / "out", QUICK)
    with Image.open(mine) as kept:
        assert kept.size == (9, 9)
