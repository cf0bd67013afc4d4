"""Rebuilds the gallery's matcher of appearance from folders with photos/ and sketches/. The built-in one:

    cd $FACESKETCH_DATA && python path/to/recipes/gallery_matcher.py cuhk/train xm2vts/train cufsf/train

Galleries must be re-indexed afterwards.
"""

import sys
from pathlib import Path

import numpy as np

from facesketch import NoFaceError
from facesketch.gallery import matcher
from facesketch.gallery.faces import main_face
from facesketch.imaging.geometry import apply
from facesketch.runtime import progress
from facesketch.runtime.files import write_atomically
from facesketch.style.pairing import pair_folders

FEWEST_PAIRS = 40  # the means of fewer would be too near to single people


def main(folders: list[Path]) -> None:
    files = [
        pair for folder in folders for pair in pair_folders(folder / "photos", folder / "sketches").pairs
    ]
    pairs = []
    for pair in progress.track(files, "Finding faces"):
        try:
            pairs.append([main_face(path) for path in pair])
        except NoFaceError as error:
            print(f"left out {pair[0]}: {error}", file=sys.stderr)
    if len(pairs) < FEWEST_PAIRS:
        sys.exit(f"name folders with at least {FEWEST_PAIRS} pairs in all; these have {len(pairs)}")
    shape = np.mean([apply(face.to_canvas, face.landmarks) for pair in pairs for _, face in pair], axis=0)
    tokens = [
        [matcher.view_tokens(matcher.head_view(picture, face.landmarks, shape)) for picture, face in pair]
        for pair in progress.track(pairs, "Describing")
    ]
    write_atomically(matcher.FILE, matcher.Matcher.learn(shape, np.array(tokens)).to_bytes())
    print(f"{matcher.FILE}: learned from {len(pairs)} pairs")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
