"""Whether drawing the photo first helps the matcher: two-fold cross-validation on cufsf/train.

The built-in styles never saw these photos. Few sketches miss among 181, so margins are reported too: how far
the right photo's score is ahead of the best wrong one, in standard deviations of the wrong ones.
"""

import numpy as np

from bench import harness
from facesketch import Sketcher
from facesketch.face.portrait import Portrait, Sitter
from facesketch.gallery import matcher
from facesketch.gallery.faces import sitters
from facesketch.gallery.matcher import Matcher, Side
from facesketch.imaging import images
from facesketch.imaging.geometry import Pyramid
from facesketch.options import DrawOptions


def run() -> None:
    train, sketcher = harness.data() / "cufsf/train", Sketcher()
    plain, drawn, artists = [], [], []
    for path in images.find_pictures(train / "photos"):
        portrait = Portrait.of(images.read_photo(path), DrawOptions(frame="photo"))
        plain.append(_tokens(portrait.photo, portrait.sitters[0]))
        drawn.append(_tokens(Pyramid(images.read_photo(sketcher.render(portrait))), portrait.sitters[0]))
        (artist,) = sitters(train / "sketches" / path.name, "largest")
        artists.append(_tokens(artist.photo, artist))
    scores = {"the photo": _scores(plain, artists), "its drawing": _scores(drawn, artists)}
    scores["both"] = sum(scores.values())
    for name, table in scores.items():
        wrong = table[~np.eye(len(table), dtype=bool)].reshape(len(table), -1)
        margins = (table.diagonal() - wrong.max(axis=1)) / wrong.std(axis=1)
        harness.report(f"{name}: rank 1 among {len(table)}, %", 100 * np.mean(margins > 0))
        harness.report(f"{name}: median margin", np.median(margins))
        harness.report(f"{name}: margin of the worst tenth", np.quantile(margins, 0.1))


def _tokens(picture: Pyramid, sitter: Sitter) -> np.ndarray:
    return matcher.view_tokens(matcher.head_view(picture, sitter.face.landmarks, matcher.built_in().shape))


def _scores(photos: list[np.ndarray], sketches: list[np.ndarray]) -> np.ndarray:
    """Sketches × photos. Each sketch is scored by a matcher that learned from the other half."""
    pairs, table = np.stack([photos, sketches], axis=1), np.empty((len(photos), len(photos)))
    for half in 0, 1:
        learned = Matcher.learn(matcher.built_in().shape, pairs[1 - half :: 2])
        stored = b"".join(learned.bits(tokens, Side.PHOTO) for tokens in photos)
        table[half::2] = [
            matcher.similarities(learned.bits(t, Side.SKETCH), stored) for t in sketches[half::2]
        ]
    return table
