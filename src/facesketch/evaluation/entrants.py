"""What is compared: our methods with their settings, and folders of another system's outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facesketch.errors import SettingError
from facesketch.evaluation.datasets import DataSet, short_names
from facesketch.evaluation.errors import EvaluationError
from facesketch.imaging.images import find_pictures
from facesketch.methods import METHODS, find_method
from facesketch.runtime.settings import Settings, parse_sets
from facesketch.style.pairing import pair_names


@dataclass(frozen=True)
class Drawer:
    """One of our methods."""

    label: str
    method: str
    settings: Settings

    @classmethod
    def parse(cls, text: str, shared: Mapping[str, Any]) -> Drawer:
        """From NAME or NAME:KEY=VALUE,... It takes those of the `shared` settings that it has."""
        method, _, listed = text.partition(":")
        kind = find_method(method).load().Settings
        own = parse_sets(list(filter(None, listed.split(","))))
        known = {field.name: shared[field.name] for field in kind.describe() if field.name in shared}
        return cls(text, method, kind.parse(known | own))


@dataclass(frozen=True)
class Outputs:
    """A folder of sketches named after their photos, or of such folders named after their data sets."""

    label: str
    folder: Path

    def of(self, data: DataSet, alone: bool = True) -> dict[str, Path]:
        """The file for each test pair that it covers. `alone` says that there is no other data set, which
        matters because data sets often number their files alike."""
        title = data.name.removesuffix("/test")
        named = [self.folder / name for name in (data.name, title) if (self.folder / name).is_dir()]
        folder = named[0] if named else self.folder
        files = [path.relative_to(folder) for path in find_pictures(folder)]
        if not named and not (alone or folder.resolve().as_posix().endswith(f"/{title}")):
            return {}
        wanted = [Path(pair.name) for pair in data.test]
        if not named and not any(len(name.parts) > 1 for name in wanted):
            files = [name for name in files if len(name.parts) == 1]  # subfolders are other data sets'
        return {name.as_posix(): folder / file for name, file in pair_names(wanted, files)}


def parse_entrants(texts: Sequence[str], shared: Mapping[str, Any]) -> list[Drawer | Outputs]:
    """Each text is a method, or else a folder."""
    for text in texts:
        if texts.count(text) > 1:
            raise SettingError(f"the method {text} is given twice")
    folders = [text for text in texts if text.partition(":")[0] not in METHODS]
    for text in folders:
        if not text or not Path(text).is_dir():
            raise SettingError(f"{text!r} is neither a folder of outputs nor a method ({', '.join(METHODS)})")
    labels = dict(zip(folders, short_names([Path(text) for text in folders]), strict=True))
    entrants: list[Drawer | Outputs] = [
        Outputs(f"{labels[text]}/", Path(text)) if text in labels else Drawer.parse(text, shared)
        for text in texts
    ]
    used = {key for entrant in entrants if isinstance(entrant, Drawer) for key in vars(entrant.settings)}
    if unused := shared.keys() - used:
        raise SettingError(f"none of the methods has the setting {min(unused)!r}")
    return entrants


def match_outputs(outputs: Outputs, data_sets: Sequence[DataSet]) -> dict[str, dict[str, Path]]:
    """The files by data set and by pair."""
    matched = {data.name: outputs.of(data, len(data_sets) == 1) for data in data_sets}
    if not any(matched.values()):
        raise EvaluationError(
            f"nothing in {outputs.folder} is named after a test photo; with several data sets, each one's "
            f"outputs go in a folder of its name ({', '.join(matched)})"
        )
    return matched
