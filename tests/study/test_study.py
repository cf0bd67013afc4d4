import csv
import io
import json
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from made_study import ten_days_pass
from PIL import Image

from facesketch import OutputError
from facesketch.evaluation.errors import StudyError
from facesketch.study import analysis
from facesketch.study.app import create_app
from facesketch.study.building import build
from facesketch.study.design import Design, questions_for
from facesketch.study.store import AnswerError, Study


def right_choice(question):
    return next(choice for choice in range(5) if question.is_right(choice))


def take_part(study, code, choose, seconds=1.0):
    while (turn := study.show(code)).question:
        study.answer(code, turn.position, choose(turn.question), seconds)
    return turn


def test_methods_rotate_and_orders_differ():
    schedules = [questions_for(participant, Design(), 3, participant % 3) for participant in range(1, 31)]
    identified = [[q for q in asked if q.kind == "identify" and q.visit == 1] for asked in schedules]
    shown = Counter((q.person, q.method) for asked in identified for q in asked)
    assert len(shown) == 15 * 3 and set(shown.values()) == {10}
    assert len({tuple(q.person for q in asked) for asked in identified}) == 30
    assert min(Counter(right_choice(q) for asked in identified for q in asked).values()) > 65
    for asked in schedules:
        assert len({(q.person, q.method, q.name) for q in asked if q.person < 15}) == 15
        rated = [(q.kind, q.person, q.method) for q in asked if q.person >= 15]
        assert len(rated) == len(set(rated)) == 2 * 6 * 3


def first_methods(study):
    """How many participants answered in each method's hand."""
    given = {answer.participant: answer.question.method for answer in study.answers()}
    return Counter(given.values())


@pytest.mark.parametrize("idle", [1, 2])
def test_methods_are_balanced_among_those_who_answer(study, idle):
    for _ in range(6):
        for _ in range(idle):
            study.show(study.join(False))
        study.answer(study.join(False), 0, 0, 1)
    assert first_methods(study) == {0: 3, 1: 3}
    for code in [study.join(False) for _ in range(10)]:  # a class that starts together
        study.answer(code, 0, 0, 1)
    assert first_methods(study) == {0: 8, 1: 8}


def test_the_tables_hold_what_scripted_participants_answered(study):
    def answers(points, forgets):
        def choose(question):
            if question.options:
                return (
                    right_choice(question) + (question.kind == "recall" and question.person < forgets)
                ) % 5
            return 2 * question.method if question.kind == "attractiveness" else points - 1 + question.method

        return choose

    codes = [study.join(artistic) for artistic in (True, False, True)]
    for code, points, seconds in zip(codes, (8, 2, 4), (1.0, 5.0, 2.0), strict=True):
        assert take_part(study, code, answers(points, 1), seconds).opens > time.time() + 9.9 * 86_400
    ten_days_pass(study)
    assert take_part(study, codes[0], answers(0, 3), 4.0).opens is None
    recognition, artists, others = analysis.tables(Study(study.path))
    assert recognition.rows == [
        ["1", "=secret", "2", "1.50", "100%", "80%", "1", "4.00", "100%", "40%", "Low"],
        ["1", "hidden", "1", "5.00", "100%", "80%", "0", "–", "–", "–", "High"],
    ]
    assert artists.rows[1] == ["structure", "hidden", "2", "7.00", "2.83", "5.00", "9.00"]
    assert others.rows[2] == ["style", "=secret", "1", "2.00", "–", "–", "–"]
    rows = list(csv.DictReader(io.StringIO(analysis.answers_csv(study))))
    assert len(rows) == 3 * 19 + 10 and {row["method"] for row in rows} == {"'=secret", "hidden"}


def test_an_answer_stands_and_a_second_look_is_not_timed(study):
    code = study.join(False)
    study.show(code)
    study.show(code)
    study.answer(code, 0, 3, 0.1)
    for position, choice in (0, 1), (2, 1), (1, 5), (1, -1):
        with pytest.raises(AnswerError):
            study.answer(code, position, choice, 1)
    assert [(answer.choice, answer.seconds) for answer in Study(study.path).answers()] == [(3, None)]


def test_the_page_learns_nothing_of_methods_or_right_answers(study):
    client = TestClient(create_app(study))
    code = client.post("/api/join", json={"artistic": True}).json()["code"]
    while "choices" in (turn := client.post("/api/next", json={"code": code}).json()):
        assert set(turn) == {"position", "number", "count", "kind", "shown", "choices"}
        assert all(set(choice) in ({"text"}, {"picture"}) for choice in turn["choices"])
        assert "secret" not in str(turn) and "hidden" not in str(turn)
        answer = {"code": code, "position": turn["position"], "choice": 0, "seconds": 1}
        assert client.post("/api/answer", json=answer).status_code == 204
    assert turn["kind"] == "wait"
    assert client.post("/api/answer", json=answer | {"position": 19}).status_code == 409
    assert client.post("/api/answer", json=answer | {"seconds": -1}).status_code == 422
    assert client.post("/api/next", json={"code": "' OR ''='"}).status_code == 404
    pictures = [Image.open(io.BytesIO(study.picture(0, method))) for method in (0, 1)]
    assert [(p.mode, p.size, p.info) for p in pictures] == [("L", (200, 250), {})] * 2


def test_studies_that_cannot_be_made(sources, study, tmp_path):
    with pytest.raises(OutputError, match="may hold answers"):
        build(study.path, *sources, Design(groups=1, rated=1))
    with pytest.raises(StudyError, match="needs 21 people, but only 6"):
        build(tmp_path / "large.study", *sources, Design())
    assert [path.name for path in tmp_path.iterdir()] == ["my.study"]


def test_damaged_and_newer_files(study, tmp_path):
    for content in b"", b"some text, and enough of it" * 9, study.path.read_bytes()[:30_000]:
        (tmp_path / "bad.study").write_bytes(content)
        with pytest.raises(StudyError, match=r"bad\.study is .*not a study file"):
            Study(tmp_path / "bad.study")
    with closing(sqlite3.connect(study.path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(StudyError, match="newer facesketch"):
        Study(study.path)


def test_random_damage_raises_nothing_but_study_errors(study, tmp_path):
    code = study.join(True)
    take_part(study, code, lambda question: 0)
    with closing(sqlite3.connect(study.path)) as db:
        db.executescript("UPDATE pictures SET png = x'00'; VACUUM")  # so that the damage lands on the tables
    whole, rng, refused = study.path.read_bytes(), random.Random(0), 0
    used = [at for at, byte in enumerate(whole) if byte]
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[rng.choice(used)] ^= 1 << rng.randrange(8)
        (tmp_path / "bad.study").write_bytes(damaged)
        try:
            opened = Study(tmp_path / "bad.study")
            analysis.answers_csv(opened)
            analysis.tables(opened)
        except StudyError:
            refused += 1
    assert refused


def test_the_commands_before_anyone_took_part(sources, command, tmp_path):
    folder, methods = sources
    file, named = tmp_path / "new.study", [f"ours={methods['hidden']}", methods["=secret"]]
    assert command("study", "create", file, folder, *named, "--groups", 0, "--rated", 2).returncode == 0
    tables = json.loads(command("study", "analyse", file, "--json").stdout)
    assert [table["title"][:7] for table in tables] == ["Table 4", "Table 5"]
    assert [row[1:4] for row in tables[0]["rows"][:2]] == [["ours", "0", "–"], ["one", "0", "–"]]
