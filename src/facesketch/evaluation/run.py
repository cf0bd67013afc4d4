"""An evaluation from start to end: arrange each data set, draw, and score."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import numpy as np

from facesketch.errors import ImageError, SettingError, StyleError
from facesketch.evaluation.code import code_digest
from facesketch.evaluation.datasets import Case, find_data_sets
from facesketch.evaluation.drawing import Drawing, draw_fold
from facesketch.evaluation.entrants import Drawer, Outputs, match_outputs
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.protocols import Fold, Trial, arrange
from facesketch.evaluation.results import Result, Row, Scored, differences
from facesketch.imaging import images, metrics
from facesketch.imaging.arrays import Grey
from facesketch.methods import find_method
from facesketch.runtime import progress
from facesketch.sketcher import Sketcher
from facesketch.style.style import Style
lazy from facesketch.training import train as training

BASELINES: dict[str, Callable[[Case], Grey]] = {
    "the grey photo": lambda case: images.to_grey(case.photo),
    "a blank page": lambda case: np.ones_like(case.artist),
}


def evaluate(
    folders: Sequence[Path],
    entrants: Sequence[Drawer | Outputs],
    output: Path,
    plan: Plan,
    style: Style | None = None,
    cluster: str | None = None,
) -> list[Result]:
    """Score the entrants on each data set. Drawings go under `output`/sketches, where a later run finds
    them. All that can be refused is refused before the first one is drawn."""
    drawers = [entrant for entrant in entrants if isinstance(entrant, Drawer)]
    weighted = [drawer for drawer in drawers if find_method(drawer.method).needs_weights]
    if weighted and not (style or plan.train_minutes):
        raise SettingError(
            f"{weighted[0].method} needs trained weights: give --style, with a style that was trained on "
            "other pairs than those to test, or --train-minutes"
        )
    if plan.train_minutes and not weighted:
        raise SettingError("--train-minutes needs a method that has weights")
    data_sets = find_data_sets(folders)
    outputs = {each.label: match_outputs(each, data_sets) for each in entrants if isinstance(each, Outputs)}
    trials = []
    for data in data_sets:
        covered = [set(files[data.name]) for files in outputs.values() if files[data.name]]
        only = set.intersection(*covered) if plan.common and covered else None
        trials.append(arrange(data, plan, style, bool(drawers), only))
        for drawer in drawers:
            if not (plan.train_minutes and drawer in weighted):
                _setup(drawer, trials[-1].folds[0], plan)()
    return [_result(trial, entrants, outputs, output, plan, cluster) for trial in trials]


def _setup(drawer: Drawer, fold: Fold, plan: Plan) -> Callable[[], Sketcher]:
    return functools.partial(
        Sketcher, fold.style, drawer.method, vars(drawer.settings), plan.device, plan.seed
    )


def _result(
    trial: Trial,
    entrants: Sequence[Drawer | Outputs],
    outputs: Mapping[str, Mapping[str, Mapping[str, Path]]],
    output: Path,
    plan: Plan,
    cluster: str | None,
) -> Result:
    name, failed, rows = trial.data.name, dict(trial.failed), []
    for entrant in entrants:
        if isinstance(entrant, Drawer):
            drawings = _drawn(entrant, trial, output, plan, cluster)
        else:
            files = outputs[entrant.label][name]
            drawings = iter([(case, Drawing(files[case.name])) for case in trial.cases if case.name in files])
        scored = {}
        with progress.bar(f"{name}: {entrant.label}", len(trial.cases)) as update:
            for case, drawing in drawings:
                try:
                    scored[case] = _scored(case, drawing)
                except ImageError as error:
                    failed[str(drawing.path)] = str(error)
                update(advance=1)
        if scored:
            rows.append(Row.of(entrant.label, {c: scored[c] for c in trial.cases if c in scored}, plan.seed))
    for label, picture in BASELINES.items():
        scored = {
            case: Scored(functools.partial(picture, case), metrics.scores(picture(case), case.artist))
            for case in progress.track(trial.cases, f"{name}: {label}")
        }
        rows.append(Row.of(label, scored, plan.seed, baseline=True))
    return Result(name, rows, differences(rows, plan.seed), _facts(trial), failed)


def _drawn(
    drawer: Drawer, trial: Trial, output: Path, plan: Plan, cluster: str | None
) -> Iterator[tuple[Case, Drawing]]:
    weights = find_method(drawer.method).needs_weights
    folder = output / "sketches" / trial.data.name / quote(drawer.label.replace(":", ","), safe=",=")
    origin = f"{trial.folds[0].style.digest} {plan.train_minutes if weights else 0}"
    for index, fold in enumerate(fold for fold in trial.folds if fold.cases):
        if weights and plan.train_minutes:
            trained = _trained(fold.unmasked, weights, output / "weights", plan)
            fold = Fold(replace(fold.style, weights=trained), fold.cases)
        yield from draw_fold(
            _setup(drawer, fold, plan), fold, folder, origin, plan.memory and not index, cluster
        )


def _trained(style: Style, weights: str, folder: Path, plan: Plan) -> Mapping[str, bytes]:
    """From the style's own weights, which were checked for leaks, or else from scratch. A later run finds
    the result."""

    code = code_digest(training.__name__)
    path = folder / f"{weights}-{plan.train_minutes:g}-{plan.seed}-{style.digest[:16]}-{code}.style"
    with suppress(StyleError):  # absent or damaged
        return Style.load(path).weights
    fresh = weights not in style.weights
    options = training.TrainingOptions.parse(
        {"method": weights, "minutes": plan.train_minutes, "from_scratch": fresh, "seed": plan.seed}
    )
    trained = training.train(style, options, plan.device)
    replace(trained, pairs=()).save(path)
    training.checkpoint_of(style, options).unlink(missing_ok=True)
    return trained.weights


def _scored(case: Case, drawing: Drawing) -> Scored:
    if drawing.error:
        raise ImageError(drawing.error)

    def load() -> Grey:
        return case.framed(images.read_grey(drawing.path))

    return Scored(load, metrics.scores(load(), case.artist), drawing.seconds, drawing.megabytes)


def _facts(trial: Trial) -> dict[str, object]:
    facts: dict[str, object] = {"protocol": trial.protocol, "frame": trial.frame, "tested": len(trial.cases)}
    if trial.folds:
        style = trial.folds[0].style
        exemplars = len(style.pairs) - (trial.protocol == "leave-one-out")
        facts |= {"style": style.name, "exemplars": exemplars, "style_digest": style.digest[:16]}
    return facts | {"leaked": trial.leaked, "unpaired": [str(path) for path in trial.data.unpaired]}
