"""The gallery protocol: the test photos form one gallery, and each artist's sketch is a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesketch.evaluation.datasets import find_data_sets, subset
from facesketch.evaluation.errors import EvaluationError
from facesketch.evaluation.plan import Plan
from facesketch.gallery.protocol import search_ranks
from facesketch.imaging.images import find_pictures


@dataclass(frozen=True)
class Searches:
    size: int  # of the gallery, with its distractors
    ranks: dict[str, dict[str, int | None]]  # by data set and pair; None where a picture was unusable

    def hits(self, depth: int) -> dict[str, np.ndarray]:
        """By data set, and for all: at [i, k], whether query i found its person within rank k + 1."""
        found = {
            name: np.array([rank or np.inf for rank in pairs.values()])[:, None] <= np.arange(1, depth + 1)
            for name, pairs in self.ranks.items()
        }
        return found | {" + ".join(found): np.concatenate(list(found.values()))}


def search(folders: Sequence[Path], distractors: Sequence[Path], plan: Plan) -> Searches:
    tested = {data.name: subset(data.test, plan.limit, plan.seed) for data in find_data_sets(folders)}
    pairs = [files for part in tested.values() for files in part]
    others: dict[Path, Path] = {}
    for folder in distractors:
        if not (found := find_pictures(folder)):
            raise EvaluationError(f"{folder} is not a folder of photos")
        others |= {path.resolve(): path for path in found}
    for files in pairs:
        others.pop(files.photo.resolve(), None)
    ranks = iter(search_ranks([p.photo for p in pairs], [p.sketch for p in pairs], list(others.values())))
    by_name = {name: {files.name: next(ranks) for files in part} for name, part in tested.items()}
    return Searches(len(pairs) + len(others), by_name)
