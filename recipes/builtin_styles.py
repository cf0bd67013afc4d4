"""Rebuilds the four built-in styles from the training splits: `make styles`.

One network learns all four styles, so that each gains from the others' photos. An interrupted run resumes.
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
from facesketch.training.batches import TrainingSet
from facesketch.training.examples import Example, split
from facesketch.training.learner import UNetLearner
from facesketch.training.train import FRESH_RATE
from recipes.pencil_targets import in_pencil
from recipes.starter_pairs import starter_pairs

SOURCES = {"pencil": "cuhk", "outline": "fs2k/style1", "bold": "fs2k/style2", "fine": "fs2k/style3"}
_LINE_WEIGHTS = {"outline": 0.75, "bold": 0.4, "fine": 0.65}


def training_sets(styles: dict[str, Style]) -> list[TrainingSet]:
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
        TrainingSet(0, *examples["pencil"], crops=1, zoom=1.15, adversary=0.05),
        TrainingSet(0, borrowed, [], crops=1, zoom=2.0, adversary=0),
        TrainingSet(1, *examples["outline"], crops=1, roughness=0.75),
        TrainingSet(2, *examples["bold"], crops=1),
        TrainingSet(3, *examples["fine"], crops=1),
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
    network, sources = UNet(styles=len(SOURCES)), training_sets(styles)
    loop.run(
        UNetLearner(network, sources, FRESH_RATE),
        loop.Budget(minutes),
        checkpoint,
        checkpoint.with_suffix(".png"),
        0,
    )
    exported = {name: network.export(index) for index, name in enumerate(SOURCES)}

    # The texture that the line styles need is too coarse for soft shading, so pencil ends on its own.
    softer = [replace(sources[0], crops=3, roughness=0.3, adversary=0), sources[1]]
    checkpoint = checkpoint.with_stem("builtin-pencil")
    loop.run(UNetLearner(network, softer, FRESH_RATE / 3), loop.Budget(minutes / 12), checkpoint, None, 1)
    exported["pencil"] = network.export(0)

    learned_from = [mark for style in styles.values() for mark in style.fingerprints]
    for name in SOURCES:
        weights = {"network": exported[name]}
        pairs = starter_pairs(replace(styles[name], weights=weights)) if name == "pencil" else []
        style = Style(name, pairs, weights=weights, inherited=learned_from, **STYLES[name])
        style.save(BUILTIN_FOLDER / f"{name}.style")


if __name__ == "__main__":
    main()
