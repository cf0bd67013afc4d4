"""The work of an evaluation: arrange each data set, draw, and score."""

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import cv2

from facesketch.errors import ImageError, SettingError, StyleError
from facesketch.evaluation.code import code_digest
from facesketch.evaluation.datasets import Case, find_data_sets
from facesketch.evaluation.drawing import Output, draw_fold
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.protocols import Experiment, Fold, arrange
from facesketch.evaluation.results import Result, Row, Scored, differences
from facesketch.evaluation.scoring import Scorer
from facesketch.evaluation.systems import BASELINES, ConfiguredMethod, OutputFolder, System, match_outputs
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import size_of
from facesketch.methods import find_method
from facesketch.runtime import progress
from facesketch.sketcher import Sketcher
from facesketch.style.style import Style
lazy from facesketch.training import train as training


def compare(
    folders: Sequence[Path],
    systems: Sequence[System],
    output: Path,
    plan: Plan,
    style: Style | None = None,
    cluster: str | None = None,
) -> list[Result]:
    """Score the systems on each data set. Drawings go under `output`/sketches, where a later run finds
    them. All that can be refused is refused before the first one is drawn."""
    methods = [system for system in systems if isinstance(system, ConfiguredMethod)]
    weighted = [method for method in methods if find_method(method.method).needs_weights]
    if weighted and not (style or plan.training):
        raise SettingError(
            f"{weighted[0].method} needs trained weights: give --style, with a style that was trained on "
            "other pairs than those to test, or --train-minutes or --train-steps"
        )
    if plan.training and not weighted:
        raise SettingError("training needs a method that has weights")
    data_sets = find_data_sets(folders)
    outputs = {
        each.label: match_outputs(each, data_sets) for each in systems if isinstance(each, OutputFolder)
    }
    experiments = []
    for data in data_sets:
        covered = [set(files[data.name]) for files in outputs.values() if files[data.name]]
        only = set.intersection(*covered) if plan.common and covered else None
        experiments.append(arrange(data, plan, style, bool(methods), only))
        for method in methods:
            if not (plan.training and method in weighted):
                _setup(method, experiments[-1].folds[0], plan)()
    scorer, results = Scorer(plan.learned), []
    for experiment in experiments:
        sketches = {}
        for system in systems:
            if isinstance(system, ConfiguredMethod):
                sketches[system.label] = _drawn(system, experiment, output, plan, cluster)
            else:
                found = outputs[system.label][experiment.data.name]
                sketches[system.label] = {
                    c: Output(found[c.name]) for c in experiment.cases if c.name in found
                }
        results.append(_result(experiment, sketches, scorer, plan))
    return results


def _setup(method: ConfiguredMethod, fold: Fold, plan: Plan) -> Callable[[], Sketcher]:
    return functools.partial(
        Sketcher, fold.style, method.method, vars(method.settings), plan.device, plan.seed
    )


def _result(
    experiment: Experiment, outputs: Mapping[str, Mapping[Case, Output]], scorer: Scorer, plan: Plan
) -> Result:
    name, failed = experiment.data.name, dict(experiment.failed)
    scored: dict[str, dict[Case, Scored]] = {label: {} for label in [*outputs, *BASELINES]}
    for case in progress.track(experiment.cases, f"{name}: scoring"):
        artist = case.artist
        for label, by_case in outputs.items():
            try:
                if case in by_case:
                    scored[label][case] = _scored(case, by_case[case], artist, scorer, plan.resize)
            except ImageError as error:
                failed[str(by_case[case].path)] = str(error)
        for label, picture in BASELINES.items():
            scored[label][case] = Scored(
                functools.partial(picture, case), scorer.compare(picture(case), artist)
            )
    rows = [Row.of(label, each, plan.seed, label in BASELINES) for label, each in scored.items() if each]
    return Result(name, rows, differences(rows, plan.seed), _facts(experiment), failed, scorer.missing)


def _drawn(
    method: ConfiguredMethod, experiment: Experiment, output: Path, plan: Plan, cluster: str | None
) -> dict[Case, Output]:
    weights = find_method(method.method).needs_weights
    name = quote(method.label.replace(":", ",").replace(", ", ","), safe=",=")
    folder = output / "sketches" / experiment.data.name / name
    origin = f"{experiment.folds[0].style.digest} {plan.training if weights else 0}"
    drawn = {}
    with progress.bar(f"{experiment.data.name}: {method.label}", len(experiment.cases)) as update:
        for index, fold in enumerate(fold for fold in experiment.folds if fold.cases):
            if weights and plan.training:
                trained = _trained(fold.unmasked, weights, output / "weights", plan)
                fold = Fold(replace(fold.style, weights=trained), fold.cases)
            setup, memory = _setup(method, fold, plan), plan.memory and not index
            for case, each in draw_fold(setup, fold, folder, origin, method.printed, memory, cluster):
                drawn[case] = replace(each, printed=method.printed)
                update(advance=1)
    return drawn


def _trained(style: Style, weights: str, folder: Path, plan: Plan) -> Mapping[str, bytes]:
    """From the style's own weights, which were checked for leaks, or else from scratch. A later run finds
    the result."""
    code, budget = code_digest(training.__name__), f"{plan.train_minutes:g}m{plan.train_steps}"
    path = folder / f"{weights}-{budget}-{plan.seed}-{style.digest[:16]}-{code}.style"
    with suppress(StyleError):  # absent or damaged
        return Style.load(path).weights
    fresh = weights not in style.weights
    options = training.TrainingOptions.parse(
        {"method": weights, "from_scratch": fresh, "seed": plan.seed} | plan.training
    )
    trained = training.train(style, options, plan.device)
    replace(trained, pairs=()).save(path)
    training.checkpoint_of(style, options).unlink(missing_ok=True)
    return trained.weights


def _scored(case: Case, output: Output, artist: Grey, scorer: Scorer, resize: bool) -> Scored:
    if output.error:
        raise ImageError(output.error)

    def framed(picture: Grey) -> Grey:
        if output.printed:  # averaged down, as by a scanner
            return cv2.resize(picture, case.sizes[0], interpolation=cv2.INTER_AREA)
        return case.framed(picture, resize)

    picture = images.read_grey(output.path)
    return Scored(
        lambda: framed(images.read_grey(output.path)),
        scorer.compare(framed(picture), artist),
        output.seconds,
        output.megabytes,
        None if output.printed or size_of(picture) in case.sizes else size_of(picture),
    )


def _facts(experiment: Experiment) -> dict[str, object]:
    facts: dict[str, object] = {
        "protocol": experiment.protocol,
        "frame": experiment.frame,
        "tested": len(experiment.cases),
    }
    if experiment.folds:
        style = experiment.folds[0].style
        exemplars = len(style.pairs) - (experiment.protocol == "leave-one-out")
        facts |= {"style": style.name, "exemplars": exemplars, "style_digest": style.digest[:16]}
    return facts | {"leaked": experiment.leaked, "unpaired": [str(path) for path in experiment.data.unpaired]}
