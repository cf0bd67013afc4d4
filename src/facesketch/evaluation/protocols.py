"""Which pairs are tested, which style draws each, and that it never learned from them."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from facesketch.errors import SettingError
from facesketch.evaluation.datasets import Case, DataSet, read_cases, subset
from facesketch.evaluation.errors import EvaluationError, LeakError
from facesketch.evaluation.plan import Plan
from facesketch.face.detection import find_faces, largest_face
from facesketch.imaging import images
from facesketch.imaging.geometry import CANVAS, Pyramid, resizing, size_of, warp
from facesketch.runtime import progress
from facesketch.style.fingerprint import fingerprint, is_among
from facesketch.style.style import Style

_NAMED_LEAKS = 5


@dataclass(frozen=True)
class Fold:
    """Cases that one prepared style draws, each with the index of the pair to mask, if any."""

    style: Style
    cases: dict[Case, int | None]

    @property
    def unmasked(self) -> Style:
        """The style without any pair that the fold masks: what its weights may learn from."""
        masked = set(self.cases.values())
        pairs = [pair for index, pair in enumerate(self.style.pairs) if index not in masked]
        return dataclasses.replace(self.style, pairs=pairs)


@dataclass(frozen=True)
class Experiment:
    """A data set made ready for testing."""

    data: DataSet
    protocol: str
    frame: str
    cases: list[Case]
    folds: list[Fold]  # none when nothing is to be drawn
    failed: dict[str, str]  # by file
    leaked: list[str]


def arrange(
    data: DataSet, plan: Plan, style: Style | None, draws: bool = True, only: Collection[str] | None = None
) -> Experiment:
    """Under `split` a given style draws as it is. Under the other protocols, or when it is to be
    trained, it lends only its weights, and the pairs come from the data set."""
    protocol = plan.protocol
    if protocol == "auto":
        protocol = "split" if data.train or style or not draws else "leave-one-out"
    if protocol == "split" and draws and not (data.train or style):
        raise SettingError(f"{data.folder} has no train and test folders; give a style or another protocol")
    frame = data.natural_frame() if plan.frame == "auto" else plan.frame
    pool = data.test if protocol == "split" else data.train + data.test
    tested = subset([files for files in pool if only is None or files.name in only], plan.limit, plan.seed)
    as_it_is = style and protocol == "split" and not (plan.training and data.train)
    learned = [] if not draws or as_it_is else data.train if pool is data.test else pool
    read, failed = read_cases(list(dict.fromkeys(learned + tested)), frame)
    by_files = {case.files: case for case in read}
    cases, bank = ([by_files[files] for files in part if files in by_files] for part in (tested, learned))
    if not cases or (learned and not bank):
        reason = next((f"{path}: {why}" for path, why in failed.items()), "the outputs have none in common")
        raise EvaluationError(
            f"{data.folder} has no usable {'training' if cases else 'test'} pair ({reason})"
        )
    folds = list(_folds(protocol, plan, _with_pairs(style, data.name, bank), bank, cases)) if draws else []
    leaked = _leaks(folds)
    if leaked and (not plan.skip_leaks or len(leaked) == len(cases)):
        named = ", ".join(str(case.files.photo) for case in leaked[:_NAMED_LEAKS])
        more = f" and {len(leaked) - _NAMED_LEAKS} more" if len(leaked) > _NAMED_LEAKS else ""
        advice = "; --skip-leaks tests the others" if len(leaked) < len(cases) else ""
        raise LeakError(
            f"cannot test on {named}{more}: the style {folds[0].style.name} learned from it{advice}"
        )
    folds = [Fold(fold.style, {c: at for c, at in fold.cases.items() if c not in leaked}) for fold in folds]
    cases = [case for case in cases if case not in leaked]
    return Experiment(data, protocol, frame, cases, folds, dict(failed), [case.name for case in leaked])


def _with_pairs(style: Style | None, name: str, bank: Sequence[Case]) -> Style:
    pairs = [case.pair for case in bank]
    if style is None:
        return Style(name, pairs)
    if not pairs:
        return style
    inherited = style.fingerprints if style.weights else ()
    return dataclasses.replace(style, pairs=pairs, inherited=inherited)


def _folds(protocol: str, plan: Plan, style: Style, bank: list[Case], cases: list[Case]) -> Iterator[Fold]:
    if protocol == "split":
        yield Fold(style, dict.fromkeys(cases))
    elif protocol == "leave-one-out" and not plan.training:
        yield Fold(style, {case: bank.index(case) for case in cases})
    elif plan.folds > len(bank):
        raise SettingError(f"{plan.folds} folds need as many pairs, but there are {len(bank)}")
    else:
        for part in np.array_split(np.random.default_rng([plan.seed, 1]).permutation(len(bank)), plan.folds):
            held = {bank[index] for index in part}
            tested = [case for case in cases if case in held]
            if protocol == "leave-one-out":  # weights cannot forget one pair, so they are trained by folds
                yield Fold(style, {case: bank.index(case) for case in tested})
            else:
                rest = dataclasses.replace(style, pairs=[case.pair for case in bank if case not in held])
                yield Fold(rest, dict.fromkeys(tested))


def _leaks(folds: Sequence[Fold]) -> list[Case]:
    leaked = []
    checks = [(fold.style, case, masked) for fold in folds for case, masked in fold.cases.items()]
    for style, case, masked in progress.track(checks, "Checking for leaks"):
        known = [*style.inherited, *(pair.fingerprint for at, pair in enumerate(style.pairs) if at != masked)]
        if any(is_among(mark, known) for mark in _fingerprints(case)):
            leaked.append(case)
    return leaked


def _fingerprints(case: Case) -> Iterator[str]:
    """A style took each photo as it lay or aligned it afresh, so a test photo is looked at both ways."""
    yield case.pair.fingerprint
    photo = images.read_photo(case.files.photo)
    yield fingerprint(warp(photo, resizing(size_of(photo), CANVAS), CANVAS))
    if size_of(photo) == CANVAS and (faces := find_faces(Pyramid(photo))):
        yield fingerprint(warp(photo, largest_face(faces).to_canvas, CANVAS))
