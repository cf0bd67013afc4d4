"""How often a sketch's person is among the first candidates, and how often a stranger stands out."""

from collections import defaultdict
from collections.abc import Sequence

from bench import harness
from bench.gallery import need_embedding
from facesketch.evaluation.search import Search, rates
from facesketch.gallery import indexing, protocol
from facesketch.gallery.protocol import Row
from facesketch.imaging.images import find_pictures

STUDIO = {"cufs": (("cuhk/test", "ar", "xm2vts/test"), 99), "cufsf": (("cufsf/test",), 97)}
TARGETS = {"rank_1": (48, None), "rank_10": (84, None), "false_leads": (5, 15)}

# Model-labelled, from the look of each searched person's first photo in people/test.csv.
WOMEN = """002 004 009 024 032 058 088 137 139 148 152 153 194 198 207 242 264 268 294 312 318 327 359 363 372
373 384 393 402 408 419 428"""
DARKER = """007 009 012 017 039 052 057 084 088 099 117 123 174 212 214 229 233 253 287 309 312 314 342 367
368 394 402 422 438"""


def run() -> None:
    need_embedding()
    across_photos()
    same_photo()


def across_photos() -> None:
    first: dict[str, Row] = {}
    table = protocol.read_table(harness.data() / "people/test.csv")
    rows = [row for row in table if first.setdefault(row.person, row) is not row]
    people = [list(first).index(row.person) for row in rows]
    photos = protocol.describe_photos([row.photo for row in first.values()])
    queries = protocol.describe_sketches([row.sketch for row in rows])

    def searches(described: Sequence) -> list[Search]:
        return list(map(Search, rows, protocol.trials(described, queries, people), strict=True))

    _report("people", found := searches(photos), TARGETS)
    groups = defaultdict(list)
    for each in found:
        number = each.row.person.removeprefix("p")
        groups["women" if number in WOMEN.split() else "men"].append(each)
        groups["darker skin" if number in DARKER.split() else "lighter skin"].append(each)
    for name, some in sorted(groups.items()):
        _report(f"  {name}", some, {})
    for name, embed in ("from thumbnails", indexing.embed_thumbnail), ("without dlib", lambda jpeg: None):
        changed = [[face._replace(embedding=embed(face.thumbnail)) for face in faces] for faces in photos]
        _report(f"people, {name}", searches(changed), {})


def same_photo() -> None:
    for name, (sets, target) in STUDIO.items():
        paths = [path for part in sets for path in find_pictures(harness.data() / part / "photos")]
        rows = [Row(str(path), path, path.parent.parent / "sketches" / path.name) for path in paths]
        queries = protocol.describe_sketches([row.sketch for row in rows])
        trials = protocol.trials(protocol.describe_photos(paths), queries, range(len(rows)))
        _report(name, list(map(Search, rows, trials, strict=True)), {"rank_1": (target, None)})


def _report(name: str, searches: list[Search], targets: dict) -> None:
    unusable = sum(each.trial.rank is None for each in searches)
    people = len({each.row.person for each in searches})
    print(f"{name}: {len(searches)} sketches of {people} people, {unusable} unusable")
    for key, rate in rates(searches).items():
        if rate and key not in ("rank_5", "rank_50"):
            label = f"{name}: {key}, % ({100 * rate.low:.0f} to {100 * rate.high:.0f})"
            harness.report(label, 100 * rate.mean, *targets.get(key, ()))
