"""The built-in styles on FS2K's validation pairs, by skin tone, pose and lighting.

The groups are model-labelled: they come from the face mesh and the photo's pixels.
"""

from collections import defaultdict

import numpy as np

from bench.harness import data, report_scores
from facesketch import Sketcher, Style
from facesketch.face.portrait import Portrait, Sitter
from facesketch.face.scene import Scene
from facesketch.face.shading import skin_darkness
from facesketch.imaging import images, metrics
from facesketch.options import DrawOptions
from facesketch.training.examples import split


def run() -> None:
    groups = defaultdict(list)
    for number, name in enumerate(("outline", "bold", "fine"), 1):
        folder, sketcher = data() / f"fs2k/style{number}/train", Sketcher(name)
        for pair in split(Style.from_folders(folder / "photos", folder / "sketches").pairs)[1]:
            portrait = Portrait.of(
                images.read_photo(folder / "photos" / pair.name), DrawOptions(frame="photo")
            )
            drawn = images.read_grey(sketcher.render(portrait))
            scores = metrics.scores(drawn, images.read_grey(folder / "sketches" / pair.name))
            for group in (name, *labels(portrait.sitters[0])):
                groups[group].append({"fsim": scores["fsim"], "scoot": scores["scoot"]})
    for group, scores in sorted(groups.items()):
        report_scores(f"{group} ({len(scores)})", scores)


def labels(sitter: Sitter) -> tuple[str, str, str]:
    scene = Scene.of(sitter, sitter.frame)
    left = scene.skin_places[:, 0] < np.median(scene.skin_places[:, 0])
    sides = np.median(scene.skin[left]) + 1, np.median(scene.skin[~left]) + 1
    return (
        "skin: darker" if skin_darkness(scene) > 0.35 else "skin: lighter",
        "pose: turned" if abs(sitter.face.yaw) > 15 else "pose: frontal",
        "light: from the side" if max(sides) > 1.25 * min(sides) else "light: even",
    )
