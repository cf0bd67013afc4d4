"""Rebuilds the four built-in styles from the training splits: `make styles`.

One network learns all four hands, so that each gains from the others' photos. An interrupted run resumes.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import torch

from facesketch import Style
from facesketch.nets.torch_unet import UNet
from facesketch.runtime import progress
from facesketch.runtime.files import cache_folder
from facesketch.style.builtin import STYLES
from facesketch.style.manifest import BUILTIN_FOLDER
from facesketch.training import loop
from facesketch.training.examples import Example, split
from facesketch.training.learner import UNetLearner
from facesketch.training.lessons import Lesson
from facesketch.training.train import FRESH_RATE
from recipes.pencil_targets import in_pencil
from recipes.starter_pairs import starter_pairs

SOURCES = {"pencil": "cuhk", "outline": "fs2k/style1", "bold": "fs2k/style2", "fine": "fs2k/style3"}
_LINE_WEIGHTS = {"outline": 0.75, "bold": 0.4, "fine": 0.65}


def lessons(styles: dict[str, Style]) -> list[Lesson]:
    examples = {
        name: [
            [Example.of(pair) for pair in progress.track(part, f"Reading {name}")]
            for part in split(style.pairs)
        ]
        for name, style in styles.items()
    }
    borrowed = [
        in_pencil(each, weight) for name, weight in _LINE_WEIGHTS.items() for each in examples[name][0]
    ]
    return [
        # The CUHK artist drew freehand, a few pixels off the photo, which enlarged would teach a blur.
        Lesson(0, *examples["pencil"], crops=1, zoom=1.15, adversary=0.05),
        Lesson(0, borrowed, [], crops=1, zoom=2.0, adversary=0),
        Lesson(1, *examples["outline"], crops=1, roughness=0.75),
        Lesson(2, *examples["bold"], crops=1),
        Lesson(3, *examples["fine"], crops=1),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=90)
    folders = {name: Path(os.environ["FACESKETCH_DATA"], folder, "train") for name, folder in SOURCES.items()}
    minutes, checkpoint = parser.parse_args().minutes, cache_folder() / "training" / "builtin.pt"
    styles = {
        name: Style.from_folders(folder / "photos", folder / "sketches", aligned=name == "pencil")
        for name, folder in folders.items()
    }
    torch.manual_seed(0)
    network, taught = UNet(styles=len(SOURCES)), lessons(styles)
    loop.run(UNetLearner(network, taught, FRESH_RATE), minutes, checkpoint, checkpoint.with_suffix(".png"), 0)
    exported = {name: network.export(hand) for hand, name in enumerate(SOURCES)}

    # The texture that the line styles need is too coarse for soft shading, so pencil ends on its own.
    softer = [replace(taught[0], crops=3, roughness=0.3, adversary=0), taught[1]]
    checkpoint = checkpoint.with_stem("builtin-pencil")
    loop.run(UNetLearner(network, softer, FRESH_RATE / 3), minutes / 12, checkpoint, None, 1)
    exported["pencil"] = network.export(0)

    learned_from = [mark for style in styles.values() for mark in style.fingerprints]
    for name in SOURCES:
        weights = {"network": exported[name]}
        pairs = starter_pairs(replace(styles[name], weights=weights)) if name == "pencil" else []
        style = Style(name, pairs, weights=weights, inherited=learned_from, **STYLES[name])
        style.save(BUILTIN_FOLDER / f"{name}.style")


if __name__ == "__main__":
    main()
