"""What is compared: methods with their settings, folders of other systems' outputs, and two baselines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from facesketch.errors import SettingError
from facesketch.evaluation.datasets import Case, DataSet, short_names
from facesketch.evaluation.errors import EvaluationError
from facesketch.imaging.arrays import Grey
from facesketch.imaging.images import find_outputs, to_grey
from facesketch.methods import METHODS, find_method
from facesketch.runtime.settings import Settings, parse_sets
from facesketch.style.pairing import pair_names

BASELINES: dict[str, Callable[[Case], Grey]] = {
    "the grey photo": lambda case: to_grey(case.photo),
    "a blank page": lambda case: np.ones_like(case.artist),
}


@dataclass(frozen=True)
class ConfiguredMethod:
    """A method that draws here."""

    label: str
    method: str
    settings: Settings
    printed: bool = False  # its rendered print is scored, and not its tone

    @property
    def described(self) -> dict[str, Any]:
        return vars(self.settings)

    @classmethod
    def parse(cls, text: str, shared: Mapping[str, Any]) -> ConfiguredMethod:
        """From NAME or NAME:KEY=VALUE,... It takes those of the `shared` settings that it has."""
        method, _, listed = text.partition(":")
        kind = find_method(method).load().Settings
        own = parse_sets(list(filter(None, listed.split(","))))
        known = {field.name: shared[field.name] for field in kind.describe() if field.name in shared}
        return cls(text, method, kind.parse(known | own))


@dataclass(frozen=True)
class OutputFolder:
    """A folder of sketches named after their photos, or of such folders named after their data sets."""

    label: str
    folder: Path

    @property
    def described(self) -> dict[str, Any]:
        return {"folder": str(self.folder)}

    def of(self, data: DataSet, alone: bool = True) -> dict[str, Path]:
        """The file for each test pair that it covers. `alone` says that there is no other data set, which
        matters because data sets often number their files alike."""
        title = data.name.removesuffix("/test")
        named = [self.folder / name for name in (data.name, title) if (self.folder / name).is_dir()]
        folder = named[0] if named else self.folder
        files = [path.relative_to(folder) for path in find_outputs(folder)]
        if not named and not (alone or folder.resolve().as_posix().endswith(f"/{title}")):
            return {}
        wanted = [Path(pair.name) for pair in data.test]
        if not named and not any(len(name.parts) > 1 for name in wanted):
            files = [name for name in files if len(name.parts) == 1]  # subfolders are other data sets'
        return {name.as_posix(): folder / file for name, file in pair_names(wanted, files)}


type System = ConfiguredMethod | OutputFolder


def named_folders(texts: Sequence[str], suffix: str = "") -> dict[str, Path]:
    """From texts of the form [NAME=]FOLDER. One without a name is called by its path and `suffix`."""
    given = [("", text) if Path(text).is_dir() or "=" not in text else text.split("=", 1) for text in texts]
    short = iter(short_names([Path(folder) for name, folder in given if not name]))
    names = [name or next(short) + suffix for name, _ in given]
    _refuse_repeats(names)
    return {name: Path(folder) for name, (_, folder) in zip(names, given, strict=True)}


def _refuse_repeats(names: Sequence[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise SettingError(f"{name} is given twice; each method needs a name of its own")


def parse_systems(texts: Sequence[str], shared: Mapping[str, Any], printed: bool = False) -> list[System]:
    """Each text is a method, or else a folder. With `printed`, each method is followed by its print."""
    _refuse_repeats(texts)
    others = [text for text in texts if text.partition(":")[0] not in METHODS]
    folders = dict(zip(others, named_folders(others, "/").items(), strict=True))
    systems: list[System] = []
    for text in texts:
        if text not in folders:
            method = ConfiguredMethod.parse(text, shared)
            systems += (
                [method, replace(method, label=f"{text}, printed", printed=True)] if printed else [method]
            )
        elif text and not text.endswith("=") and folders[text][1].is_dir():
            systems.append(OutputFolder(*folders[text]))
        else:
            raise SettingError(f"{text!r} is neither a folder of outputs nor a method ({', '.join(METHODS)})")
    _refuse_repeats([*BASELINES, *(system.label for system in systems)])
    used = {key for system in systems if isinstance(system, ConfiguredMethod) for key in system.described}
    if unused := shared.keys() - used:
        raise SettingError(f"none of the methods has the setting {min(unused)!r}")
    return systems


def match_outputs(outputs: OutputFolder, data_sets: Sequence[DataSet]) -> dict[str, dict[str, Path]]:
    """The files by data set and by pair."""
    matched = {data.name: outputs.of(data, len(data_sets) == 1) for data in data_sets}
    if not any(matched.values()):
        raise EvaluationError(
            f"nothing in {outputs.folder} is named after a test photo; with several data sets, each one's "
            f"outputs go in a folder of its name ({', '.join(matched)})"
        )
    return matched
