"""How often a sketch's own photo is among the first candidates, on the test sets."""

from bench import harness
from facesketch.gallery import protocol
from facesketch.imaging.images import find_pictures

GALLERIES = {
    "cufs": (("cuhk/test", "ar", "xm2vts/test"), {1: 99}),
    "cufsf": (("cufsf/test",), {1: 80, 10: 95}),
}


def run() -> None:
    data = harness.data()
    others = [path for folder in sorted(data.glob("fs2k/*/train/photos")) for path in find_pictures(folder)]
    distractors = protocol.describe_photos(others)
    harness.report("distractors with a face", sum(map(bool, distractors)))
    for name, (sets, targets) in GALLERIES.items():
        owners, paths = zip(*((s, p) for s in sets for p in find_pictures(data / s / "photos")), strict=True)
        photos = protocol.describe_photos(paths)
        queries = protocol.describe_sketches([path.parent.parent / "sketches" / path.name for path in paths])
        for added, wanted in ([], targets), (distractors, {}):
            ranks = protocol.ranks([*photos, *added], queries)
            label = f"among {len(photos) + len(added)} photos"
            harness.report(f"{name} {label}: unusable pairs", ranks.count(None))
            for depth in 1, 5, 10:
                harness.report(f"{name} {label}: rank {depth}, %", _rate(ranks, depth), wanted.get(depth))
            for part in sets if len(sets) > 1 else ():
                own = [rank for rank, owner in zip(ranks, owners, strict=True) if owner == part]
                harness.report(f"  {part} {label}: rank 1, %", _rate(own, 1))


def _rate(ranks: list[int | None], depth: int) -> float:
    return 100 * sum(rank is not None and rank <= depth for rank in ranks) / len(ranks)
