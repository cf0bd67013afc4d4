"""A study's file: its pictures, its participants, and each answer from the moment that it is given."""

import json
import os
import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from facesketch.errors import SettingError
from facesketch.evaluation.errors import StudyError
from facesketch.runtime.files import write_atomically
from facesketch.runtime.sqlite import database_uri
from facesketch.study.design import GROUP_SIZE, Design, Question, questions_for

FORMAT = 1
PHOTO, ARTIST = -1, -2  # sources of pictures, beside the methods' numbers
_APPLICATION = int.from_bytes(b"fsst")
_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that looks like another
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE study (design TEXT NOT NULL, methods TEXT NOT NULL, people TEXT NOT NULL);
CREATE TABLE pictures (person INTEGER, source INTEGER, png BLOB NOT NULL, PRIMARY KEY (person, source));
CREATE TABLE participants (id INTEGER PRIMARY KEY, code TEXT UNIQUE NOT NULL, artistic INTEGER NOT NULL);
CREATE TABLE questions (
    participant INTEGER REFERENCES participants, position INTEGER, question TEXT NOT NULL,
    shown INTEGER NOT NULL DEFAULT 0, choice INTEGER, seconds REAL, answered REAL,
    PRIMARY KEY (participant, position)
);
"""


class UnknownCodeError(StudyError):
    """No participant has this code."""


class AnswerError(StudyError):
    """An answer is not to the open question, or not one of its choices."""


@dataclass(frozen=True)
class Turn:
    """Where a participant stands."""

    question: Question | None = None  # None when they are done, or must wait
    position: int = 0
    number: int = 0  # of the question in this visit, from 1
    count: int = 0  # of this visit's questions
    opens: float | None = None  # when the later visit does


@dataclass(frozen=True)
class Answer:
    participant: int
    artistic: bool
    question: Question
    choice: int  # counted from 0
    seconds: float | None  # None if the question was shown more than once
    answered: float


def create(
    path: Path,
    design: Design,
    methods: Sequence[str],
    people: Sequence[str],
    pictures: Mapping[tuple[int, int], bytes],
) -> None:
    """`pictures` are PNGs by person and source."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(_SCHEMA)
        db.execute("INSERT INTO study VALUES (?, ?, ?)", [*map(json.dumps, (vars(design), methods, people))])
        db.executemany("INSERT INTO pictures VALUES (?, ?, ?)", [(*k, png) for k, png in pictures.items()])
        write_atomically(path, db.serialize(), overwrite=False)


class Study:
    """Every call is one transaction, so threads and processes may share a file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise StudyError(f"{path} is not a study file; `facesketch study create` makes one")
        with self._transaction() as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                raise StudyError(f"{path} is not a study file")
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise StudyError(f"{path} has format {version}, from a newer facesketch; upgrade")
            if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise ValueError("its pages are inconsistent")
            design, methods, people = map(json.loads, db.execute("SELECT * FROM study").fetchone())
            self.design = Design.parse(design)
            self.methods: list[str] = methods
            self.people: list[str] = people

    @contextmanager
    def _transaction(self, writes: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            uri = database_uri(self.path, "rw")
            with closing(sqlite3.connect(uri, timeout=30, uri=True)) as db, db:
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield db
        except sqlite3.OperationalError as error:
            raise StudyError(f"cannot use {self.path}: {error}") from error
        except (sqlite3.Error, SettingError, ValueError, TypeError) as error:
            raise StudyError(f"{self.path} is damaged, or not a study file ({error})") from error

    def check_writable(self) -> None:
        """So that the researcher, and not the first participant, learns that no answer can be stored."""
        with self._transaction(writes=True) as db:
            db.execute(f"PRAGMA user_version = {FORMAT}")

    def join(self, artistic: bool) -> str:
        """Enrol a participant, and return the code that brings them back."""
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
        with self._transaction(writes=True) as db:
            rotation = self._neediest_rotation(db)
            number = db.execute("INSERT INTO participants VALUES (NULL, ?, ?)", (code, artistic)).lastrowid
            asked = questions_for(number or 0, self.design, len(self.methods), rotation)
            db.executemany(
                "INSERT INTO questions (participant, position, question) VALUES (?, ?, ?)",
                [(number, at, json.dumps(asdict(question))) for at, question in enumerate(asked)],
            )
        return code

    def _neediest_rotation(self, db: sqlite3.Connection) -> int:
        """The one with the fewest participants who have answered. Those who joined after the last of them
        may be about to, as when a class starts together, and count half."""
        rotations = range(len(self.methods))
        answering, starting = Counter[int](), Counter[int]()
        first = "SELECT question, choice FROM questions WHERE position = 0 ORDER BY participant"
        for text, choice in db.execute(first):
            asked = Question(**json.loads(text))
            rotation = (asked.method - asked.person // GROUP_SIZE) % len(rotations)
            if choice is None:
                starting[rotation] += 1
            else:
                answering[rotation] += 1
                starting.clear()
        return min(rotations, key=lambda each: (answering[each] + starting[each] / 2, answering[each]))

    def show(self, code: str) -> Turn:
        """The participant's turn. Its question counts as shown."""
        with self._transaction(writes=True) as db:
            number, turn = self._turn(db, code)
            if turn.question:
                db.execute(
                    "UPDATE questions SET shown = shown + 1 WHERE participant = ? AND position = ?",
                    (number, turn.position),
                )
        return turn

    def answer(self, code: str, position: int, choice: int, seconds: float) -> None:
        """Store the answer to the open question. One that was stored is never changed."""
        with self._transaction(writes=True) as db:
            number, turn = self._turn(db, code)
            if not turn.question or position != turn.position:
                raise AnswerError("that question is not open")
            if not 0 <= choice < turn.question.choices:
                raise AnswerError(f"the choices are 0 to {turn.question.choices - 1}")
            db.execute(
                "UPDATE questions SET choice = ?, seconds = iif(shown = 1, ?, NULL), answered = ? "
                "WHERE participant = ? AND position = ?",
                (choice, seconds, time.time(), number, position),
            )

    def _turn(self, db: sqlite3.Connection, code: str) -> tuple[int, Turn]:
        rows = db.execute(
            "SELECT id, question, answered FROM participants JOIN questions ON id = participant "
            "WHERE code = ? ORDER BY position",
            (code.strip().upper(),),
        ).fetchall()
        if not rows:
            raise UnknownCodeError("no participant has that code")
        number, position = rows[0][0], sum(answered is not None for _, _, answered in rows)
        if position == len(rows):
            return number, Turn()
        asked = [Question(**json.loads(text)) for _, text, _ in rows]
        visit = [at for at, question in enumerate(asked) if question.visit == asked[position].visit]
        if visit[0] and time.time() < (opens := rows[visit[0] - 1][2] + self.design.days * 86_400):
            return number, Turn(opens=opens)
        return number, Turn(asked[position], position, position - visit[0] + 1, len(visit))

    def picture(self, person: int, source: int) -> bytes:
        with self._transaction() as db:
            query = "SELECT png FROM pictures WHERE person = ? AND source = ?"
            return db.execute(query, (person, source)).fetchone()[0]

    def answers(self) -> list[Answer]:
        with self._transaction() as db:
            rows = db.execute(
                "SELECT id, artistic, question, choice, seconds, answered FROM participants "
                "JOIN questions ON id = participant WHERE choice IS NOT NULL ORDER BY id, position"
            )
            given = [
                Answer(at, bool(art), Question(**json.loads(text)), *rest) for at, art, text, *rest in rows
            ]
            if not all(map(self._is_possible, given)):
                raise ValueError("an answer does not fit the study")
        return given

    def _is_possible(self, answer: Answer) -> bool:
        asked = answer.question
        return (
            asked.person in range(len(self.people))
            and asked.method in range(len(self.methods))
            and answer.choice in range(asked.choices)
            and (answer.seconds or 0) >= 0
            and 0 < answer.answered < 2**35
        )
