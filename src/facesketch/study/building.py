"""Makes a study from a data set and each method's sketches of it."""

import os
from collections.abc import Mapping
from pathlib import Path

from facesketch.errors import ImageError, OutputError, SettingError
from facesketch.evaluation.datasets import Case, find_data_sets, read_cases, subset
from facesketch.evaluation.drawing import run_of
from facesketch.evaluation.errors import StudyError
from facesketch.evaluation.pictures import for_page, to_png
from facesketch.evaluation.systems import OutputFolder
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey
from facesketch.study import store
from facesketch.study.design import Design


def build(path: Path, data_set: Path, methods: Mapping[str, Path], design: Design) -> None:
    """The people are a seeded choice of the test pairs that every method drew."""
    if os.path.lexists(path):
        raise OutputError(f"{path} exists, and may hold answers; choose another name")
    if len(methods) < 2:
        raise SettingError("a study compares at least two methods")
    (data,) = find_data_sets([data_set])
    drawn = []
    for label, folder in methods.items():
        drawn.append(OutputFolder(label, folder).of(data))
        if not drawn[-1]:
            raise StudyError(f"{folder} holds no sketch that is named after a test photo of {data_set}")
        if len(set(map(run_of, drawn[-1].values()))) > 1:
            raise StudyError(
                f"{folder} mixes sketches from runs with different settings, styles or code; "
                "evaluate again into a new folder"
            )
    shared = [files for files in data.test if all(files.name in sketches for sketches in drawn)]
    if len(shared) < design.people:
        raise StudyError(
            f"the study needs {design.people} people, but only {len(shared)} of {data_set} were drawn by "
            "every method; lower --groups or --rated"
        )
    cases, failed = read_cases(subset(shared, design.people, design.seed), data.natural_frame())
    for file, reason in failed.items():
        raise StudyError(f"{file}: {reason}")
    pictures: dict[tuple[int, int], bytes] = {}
    for person, case in enumerate(cases):
        sketches = {at: _blinded(case, files[case.name]) for at, files in enumerate(drawn)}
        sources = {store.PHOTO: case.photo, store.ARTIST: case.artist, **sketches}
        pictures |= {(person, source): to_png(for_page(picture)) for source, picture in sources.items()}
    store.create(path, design, list(methods), [case.name for case in cases], pictures)


def _blinded(case: Case, path: Path) -> Grey:
    """In grey and of the artist's size, so that only the drawing tells methods apart."""
    try:
        return case.framed(images.read_grey(path), resize=True)
    except ImageError as error:
        raise StudyError(f"{path}: {error}") from error
