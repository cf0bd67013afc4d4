"""A study's answers as Tables 3 to 5 of Sheng et al., and one by one."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, median_low, stdev

from facesketch.evaluation.statistics import estimate
from facesketch.evaluation.tables import Table, figure, to_csv
from facesketch.study.design import ATTRACTIVENESS, GROUP_SIZE, RATED_ITEMS
from facesketch.study.store import Answer, Study

_TERMS = {1: "short-term", 2: "long-term"}


def tables(study: Study) -> list[Table]:
    answers = _in_finished_blocks(study)
    found = [_recognition(study, answers)] if study.design.groups else []
    if study.design.rated:
        found += [_ratings(study, answers, artistic) for artistic in (True, False)]
    return found


def _in_finished_blocks(study: Study) -> list[Answer]:
    """A block is one item's ratings, or one kind of question about one group. Part of one would weigh as
    much as a whole, and would compare the methods on different participants and pictures."""

    def block(answer: Answer) -> tuple[object, ...]:
        asked = answer.question
        group = None if asked.kind in RATED_ITEMS else asked.person // GROUP_SIZE
        return answer.participant, asked.visit, asked.kind, group

    answers, ratings = study.answers(), study.design.rated * len(study.methods)
    given = Counter(map(block, answers))
    return [
        a for a in answers if given[block(a)] == (ratings if a.question.kind in RATED_ITEMS else GROUP_SIZE)
    ]


def _mean(values: Sequence[float], form: str) -> str:
    return figure(fmean(values) if values else None, form)


def _recognition(study: Study, answers: Sequence[Answer]) -> Table:
    cells: dict[tuple[int, int, int, str], list[Answer]] = defaultdict(list)
    for answer in answers:
        asked = answer.question
        cells[asked.person // GROUP_SIZE, asked.method, asked.visit, asked.kind].append(answer)
    rows = []
    for group in range(study.design.groups):
        for method, label in enumerate(study.methods):
            row = [str(group + 1), label]
            for visit in _TERMS:
                identified, recalled = (cells[group, method, visit, kind] for kind in ("identify", "recall"))
                right = [answer for answer in identified if answer.question.is_right(answer.choice)]
                row += [
                    str(len({answer.participant for answer in identified + recalled})),
                    _mean([answer.seconds for answer in right if answer.seconds is not None], ".2f"),
                    figure(len(right) / len(identified) if identified else None, ".0%"),
                    _mean([answer.question.is_right(answer.choice) for answer in recalled], ".0%"),
                ]
            liked = [answer.choice for answer in cells[group, method, 1, "attractiveness"]]
            rows.append([*row, ATTRACTIVENESS[median_low(liked)] if liked else "–"])
    columns = [
        name for term in _TERMS.values() for name in (f"{term} n", "seconds", "identified", "retention")
    ]
    note = "Seconds are the mean of right identifications. Chance is 20%. Attractiveness is the median."
    title = "Table 3: recognition and retention"
    return Table(title, ["group", "method", *columns, "attractiveness"], rows, note)


def _ratings(study: Study, answers: Sequence[Answer], artistic: bool) -> Table:
    rows = []
    for item in RATED_ITEMS:
        for method, label in enumerate(study.methods):
            given: dict[int, list[int]] = defaultdict(list)
            for answer in answers:
                asked = answer.question
                if (answer.artistic, asked.kind, asked.method) == (artistic, item, method):
                    given[answer.participant].append(answer.choice + 1)
            points = [point for own in given.values() for point in own]
            # One person's ratings are not independent, so participants are what is resampled.
            means = [fmean(own) for own in given.values()]
            mean, low, high = estimate(means, study.design.seed) if means else (None, None, None)
            spread = stdev(points) if len(points) > 1 else None
            rows.append(
                [item, label, str(len(given)), *(figure(v, ".2f") for v in (mean, spread, low, high))]
            )
    title = "Table 4: ratings with" if artistic else "Table 5: ratings without"
    note = "From 1 to 9. The 95% interval is a bootstrap over the n participants who finished the item."
    header = ("item", "method", "n", "mean", "deviation", "lower", "upper")
    return Table(f"{title} an artistic background", header, rows, note)


def answers_csv(study: Study) -> str:
    rows = []
    for answer in study.answers():
        asked = answer.question
        value = int(asked.is_right(answer.choice)) if asked.options else answer.choice + 1
        when = datetime.datetime.fromtimestamp(answer.answered, datetime.UTC).isoformat(timespec="seconds")
        about = asked.visit, asked.kind, study.people[asked.person], study.methods[asked.method]
        rows.append([answer.participant, int(answer.artistic), *about, value, answer.seconds, when])
    header = ("participant", "artistic", "visit", "question", "person", "method", "value", "seconds", "time")
    return to_csv(header, rows)
