"""What each participant is asked, and in which order."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from facesketch.errors import SettingError
from facesketch.runtime.settings import Settings, setting

GROUP_SIZE = 5
ATTRACTIVENESS = ("Low", "Medium", "High")
RATING_POINTS = 9
RATED_ITEMS = ("structure", "style")

# What the people of Study I are called, so that a participant has something to remember them by.
_NAMES = (
    *("Alder", "Ash", "Aspen", "Beech", "Birch", "Cedar", "Cherry", "Cypress", "Elm", "Fir"),
    *("Hazel", "Holly", "Juniper", "Larch", "Laurel", "Linden", "Maple", "Myrtle", "Oak", "Olive"),
    *("Palm", "Pine", "Poplar", "Rowan", "Spruce", "Teak", "Walnut", "Willow", "Yew", "Plum"),
)

Kind = Literal["identify", "attractiveness", "recall", "structure", "style"]


@dataclass(frozen=True)
class Design(Settings):
    groups: int = setting(3, "Study I's groups of five people; 0 leaves Study I out.", 0, 6)
    rated: int = setting(6, "People whose sketches Study II rates; 0 leaves Study II out.", 0, 100)
    days: float = setting(10.0, "The wait before Study I's later visit.", 0, 365)
    seed: int = setting(0, "Of the choice of people, and of each participant's order.", 0, 2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.people:
            raise SettingError("groups and rated cannot both be 0")

    @property
    def people(self) -> int:
        """They are numbered from 0: Study I's groups first, and then Study II's."""
        return self.groups * GROUP_SIZE + self.rated


@dataclass(frozen=True)
class Question:
    visit: int
    kind: Kind
    person: int
    method: int
    name: str = ""  # the person's, for this participant
    options: Sequence[int] | Sequence[str] = ()  # people to identify, or names to recall

    @property
    def choices(self) -> int:
        return len(self.options) or (len(ATTRACTIVENESS) if self.kind == "attractiveness" else RATING_POINTS)

    def is_right(self, choice: int) -> bool:
        return self.options[choice] == (self.person if self.kind == "identify" else self.name)


def questions_for(participant: int, design: Design, methods: int, rotation: int) -> list[Question]:
    """In Study I a participant sees each group in one method's hand only, since a second sketch of a face
    would help them remember the first. `rotation` is the first group's method."""
    rng = random.Random(f"{design.seed} {participant}")
    people = range(design.groups * GROUP_SIZE)
    names = rng.sample(_NAMES, len(people))

    def round_of(visit: int, kind: Kind) -> list[Question]:
        asked = []
        for person in rng.sample(people, len(people)):
            group = person // GROUP_SIZE
            members = rng.sample(people[group * GROUP_SIZE :][:GROUP_SIZE], GROUP_SIZE)
            options: Sequence[int] | Sequence[str] = members if kind == "identify" else []
            if kind == "recall":
                options = [names[member] for member in members]
            asked.append(Question(visit, kind, person, (group + rotation) % methods, names[person], options))
        return asked

    def ratings(kind: Kind) -> list[Question]:
        rated = range(len(people), design.people)
        asked = [Question(1, kind, person, method) for person in rated for method in range(methods)]
        return rng.sample(asked, len(asked))

    first = round_of(1, "identify") + round_of(1, "attractiveness") + round_of(1, "recall")
    blocks = rng.sample([ratings("structure"), ratings("style")], 2)
    # The later visit starts with recall, before the photos can refresh it.
    return first + blocks[0] + blocks[1] + round_of(2, "recall") + round_of(2, "identify")
