import json

import numpy as np
import pytest
from made_pairs import made_pair, write_outputs, write_pairs
from PIL import Image, ImageFilter
from typer.testing import CliRunner

from facesketch import SAMPLE, SettingError, Sketcher
from facesketch.cli import app
from facesketch.evaluation.evaluate import evaluate
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.scoring import score, score_files
from facesketch.evaluation.statistics import kernel_distance
from facesketch.imaging import images
from facesketch.nets.lpips import lpips
from facesketch.runtime import extras


def small(sketch):
    return sketch.resize((48, 48))


def small_and_blurred(sketch):
    return small(sketch).filter(ImageFilter.GaussianBlur(3))


def test_the_kernel_distance_follows_its_definition():
    x, y = np.random.default_rng(0).normal(size=(2, 7, 5))

    def k(a, b):
        return (a @ b / 5 + 1) ** 3

    terms = [k(x[i], x[j]) + k(y[i], y[j]) - 2 * k(x[i], y[j]) for i, j in np.ndindex(7, 7) if i != j]
    assert kernel_distance(x, y).mean == pytest.approx(np.mean(terms))
    assert kernel_distance(x, x) == pytest.approx((0, 0, 0), abs=1e-12)


@pytest.mark.parametrize("count", [10, 100])
def test_the_kernel_distance_of_like_sets_is_zero_however_few_and_alike_their_pairs(count):
    people, *noise = np.random.default_rng(0).normal(size=(3, 60, count, 16))
    found = [kernel_distance(x, y).mean for x, y in zip(people + noise[0], people + noise[1], strict=True)]
    assert abs(np.mean(found)) < 3 * np.std(found) / 60**0.5
    assert kernel_distance(people[0], people[0] + 2 + noise[0][0]).low > 0


def test_score_gives_lpips_by_file_and_dino_for_the_set(tmp_path):
    artist = write_outputs(tmp_path / "artist", range(2), small)
    soft = write_outputs(tmp_path / "soft", range(2), small_and_blurred)
    record = json.loads(CliRunner().invoke(app, ["score", str(soft), str(artist), "--json"]).stdout)
    expected = lpips(*(images.read_grey(folder / "01.png") for folder in (soft, artist)))
    assert record["files"][1]["lpips"] == pytest.approx(expected) and record["mean"]["dino"] > 0
    one = score_files(artist / "00.png", artist / "00.png")
    assert one.mean["lpips"] == 0 and list(one.missing) == ["dino"]


def test_without_the_neural_extra_the_other_scores_are_given_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "installed", lambda extra: extra != "neural")
    data = write_pairs(tmp_path / "set", range(2))
    done = CliRunner().invoke(app, ["score", *[str(data / "sketches")] * 2, "--json"])
    assert json.loads(done.stdout)["mean"] == pytest.approx(score(*[made_pair(0)[1]] * 2))
    assert '".[neural]"' in json.loads(done.stdout)["missing"]["lpips"] and done.exit_code == 0
    (table,) = evaluate(data, str(data / "sketches"), tmp_path / "report").tables
    assert "Blank for LPIPS and dino: a learned score needs the neural extra" in table.note


def test_the_report_has_the_learned_scores_and_a_reason_for_each_blank(tmp_path):
    data = write_pairs(tmp_path / "set", range(2))
    report = evaluate(data, f"Copy={data / 'sketches'}", tmp_path / "report")
    rows = report.record["results"]["set"]["methods"]
    for name in "lpips", "dino":
        assert rows["Copy"][name]["mean"] == pytest.approx(0, abs=1e-9)
        assert rows["a blank page"][name]["mean"] > 0.1
    (table,) = report.tables
    blank = [title for title, *cells in zip(table.header, *table.rows, strict=True) if "–" in cells]
    assert blank == ["NLDA rank 1", "seconds", "MB"]
    assert all(f"Blank for {title}: " in report.page.read_text() for title in blank)


def test_outputs_of_another_size_are_resized_on_request_and_the_report_says_so(tmp_path):
    data = write_pairs(tmp_path / "set", range(2))
    theirs = write_outputs(tmp_path / "a=b", range(2), lambda sketch: sketch.resize((256, 256)))
    refused = evaluate(data, str(theirs), tmp_path / "report", Plan(learned=False))
    assert len(refused.failed) == 2 and all("--resize" in why for why in refused.failed.values())
    report = evaluate(data, f"Theirs={theirs}", tmp_path / "report", Plan(learned=False, resize=True))
    row = report.record["results"]["set"]["methods"]["Theirs"]
    assert row["ssim"]["mean"] > 0.99 and row["resized"] == {"256×256": 2}
    assert "Theirs: 2 outputs were resized from 256×256." in report.page.read_text()
    assert score_files(theirs, data / "sketches", False, resize=True).mean["ssim"] == row["ssim"]["mean"]


@pytest.mark.parametrize("names", [("A", "A"), ("lle", "a blank page")])
def test_two_rows_never_share_a_name(tmp_path, names):
    with pytest.raises(SettingError, match="given twice"):
        evaluate(tmp_path, [f"{names[0]}={tmp_path}", f"{names[1]}={tmp_path}/."], tmp_path / "report")


def test_the_print_is_scored_beside_the_tone(tmp_path):
    photo = Image.open(SAMPLE).crop((130, 0, 330, 250))
    printed = Sketcher().draw(photo, frame="photo", size=1250).convert("L").reduce(5)
    for side, picture in ("photos", photo), ("sketches", printed):
        (tmp_path / "set" / side).mkdir(parents=True)
        picture.save(tmp_path / "set" / side / "a.png")
    plan = Plan(learned=False, memory=False, printed=True)
    report = evaluate(tmp_path / "set", (), tmp_path / "report", plan, "pencil")
    rows = report.record["results"]["set"]["methods"]
    assert rows["network, printed"]["ssim"]["mean"] > 0.999 > 0.95 > rows["network"]["ssim"]["mean"]


def test_drawings_beside_their_photos_are_scored_and_not_the_photos(tmp_path):
    data = write_pairs(tmp_path / "set", range(2))
    drawn = write_outputs(data / "photos", range(2), name="{:02}.sketch.png")
    assert score_files(drawn, data / "sketches", learned=False).mean["ssim"] == pytest.approx(1)
    report = evaluate(data, f"Ours={drawn}", tmp_path / "report", Plan(learned=False))
    assert report.record["results"]["set"]["methods"]["Ours"]["ssim"]["mean"] == pytest.approx(1)
