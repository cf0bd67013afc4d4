"""Training as users call it: the better drawing stays the default, and no style file is lost."""

import hashlib
import itertools
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from facesketch.errors import NoFaceError, SettingError
from facesketch.imaging import images
from facesketch.runtime import extras, progress
from facesketch.runtime.files import OutputExistsError, replacing
from facesketch.sketcher import Sketcher
from facesketch.style import manifest
from facesketch.style.style import Style
from facesketch.training.examples import Example, split
from facesketch.training.options import Trainable, TrainingOptions
from facesketch.training.preview import preview_path
lazy from facesketch.training import loop, train


@dataclass(frozen=True)
class TrainingResult:
    style: Style
    verdict: str  # what won on the validation pairs, in words
    path: Path | None = None  # where the style was saved, if it came from a file


def train_style(
    style: str | os.PathLike[str] | Style,
    *,
    method: Trainable = "network",
    minutes: float = 10,
    steps: int = 0,
    from_scratch: bool = False,
    seed: int = 0,
    device: str = "cpu",
    preview: str | os.PathLike[str] | None = None,
) -> TrainingResult:
    """Train a copy of a `Style`, or a style file in place. After an interruption the same call resumes.

    `steps` replaces the budget of `minutes`, and then one seed gives one result. Where writing to the file
    would lose something better or newer, the result goes beside it.
    """
    options = TrainingOptions(method, minutes, from_scratch, seed, steps)
    extras.require("neural", "training")
    sheet, path, content = None if preview is None else Path(preview), None, None
    if not isinstance(style, Style):
        path = Path(style)
        if str(style) in manifest.BUILTIN and not path.is_file():
            raise SettingError(f"{style} is built in; make a style of your own with `facesketch style build`")
        content, style = _digest(path), Style.load(path)
        progress.console.print(f"Preview sheets go to {(sheet := preview_path(path, sheet))}")
    trained, verdict, improved = _judged(style, train.train(style, options, device, sheet), method, device)
    if path is None:
        result = TrainingResult(trained if improved or from_scratch else style, verdict)
    elif improved or from_scratch:
        result = _saved(TrainingResult(trained, verdict, path), content if improved else None)
    else:
        result = TrainingResult(style, verdict, path)
    with suppress(OSError):
        train.checkpoint_of(style, options).unlink()
    return result


def _judged(before: Style, after: Style, method: str, device: str) -> tuple[Style, str, bool]:
    """The trained style with its best default, the verdict, and whether it may replace the earlier one."""
    if method != "network":
        return (
            after,
            f"{method} is a baseline, for --method {method}; the default stays {before.method}.",
            True,
        )
    learned, held = split(before.pairs)
    examples = [Example.of(pair) for pair in held]

    def scored(style: Style, drawn_by: str) -> float:
        return _score(replace(style, pairs=learned), drawn_by, examples, device)

    new = scored(after, method)
    old = scored(before, method) if method in before.weights else -1
    # Weights that are about to be replaced cannot stay the default: the untrained method stands in.
    untrained = Style.method if before.method in ("network", "guided") else before.method
    improved = new > old
    if improved and untrained != before.method:
        return after, f"The new network won, {new:.3f} against the earlier one's {old:.3f}.", True
    rival = scored(before, untrained)
    after = replace(after, method=method if new > rival else untrained)
    if not improved:
        return after, f"The earlier network won, {old:.3f} against the new one's {new:.3f}, and stays.", False
    if new > rival:
        return after, f"network won, {new:.3f} against {untrained}'s {rival:.3f}, and is the default.", True
    return after, f"{untrained} won, {rival:.3f} against network's {new:.3f}, and stays the default.", True


def _score(style: Style, method: str, examples: list[Example], device: str) -> float:
    """Of the finished drawings, in grey, since those are what the user gets."""
    grey = {name: value for name, value in style.strokes.items() if not name.endswith("colour")}
    sketcher, scores = Sketcher(replace(style, strokes=grey), method, device=device), []
    for each in progress.track(examples, f"Validating {method}"):
        with suppress(NoFaceError):
            drawn = images.read_grey(sketcher.draw(each.scene.photo, frame="photo"))
            scores.append(loop.score(1 - (1 - drawn) * each.known, each.sketch))
    return fmean(scores or [0])


def _digest(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
    return b""


def _saved(result: TrainingResult, replaceable: bytes | None) -> TrainingResult:
    """In the file's place if that still has the digest `replaceable`, and otherwise under a free name."""
    path, content = result.path, result.style.to_bytes()
    assert path is not None
    with suppress(_Changed):
        with replacing(path) as temporary:
            temporary.write_bytes(content)
            if path.exists() and _digest(path) != replaceable:  # at the last moment before the rename
                raise _Changed
        return result
    for number in itertools.count(1):
        beside = path.with_stem(f"{path.stem}-trained{number if number > 1 else ''}")
        with suppress(OutputExistsError):
            result.style.save(beside, overwrite=False)
            break
    why = "is as it was" if replaceable is None else "was changed meanwhile, and is left as it is"
    return TrainingResult(result.style, f"{result.verdict} {path} {why}; the new style is {beside}.", beside)


class _Changed(Exception):
    pass
