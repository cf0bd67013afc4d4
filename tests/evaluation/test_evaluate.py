import csv
import dataclasses
import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from browser import browser, page  # noqa: F401
from made_pairs import made_pair, write_outputs, write_pairs
from PIL import ExifTags, Image, ImageFilter, ImageOps
from typer.testing import CliRunner

from facesketch import OutputError, SettingError, Sketcher, Style
from facesketch.cli import app
from facesketch.evaluation import code, drawing
from facesketch.evaluation.datasets import find_data_sets
from facesketch.evaluation.errors import EvaluationError, LeakError, StudyError
from facesketch.evaluation.evaluate import evaluate as library_evaluate
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.protocols import arrange
from facesketch.evaluation.report.page import Cell
from facesketch.evaluation.tables import Table, to_latex
from facesketch.imaging import images, metrics
from facesketch.runtime.files import write_atomically
from facesketch.study.building import build
from facesketch.study.design import Design

QUICK = Plan(memory=False, learned=False)
LLE = "lle:overlap=4"
HOSTILE = "=1+1 <img src=x onerror=alert(1)> $x^$ &_%#{}"


def blurred(sketch):
    return sketch.filter(ImageFilter.GaussianBlur(3))


@pytest.fixture
def split(tmp_path):
    write_pairs(tmp_path / "set/train", range(10, 16))
    write_pairs(tmp_path / "set/test", range(3))
    return tmp_path / "set"


@pytest.fixture
def evaluate(tmp_path):
    """Runs the command in this process, and returns the results by data set."""

    def run(*arguments, status=0, output="report"):
        call = ["evaluate", "--no-memory", "--no-learned", "--json", "-o", tmp_path / output, *arguments]
        done = CliRunner().invoke(app, list(map(str, call)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout)["results"]

    return run


@pytest.fixture
def drawn(monkeypatch):
    """The style and the masked pair of every drawing."""
    calls, render = [], Sketcher.render

    def counted(self, portrait, progress=None, without=None):
        calls.append((self.style, without))
        return render(self, portrait, progress, without)

    monkeypatch.setattr(Sketcher, "render", counted)
    return calls


def test_a_split_scores_what_draw_would_give(split, tmp_path, command):
    done = command("evaluate", split, "--method", LLE, "--no-learned", "-o", tmp_path / "report")
    assert done.returncode == 0, done.stderr
    assert "the grey photo" in done.stdout and "a blank page" in done.stdout
    record = json.loads((tmp_path / "report/report.json").read_text())
    row = record["results"]["set"]["methods"][LLE]
    style = Style.from_folders(split / "train/photos", split / "train/sketches", aligned=True)
    sketch = Sketcher(style, "lle", {"overlap": 4}).draw(made_pair(1)[0], aligned=True)
    expected = metrics.scores(images.read_grey(sketch), images.read_grey(made_pair(1)[1]))
    assert row["pairs"]["01.png"] == pytest.approx(expected)
    assert row["fsim"]["low"] < row["fsim"]["mean"] < row["fsim"]["high"]
    assert row["seconds"] > 0 and (sys.platform != "linux" or 30 < row["megabytes"] < 2000)
    assert record["settings"]["methods"][LLE]["overlap"] == 4 and record["settings"]["seed"] == 0
    assert record["versions"]["numpy"] == np.__version__ and record["hardware"]["cores"]


def test_a_run_resumes_and_redraws_only_what_changed(split, tmp_path, evaluate, drawn, monkeypatch):
    def interrupted(path, content):
        write_atomically(path, content)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(drawing, "write_atomically", interrupted)
        library_evaluate(split, LLE, tmp_path / "report", QUICK)
    assert len(drawn) == 1
    first = evaluate(split, "--method", LLE)
    assert len(drawn) == 3
    assert evaluate(split, "--method", LLE) == first and len(drawn) == 3
    (stored,) = (tmp_path / "report/sketches").rglob("00.png")
    stored.write_bytes(stored.read_bytes()[:2000])
    made_pair(77)[0].save(split / "test/photos/01.png")
    evaluate(split, "--method", LLE)
    assert len(drawn) == 5
    evaluate(split, "--method", LLE, "--set", "patch=16")
    assert len(drawn) == 8


def test_a_study_refuses_a_folder_in_which_a_smaller_run_left_earlier_drawings(split, tmp_path, evaluate):
    methods = {"ours": tmp_path / "report/sketches/set/lle,overlap=4", "artist": split / "test/sketches"}
    evaluate(split, "--method", LLE)
    build(tmp_path / "one.study", split, methods, Design(groups=0, rated=2))
    evaluate(split, "--method", LLE, "--set", "patch=16", "--limit", 1)
    with pytest.raises(StudyError, match="mixes sketches"):
        build(tmp_path / "two.study", split, methods, Design(groups=0, rated=2))


def test_drawings_are_made_again_after_their_code_or_weights_change(
    split, tmp_path, evaluate, drawn, monkeypatch
):
    from facesketch.nets.torch_unet import UNet

    def drawings_after(edited=None, addition=""):
        if edited:
            (source / edited).write_text((source / edited).read_text() + addition)
        code.code_digest.cache_clear()
        drawn.clear()
        evaluate(split, "--method", "network", "--style", tmp_path / "mine.style", "--limit", 1)
        code.code_digest.cache_clear()
        return len(drawn)

    source = shutil.copytree(
        code.ROOT, tmp_path / "source", ignore=shutil.ignore_patterns("__pycache__", "*.style")
    )
    monkeypatch.setattr(code, "ROOT", source)
    for _ in range(2):
        Style("mine", weights={"network": UNet().export()}).save(tmp_path / "mine.style")
        assert drawings_after() == 1
    assert drawings_after("nets/unet.py", "# a comment\n") == 0
    assert drawings_after("methods/patch/lle.py", "CHANGED = True\n") == 0
    assert drawings_after("nets/unet.py", "CHANGED = True\n") == 1


def test_files_as_people_save_them_give_the_same_scores(tmp_path, evaluate):
    def scores(name):
        result = evaluate(tmp_path / name, "--method", tmp_path / "theirs")[name]
        return result["frame"], result["methods"]["theirs/"]["ssim"]

    write_outputs(tmp_path / "theirs", range(2), blurred)
    write_pairs(tmp_path / "clean", range(2))
    folder, exif = write_pairs(tmp_path / "réal [2]", range(2)), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    made_pair(0)[0].transpose(Image.Transpose.ROTATE_90).save(folder / "photos/00.png", exif=exif)
    Image.fromarray(np.asarray(made_pair(1)[1]).astype(np.uint16) * 257).save(folder / "sketches/01.TIF")
    (folder / "sketches/01.png").unlink()
    for junk in ".DS_Store", "._00.png", "Thumbs.db", "notes.txt":
        (folder / "photos" / junk).write_text("junk")
    assert scores("réal [2]") == scores("clean")


def test_a_refused_run_leaves_no_folder_and_a_full_disk_the_earlier_report(
    split, tmp_path, evaluate, monkeypatch
):
    theirs, write = write_outputs(tmp_path / "theirs", range(3)), Path.write_bytes
    with pytest.raises(EvaluationError, match="absent is not a folder"):
        evaluate(tmp_path / "absent", "--method", theirs)
    assert not (tmp_path / "report").exists()
    evaluate(split, "--method", theirs)
    before = {path: path.read_bytes() for path in (tmp_path / "report").iterdir()}

    def write_until_the_spreadsheets(path, content):
        if content.startswith(b"data_set"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_until_the_spreadsheets)
    with pytest.raises(OutputError, match="No space left"):
        evaluate(split, "--method", theirs, "--limit", 2)
    assert {path: path.read_bytes() for path in (tmp_path / "report").iterdir()} == before


def test_a_large_picture_is_kept_small_on_the_page():
    assert Cell(np.zeros((4000, 3000), np.float32)).picture.shape == (600, 450)


def test_latex_takes_any_name_and_any_number_of_rows(tmp_path):
    every = "".join(map(chr, range(0x2100)))
    names = ["é ő ß a--b 张", *(every[at : at + 40] for at in range(0, len(every), 40))]
    text = to_latex([Table(HOSTILE, ["name"], [[name] for name in [*names, "-1.5% (-2.0%, +1.0%)"]])])
    assert r"\'{e} \H{o} ß a-{}-b (U+5F20) \\" in text and text.count("continued") == len(names) // 24
    if shutil.which("pdflatex"):
        document = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}%s\end{document}"
        (tmp_path / "paper.tex").write_text(document % text, "utf-8")
        subprocess.run(["pdflatex", "-interaction=batchmode", "paper.tex"], cwd=tmp_path, check=True)


def test_leave_one_out_masks_a_pair_and_equals_a_style_without_it(tmp_path, evaluate, drawn):
    folder = write_pairs(tmp_path / "flat", range(7))
    result = evaluate(folder, "--method", LLE)["flat"]
    assert result["protocol"] == "leave-one-out"
    assert [without for _, without in drawn] == list(range(7)) and len({style for style, _ in drawn}) == 1
    others = write_pairs(tmp_path / "others/train", range(1, 7)).parent
    write_pairs(others / "test", [0])
    alone = evaluate(others, "--method", LLE)["others"]
    assert result["methods"][LLE]["pairs"]["00.png"] == pytest.approx(
        alone["methods"][LLE]["pairs"]["00.png"]
    )


def test_k_fold_tests_each_pair_once_with_all_the_other_folds(split):
    trial = arrange(*find_data_sets([split]), Plan(protocol="k-fold", folds=4), None)
    names = sorted(case.name for case in trial.cases)
    assert len(names) == 9 and sorted(case.name for fold in trial.folds for case in fold.cases) == names
    for fold in trial.folds:
        assert sorted(each.name for each in [*fold.style.pairs, *fold.cases]) == names


@pytest.mark.parametrize("protocol", ["k-fold", "leave-one-out"])
@pytest.mark.parametrize("start", [[], ["--style", "pencil"]])
def test_each_fold_is_trained_once_and_without_its_test_pairs(split, evaluate, monkeypatch, protocol, start):
    from facesketch.nets import torch_unet
    from facesketch.training import train as training

    learned, unit = [], "steps" if start else "minutes"

    def train(style, options, device):
        assert (options.from_scratch, getattr(options, unit)) == (not start, 3)
        learned.append({pair.name for pair in style.pairs})
        return dataclasses.replace(style, weights={"network": torch_unet.UNet().export()})

    monkeypatch.setattr(training, "train", train)
    for _ in range(2):
        result = evaluate(
            split / "test",
            "--method",
            "network",
            "--folds",
            3,
            f"--train-{unit}",
            3,
            "--protocol",
            protocol,
            *start,
        )
    names = set(result["set/test"]["methods"]["network"]["pairs"])
    assert sorted(sorted(names - each) for each in learned) == [["00.png"], ["01.png"], ["02.png"]]


def test_a_style_to_be_trained_learns_from_the_split(split):
    pencil, (data,) = Style.load("pencil"), find_data_sets([split])
    plain, trained = (arrange(data, Plan(train_minutes=minutes), pencil).folds[0].style for minutes in (0, 1))
    assert plain is pencil
    assert (len(trained.pairs), trained.weights) == (len(data.train), pencil.weights)


def test_a_renamed_and_resaved_training_photo_is_refused_by_name(split, evaluate, drawn):
    photo, sketch = made_pair(12)
    photo.save(split / "test/photos/twin.jpg", quality=40)
    sketch.save(split / "test/sketches/twin.png")
    with pytest.raises(LeakError, match=r"twin\.jpg: the style set learned from it"):
        evaluate(split, "--method", LLE)
    assert not drawn
    result = evaluate(split, "--method", LLE, "--skip-leaks")["set"]
    assert result["leaked"] == ["twin.jpg"] and {row["count"] for row in result["methods"].values()} == {3}


def test_what_weights_learned_from_is_a_leak_under_every_protocol(split):
    seen = Style.from_folders(split / "test/photos", split / "test/sketches", aligned=True)
    heir = Style("heir", weights={"network": b""}, inherited=seen.fingerprints[:1])
    trained = dataclasses.replace(seen, weights={"network": b""})
    for style in heir, trained:
        for protocol in "split", "leave-one-out", "k-fold":
            with pytest.raises(LeakError, match=r"00\.png"):
                arrange(*find_data_sets([split]), Plan(protocol=protocol), style)


def test_a_duplicate_is_a_leak_under_leave_one_out(tmp_path):
    write_pairs(write_pairs(tmp_path, range(3)), [1], "again.png")
    trial = arrange(*find_data_sets([tmp_path]), Plan(skip_leaks=True), None)
    assert trial.leaked == ["01.png", "again.png"]


def test_ordinary_photos_are_scored_in_their_own_frame_or_on_the_canvas(astronaut, tmp_path, evaluate):
    photo = Image.fromarray(astronaut)
    for name, picture in ("photos", photo), ("sketches", photo.convert("L")), ("copies", photo):
        (tmp_path / "set" / name).mkdir(parents=True)
        picture.save(tmp_path / "set" / name / "a.png")
    for frame, used in ("auto", "photo"), ("canvas", "canvas"):
        result = evaluate(tmp_path / "set", "--method", tmp_path / "set/copies", "--frame", frame)["set"]
        assert result["frame"] == used and result["methods"]["copies/"]["ssim"]["mean"] > 0.995
    style = Style.from_folders(tmp_path / "set/photos", tmp_path / "set/sketches")
    photo.crop((20, 5, 480, 400)).resize((345, 296)).save(tmp_path / "set/photos/a.png")
    with pytest.raises(LeakError):
        arrange(*find_data_sets([tmp_path / "set"]), Plan(), style)


def test_a_blank_page_is_recognised_by_chance_alone_in_the_photos_frame(astronaut, tmp_path, evaluate):
    for side in "photos", "sketches":
        (tmp_path / "set" / side).mkdir(parents=True)
        for turn in 0, 7, 15:
            Image.fromarray(astronaut[:300, 80:380]).rotate(turn).save(
                tmp_path / "set" / side / f"{turn}.png"
            )
    result = evaluate(tmp_path / "set", "--method", tmp_path / "set/sketches")["set"]
    assert result["methods"]["a blank page"]["pca_curve"] == pytest.approx([1 / 3, 2 / 3, 1])
    assert result["methods"]["a blank page"]["pca"]["high"] == pytest.approx(1 / 3)


def test_outputs_go_to_the_data_set_of_their_name(tmp_path, evaluate):
    sets = [write_pairs(tmp_path / name, range(8)) for name in ("a", "b")]
    write_outputs(tmp_path / "good/a", range(8))
    write_outputs(tmp_path / "good/b", range(8))
    write_outputs(tmp_path / "soft/a", range(7), blurred)
    results = evaluate(*sets, "--method", tmp_path / "good", "--method", tmp_path / "soft")
    counts = {
        name: {k: row["count"] for k, row in r["methods"].items() if "/" in k} for name, r in results.items()
    }
    assert counts == {"a": {"good/": 8, "soft/": 7}, "b": {"good/": 8}, "a + b": {"good/": 16}}
    good, blank = (results["a"]["methods"][name] for name in ("good/", "a blank page"))
    assert (good["ssim"]["mean"], good["pca"]["mean"], blank["pca"]["mean"]) == pytest.approx((1, 1, 1 / 8))
    gap = results["a"]["differences"][0]
    assert (gap["first"], gap["second"], gap["count"]) == ("good/", "soft/", 7) and gap["difference"][
        "low"
    ] > 0
    assert evaluate(sets[0], "--method", tmp_path / "soft", "--common")["a"]["tested"] == 7
    with pytest.raises(EvaluationError, match="folder of its name"):
        evaluate(*sets, "--method", write_outputs(tmp_path / "loose", range(8)))


def test_bad_files_are_named_and_the_rest_is_scored(split, tmp_path, evaluate):
    outputs = write_outputs(tmp_path / "theirs", range(3))
    Image.new("L", (64, 64)).save(outputs / "00.png")
    (split / "test/sketches/01.png").write_text("not a picture")
    result = evaluate(split, "--method", outputs, status=1)["set"]
    assert set(result["failed"]) == {str(outputs / "00.png"), str(split / "test/sketches/01.png")}
    assert list(result["methods"]["theirs/"]["pairs"]) == ["02.png"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "nothing"], "neither a folder of outputs nor a method"),
        (["--method", "lle", "--method", "lle"], "given twice"),
        (["--method", "lle:patch"], "KEY=VALUE"),
        (["--method", "lle", "--set", "colour=red"], "none of the methods has the setting 'colour'"),
        (["--method", "network"], "give --style"),
        (["--method", "lle", "--folds", "50"], "50 folds need as many pairs"),
        (["--method", "lle", "--folds", "2", "--protocol", "leave-one-out"], "--folds belongs to k-fold"),
        (["--protocol", "guess"], "protocol must be one of"),
        (["--protocol", "gallery", "--method", "lle"], "takes no --method"),
    ],
)
def test_wrong_calls(split, evaluate, arguments, message):
    with pytest.raises(SettingError, match=message):
        evaluate(split, *arguments)


def test_a_report_never_lands_on_other_files(split, evaluate):
    with pytest.raises(OutputError, match="sketches exists and is not from a report"):
        evaluate(split, "--method", LLE, output="set/test")
    with pytest.raises(OutputError, match="is a file"):
        evaluate(split, "--method", LLE, output="set/test/photos/00.png")


def test_a_cluster_gives_the_same_scores(split, evaluate):
    here = evaluate(split, "--method", LLE)["set"]["methods"][LLE]["pairs"]
    there = evaluate(split, "--method", LLE, "--cluster", "local:1", output="other")
    assert there["set"]["methods"][LLE]["pairs"] == here


def test_names_stay_text_in_every_file(tmp_path, evaluate, page):  # noqa: F811
    name = "=2+{}<b>.png"
    folder = write_pairs(tmp_path / HOSTILE, range(3), name)
    evaluate(folder, "--method", write_outputs(tmp_path / "out" / f"_{HOSTILE}", range(3), blurred, name))
    report = tmp_path / "report"
    with (report / "scores.csv").open(newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["data_set"], row["pair"]) == (f"'{HOSTILE}", "'=2+0<b>.png") and float(row["ssim"]) < 1
    assert r"\$x\textasciicircum{}\$ \&\_\%\#\{\}/ & 3 &" in (report / "tables.tex").read_text()
    page.goto(shutil.copy(report / "report.html", tmp_path / "alone.html").as_uri())
    assert page.locator("h2").first.inner_text() == HOSTILE and not page.locator("b, [onerror]").count()
    assert page.evaluate("[...document.images].every(i => i.src.startsWith('data:') && i.naturalWidth)")
    assert page.locator(".chart img").count() == 1 and page.locator(".magnified").count() == 18


def test_the_gallery_protocol(astronaut, tmp_path, evaluate):
    folder = write_pairs(tmp_path / "set", [0])
    photo = Image.fromarray(astronaut)
    photo.save(folder / "photos/her.png")
    ImageOps.grayscale(photo).save(folder / "sketches/her.png")
    results = evaluate(folder, "--protocol", "gallery", "--distractors", folder / "photos", status=1)
    assert results["set"]["ranks"] == {"00.png": None, "her.png": 1}
    assert results["set"]["rank_1"]["mean"] == results["set"]["curve"][-1] == 0.5
    assert json.loads((tmp_path / "report/report.json").read_text())["gallery_size"] == 2


def test_a_peers_scores_are_those_of_outside_implementations(data, evaluate):
    row = evaluate(data / "cuhk", "--method", data / "peers/pcf")["cuhk"]["methods"]["pcf/"]
    means = [row[name]["mean"] for name in (*metrics.NAMES, "pca")]
    assert means == pytest.approx([0.6144, 0.7050, 0.7325, 0.5066, 0.93], abs=1e-4)
