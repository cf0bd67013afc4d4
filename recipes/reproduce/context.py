"""What the tables and figures share: how large the run is, the data, and the ways to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from facesketch import Sketcher, Style
from facesketch.evaluation import run
from facesketch.evaluation.datasets import Case, DataSet, read_cases, subset
from facesketch.evaluation.plan import Plan
from facesketch.evaluation.report.page import Cell
from facesketch.evaluation.results import Result
from facesketch.evaluation.systems import ConfiguredMethod
from facesketch.imaging import images
from facesketch.imaging.metrics import fsim
from facesketch.runtime.files import write_atomically

SEED = 0


@dataclass(frozen=True)
class Scale:
    pairs: int = 0  # kept of each folder of pairs; 0 is all
    slow: int = 10  # photos of each data set that neural-paper draws
    shown: int = 4  # rows of a sheet of pictures
    searched: int = 5  # photos whose searches are studied
    ablated: int = 2  # photos drawn under each setting of an ablation
    ablation_iterations: int = 100
    reading_iterations: int = 15
    exemplars: int = 12  # in the comparison of searches, which includes brute force
    patches: Sequence[int] = (8, 16, 24, 32, 40)
    minutes: Mapping[str, float] = field(default_factory=lambda: {"fcn": 4, "cyclegan": 12})
    fold_minutes: float = 4  # of guided's training on each of AR's folds
    folds: int = 4
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # changes, by method


QUICK = Scale(
    pairs=6,
    slow=1,
    shown=1,
    searched=1,
    ablated=1,
    ablation_iterations=1,
    reading_iterations=1,
    exemplars=1,
    patches=(16, 24),
    minutes={"fcn": 0.01, "cyclegan": 0.01},
    fold_minutes=0.01,
    folds=3,
    settings={
        "neural-paper": {"iterations": 2, "stride": 16, "rounds": 1, "start": "vote"},
        "spline": {"rank": 2, "iterations": 5, "crude": "ssd"},
        **{name: {"iterations": 1} for name in ("neural", "gatys", "cnnmrf")},
        **{name: {"neighbours": 2} for name in ("mrf", "robust-mrf", "mwf", "ssd", "sgrs")},
    },
)


@dataclass
class Context:
    data: Path
    output: Path
    scale: Scale
    device: str = "cpu"
    cluster: str | None = None
    results: dict[str, Result] = field(default_factory=dict)  # those that go into the CSV and JSON

    def folder(self, name: str) -> Path:
        """A data set, or a copy of a seeded few of its pairs."""
        if not self.scale.pairs:
            return self.data / name
        whole, copy = DataSet.find(self.data / name, name), self.output / "data" / name
        for part in whole.train, whole.test:
            for files in subset(part, self.scale.pairs, SEED):
                for path in files.photo, files.sketch:
                    write_atomically(copy / path.relative_to(whole.folder), path.read_bytes())
        return copy

    @cached_property
    def style(self) -> Style:
        """CUHK's training pairs, with the built-in network of that artist's hand."""
        train, pencil = self.folder("cuhk") / "train", Style.load("pencil")
        pairs = Style.from_folders(train / "photos", train / "sketches", aligned=True).pairs
        return Style("cuhk/train", pairs, weights=pencil.weights, inherited=pencil.fingerprints)

    def cases(self, count: int) -> list[Case]:
        """The CUHK test pairs that `evaluate` takes under that limit."""
        return read_cases(subset(DataSet.find(self.folder("cuhk"), "cuhk").test, count, SEED), "aligned")[0]

    def settings(self, method: str, **changes: Any) -> dict[str, Any]:
        return {**self.scale.settings.get(method, {}), **changes}

    def sketcher(self, method: str, style: Style | None = None, **changes: Any) -> Sketcher:
        return Sketcher(style or self.style, method, self.settings(method, **changes), self.device, SEED)

    def evaluate(self, name: str, methods: Sequence[str], limit: int = 0, minutes: float = 0) -> Result:
        """CUHK by its split, and the others by leave-one-out, as in the paper."""
        protocol = "split" if name == "cuhk" else "leave-one-out"
        whole = not (limit or self.scale.pairs)
        plan = Plan(
            protocol,
            self.scale.folds,
            limit=limit,
            train_minutes=minutes,
            memory=whole,
            learned=whole,
            device=self.device,
            seed=SEED,
        )
        systems = [ConfiguredMethod.parse(method, self.settings(method)) for method in methods]
        style = self.style if name == "ar" or (name == "cuhk" and not minutes) else None
        return run.compare([self.folder(name)], systems, self.output, plan, style, self.cluster)[0]


def scored_cell(sketcher: Sketcher, case: Case) -> Cell:
    sketch = images.read_grey(sketcher.draw(case.photo, aligned=True))
    return Cell(sketch, f"FSIM {fsim(sketch, case.artist):.3f}")
