"""Writes the folder 0.1.0 with that release's own code (commit 7a329a3), from the sample photo alone.

    PYTHONPATH=RELEASE/src python tests/released/make_fixtures.py src/facesketch/sample.png

It stands here as the record of what the files hold. They are never written again.
"""

import dataclasses
import json
import sys
import tempfile
from pathlib import Path

from facesketch.evaluation.study import analysis, building
from facesketch.evaluation.study.design import Design
from facesketch.evaluation.study.store import Study
from PIL import Image, ImageChops, ImageFilter, ImageOps

import facesketch
from facesketch.methods.network import training

HERE = Path(__file__).parent / facesketch.__version__
WORK = Path(tempfile.gettempdir(), "released")
SAMPLE = Image.open(sys.argv[1]).convert("RGB")
HEAD = SAMPLE.crop((105, 0, 345, 300))


def lines(photo, radius=3):
    """Stands in for an artist."""
    grey = photo.convert("L")
    return ImageOps.invert(ImageChops.subtract(grey.filter(ImageFilter.GaussianBlur(radius)), grey, 0.3))


def write(folder, pictures):
    folder.mkdir(parents=True)
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number}.png")
    return folder


def views(count, size):
    turned = [HEAD.rotate(3 * number, Image.Resampling.BICUBIC).resize(size) for number in range(count)]
    return [ImageOps.mirror(view) if number % 2 else view for number, view in enumerate(turned)]


def style():
    photos = views(4, (160, 200))
    built = facesketch.Style.from_folders(
        write(WORK / "style/photos", photos), write(WORK / "style/sketches", map(lines, photos))
    )
    built = dataclasses.replace(built, name="sample", description="Edges, café", licence="public domain")
    trained = training.train(built, training.TrainingOptions(minutes=0.5, from_scratch=True))
    trained.save(HERE / "sample.style")
    trained = facesketch.Style.load(HERE / "sample.style")
    facesketch.draw(trained.pairs[0].canvas_photo, trained, aligned=True).save(HERE / "aligned.png")
    return {"fingerprints": trained.fingerprints}


def gallery():
    couple = Image.new("RGB", (480, 300))
    couple.paste(HEAD), couple.paste(ImageOps.mirror(HEAD), (240, 0))
    folder = write(WORK / "photos", [HEAD, couple])
    (folder / "1.png").rename(folder / "café.png")
    made = facesketch.Gallery(HERE / "sample.gallery")
    made.add(folder)
    lines(HEAD).save(HERE / "query.png")
    matches = [(match.photo, match.face, match.score) for match in made.search(HERE / "query.png")]
    return {"entries": made.entries(), "matches": matches}


def study():
    """Of three participants, one finished, one stopped midway and one has answered nothing."""
    photos = views(6, (48, 60))
    write(WORK / "study/photos", photos), write(WORK / "study/sketches", map(lines, photos))
    methods = {
        name: write(WORK / name, [lines(photo, radius) for photo in photos])
        for name, radius in (("thin", 1), ("thick", 5))
    }
    building.build(HERE / "sample.study", WORK / "study", methods, Design(groups=1, rated=1, days=0))
    made = Study(HERE / "sample.study")
    codes = [made.join(artistic) for artistic in (True, False, False)]
    for code, count in zip(codes, (29, 17, 0), strict=True):
        for number in range(count):
            turn = made.show(code)
            made.answer(code, turn.position, number % turn.question.choices, 1 + number / 4)
    (HERE / "answers.csv").write_text(analysis.answers_csv(made), "utf-8", newline="")
    return {"codes": codes}


(HERE / "expected.json").write_text(json.dumps(style() | gallery() | study(), indent=1) + "\n")
