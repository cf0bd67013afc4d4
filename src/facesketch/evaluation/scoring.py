"""Sketches against the artist's: the image scores, LPIPS, and a distance between the two sets."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from facesketch.errors import ImageError, ModelError
from facesketch.evaluation.pictures import resized
from facesketch.evaluation.statistics import Estimate, kernel_distance
from facesketch.imaging import images, metrics
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import size_of
from facesketch.runtime import extras, progress
from facesketch.style.pairing import Pairing, pair_folders
lazy from facesketch.nets import dino, lpips

PAIR_SCORES = (*metrics.NAMES, "lpips")
_MOST_LPIPS_PIXELS = 512 * 512  # its features take 500 bytes a pixel
_DINO_SIZE = (224, 224)


@dataclass(frozen=True)
class Comparison:
    """One sketch against the artist's."""

    scores: dict[str, float]
    embeddings: np.ndarray | None = None  # DINOv2's, of the sketch and of the artist's


class Scorer:
    """Keeps the last artist's features, so compare all the sketches of one photo in a row."""

    def __init__(self, learned: bool = True) -> None:
        self._unavailable = _why_not_learned() if learned else "the learned scores were turned off"
        self._artist: Grey | None = None

    @property
    def missing(self) -> dict[str, str]:
        """The scores that it cannot give, and why."""
        return dict.fromkeys(("lpips", "dino"), self._unavailable) if self._unavailable else {}

    def compare(self, sketch: Grey, artist: Grey) -> Comparison:
        scores = metrics.scores(sketch, artist)
        if self._unavailable:
            return Comparison(scores)
        if artist is not self._artist:
            self._artist, self._wanted = artist, _features(artist)
        (maps, embedding), (wanted_maps, wanted_embedding) = _features(sketch), self._wanted
        scores["lpips"] = lpips.distance(maps, wanted_maps)
        return Comparison(scores, np.stack([embedding, wanted_embedding]))


def _features(picture: Grey) -> tuple[list, np.ndarray]:
    scale = min(1, (_MOST_LPIPS_PIXELS / picture.size) ** 0.5)
    width, height = (max(metrics.SMALLEST, round(side * scale)) for side in size_of(picture))
    return lpips.features(resized(picture, (width, height))), dino.class_token(resized(picture, _DINO_SIZE))


def _why_not_learned() -> str | None:
    if not extras.installed("neural"):
        return extras.advice("neural", "a learned score")
    try:
        _features(np.ones((metrics.SMALLEST, metrics.SMALLEST), np.float32))  # fetches the models
    except ModelError as error:
        return str(error)
    return None


def dino_distance(comparisons: Collection[Comparison], seed: int = 0) -> Estimate | None:
    """Between all the sketches and all the artist's. None for one pair, or without the learned scores."""
    embeddings = [each.embeddings for each in comparisons if each.embeddings is not None]
    if len(embeddings) < 2:
        return None
    sketches, artist = np.stack(embeddings, axis=1)
    return kernel_distance(sketches, artist, seed)


@dataclass(frozen=True)
class Scores:
    """Of a folder of sketches."""

    mean: dict[str, float]  # with "dino", which the set has only as a whole
    files: dict[tuple[Path, Path], dict[str, float]]  # by sketch and artist's sketch
    failed: dict[Path, str]
    unpaired: list[Path]
    missing: dict[str, str]  # the scores that could not be given, and why


def score(sketch: images.Picture, artist: images.Picture, learned: bool = True) -> dict[str, float]:
    """ssim, ssim_paper, fsim and scoot, and lpips where the neural extra and its models are at hand."""
    return Scorer(learned).compare(images.read_grey(sketch), images.read_grey(artist)).scores


def score_files(
    sketches: str | os.PathLike[str],
    artist: str | os.PathLike[str],
    learned: bool = True,
    resize: bool = False,
) -> Scores:
    """Of two files, or of two folders whose files pair by name. One that cannot be used is left out."""
    sketches, artist = Path(sketches), Path(artist)
    folders = sketches.is_dir() or artist.is_dir()
    pairing = pair_folders(sketches, artist, drawn=True) if folders else Pairing([(sketches, artist)], [])
    if not pairing.pairs:
        raise ImageError(f"no file names match between {sketches} and {artist}")
    scorer, compared, failed = Scorer(learned), {}, {}
    for drawn, reference in progress.track(pairing.pairs, "Scoring"):
        culprit = reference
        try:
            wanted, culprit = images.read_grey(reference), drawn
            sketch = images.read_grey(drawn)
            compared[drawn, reference] = scorer.compare(
                resized(sketch, size_of(wanted)) if resize else sketch, wanted
            )
        except ImageError as error:
            failed[culprit] = str(error)
    files = {pair: each.scores for pair, each in compared.items()}
    mean = {name: fmean(each[name] for each in files.values()) for name in next(iter(files.values()), ())}
    missing = scorer.missing
    if distance := dino_distance(compared.values()):
        mean["dino"] = distance.mean
    else:
        missing.setdefault("dino", "it compares sets, and needs at least two pairs")
    return Scores(mean, files, failed, pairing.unpaired, missing)
