"""A small study of made-up pictures."""

import sqlite3
from contextlib import closing

from made_pairs import write_outputs, write_pairs
from PIL import ImageOps

from facesketch.study import Design, Study, build


def study_sources(root):
    methods = {
        "=secret": write_outputs(root / "one", range(7), ImageOps.invert),
        "hidden": write_outputs(root / "two", range(6), lambda sketch: sketch.convert("RGB")),
    }
    return write_pairs(root / "set", range(8)), methods


def small_study(sources, path):
    build(path, *sources, Design(groups=1, rated=1))
    return Study(path)


def ten_days_pass(study):
    with closing(sqlite3.connect(study.path)) as db, db:
        db.execute("UPDATE questions SET answered = answered - 10 * 86400")
