"""Data sets: folders of pairs, with `train` and `test` or without, and the frame that they are scored in."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from facesketch.errors import ImageError, NoFaceError, SettingError
from facesketch.evaluation.errors import EvaluationError
from facesketch.evaluation.pictures import resized
from facesketch.face.detection import find_faces, largest_face
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Rgb, Size, Transform
from facesketch.imaging.geometry import CANVAS, Pyramid, size_of, warp
from facesketch.options import DrawOptions
from facesketch.runtime import progress
from facesketch.style.pair import Pair
from facesketch.style.pairing import pair_folders

_SPLITS = ("train", "test")
_PRINT_HEIGHT = 5 * CANVAS[1]


@dataclass(frozen=True)
class Files:
    name: str
    photo: Path
    sketch: Path


@dataclass(frozen=True)
class DataSet:
    name: str
    folder: Path
    train: list[Files]  # none without a split
    test: list[Files]
    unpaired: list[Path]

    @classmethod
    def find(cls, folder: Path, name: str) -> DataSet:
        if not folder.is_dir():
            raise EvaluationError(f"{folder} is not a folder")
        split = all((folder / part).is_dir() for part in _SPLITS)
        parts: dict[str, list[Files]] = {"train": []}
        unpaired = []
        for part in _SPLITS if split else ["test"]:
            root = folder / part if split else folder
            if not (root / "photos").is_dir() or not (root / "sketches").is_dir():
                raise EvaluationError(f"{root} is not a data set: it needs the folders photos and sketches")
            pairing = pair_folders(root / "photos", root / "sketches")
            if not pairing.pairs:
                raise EvaluationError(f"no file names match between the photos and sketches of {root}")
            prefix = "train/" if part == "train" else ""
            parts[part] = [
                Files(prefix + photo.relative_to(root / "photos").as_posix(), photo, sketch)
                for photo, sketch in pairing.pairs
            ]
            unpaired += pairing.unpaired
        return cls(name, folder, parts["train"], parts["test"], unpaired)

    def natural_frame(self) -> str:
        """aligned if the pictures are 200×250, photo if each sketch has its photo's size, else canvas."""
        frame = "aligned"
        for files in self.train + self.test:
            with suppress(ImageError):  # it is reported when it is read
                photo, sketch = (size_of(images.read_photo(path)) for path in (files.photo, files.sketch))
                if photo != sketch:
                    return "canvas"
                if photo != CANVAS:
                    frame = "photo"
        return frame


def find_data_sets(folders: Sequence[Path]) -> list[DataSet]:
    return [DataSet.find(*entry) for entry in zip(folders, short_names(folders), strict=True)]


def short_names(folders: Sequence[Path]) -> list[str]:
    """The fewest last parts of their paths that tell some folders apart."""
    paths = [Path(os.path.normpath(folder.absolute())).parts[1:] for folder in folders]
    names = []
    for folder, parts in zip(folders, paths, strict=True):
        if paths.count(parts) > 1:
            raise SettingError(f"{folder} is given twice")
        kept = 2 if parts and parts[-1] in _SPLITS else 1
        while sum(other[-kept:] == parts[-kept:] for other in paths) > 1:
            kept += 1
        names.append("/".join(parts[-kept:]))
    return names


def subset[T](items: Sequence[T], limit: int, seed: int) -> list[T]:
    """A seeded choice, in the items' order. A larger limit keeps the smaller one's choice."""
    chosen = np.random.default_rng(seed).permutation(len(items))[: limit or None]
    return [items[index] for index in sorted(chosen)]


@dataclass(frozen=True, eq=False)
class Case:
    """A pair that was read and aligned. `photo` and `artist` are in the frame where it is scored."""

    files: Files
    pair: Pair
    frame: str

    @property
    def name(self) -> str:
        return self.files.name

    def options(self, printed: bool = False) -> DrawOptions:
        if printed:
            return DrawOptions(frame="photo", size=max(_PRINT_HEIGHT, len(self.photo)))
        return DrawOptions(frame="photo") if self.frame == "photo" else DrawOptions(aligned=True)

    @property
    def photo(self) -> Rgb:
        return images.read_photo(self.files.photo) if self.frame == "photo" else self.pair.canvas_photo

    @property
    def artist(self) -> Grey:
        return images.read_grey(self.files.sketch) if self.frame == "photo" else self.pair.canvas_sketch

    def on_canvas(self, picture: np.ndarray) -> np.ndarray:
        """A picture of this frame with the eyes in their usual places, for recognition and for showing."""
        if self.frame != "photo":
            return picture
        return warp(picture, self._to_canvas, CANVAS, fill=1 if picture.ndim == 2 else 255)

    @cached_property
    def sizes(self) -> list[Size]:
        """Those that an output may have: the frame's, and then the photo's if it must be aligned first."""
        if self.frame == "aligned":
            return [CANVAS]
        own = size_of(images.read_photo(self.files.photo))
        return [own] if self.frame == "photo" else [CANVAS, own]

    def framed(self, output: Grey, resize: bool = False) -> Grey:
        """An output in this frame. `resize` stretches it to that of `sizes` whose shape is nearest."""
        width, height = size_of(output)
        if (width, height) not in self.sizes:
            if not resize:
                wanted = " or ".join(f"{w}×{h}" for w, h in self.sizes)
                raise ImageError(
                    f"it is {width}×{height}, not {wanted}; `evaluate --resize` takes other sizes"
                )
            output = resized(
                output, min(self.sizes, key=lambda size: abs(size[0] / size[1] - width / height))
            )
        return (
            output
            if size_of(output) == self.sizes[0]
            else warp(output, self._to_canvas, CANVAS, fill=1).clip(0, 1)
        )

    @cached_property
    def _to_canvas(self) -> Transform:
        """From the whole photo. The pair knows only the transform of its crop."""
        return largest_face(find_faces(Pyramid(images.read_photo(self.files.photo)))).to_canvas


def read_cases(found: Sequence[Files], frame: str) -> tuple[list[Case], Mapping[str, str]]:
    """The pairs that can be used, and why each of the others cannot, by the file at fault."""
    cases, failed = [], {}
    for files in progress.track(found, "Reading pairs"):
        culprit = files.sketch
        try:
            sketch, culprit = images.read_grey(files.sketch), files.photo
            photo = images.read_photo(files.photo)
            if frame == "photo" and size_of(photo) != size_of(sketch):
                raise ImageError("its sketch has another size, so the frame must be canvas")
            cases.append(Case(files, Pair.of(files.name, photo, sketch, frame == "aligned"), frame))
        except (ImageError, NoFaceError) as error:
            failed[str(culprit)] = str(error)
    return cases, failed
