"""Rebuilds the gallery's matcher of identity, in about 12 minutes of one core. The built-in one:

    cd $FACESKETCH_DATA
    python path/to/recipes/gallery_identity.py people/train.csv {cuhk,xm2vts,cufsf}/train

A table has the columns person, photo and sketch, and each sketch lies on its photo's pixels. A folder holds
photos/ and sketches/, of one person a pair. Galleries take the new embeddings from their thumbnails until
they are re-indexed.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from facesketch import NoFaceError
from facesketch.gallery import identity
from facesketch.gallery.faces import main_face
from facesketch.gallery.identity import LAST, MIDDLE, IdentityMatcher
from facesketch.gallery.protocol import Row, read_table
from facesketch.nets import dlib
from facesketch.runtime import progress
from facesketch.runtime.files import write_atomically
from facesketch.style.pairing import pair_folders

STEPS, BATCH, RATE = 1800, 8, 0.02
TUNED_LAYERS = 21  # of 29: all up to the middle block
MATCHED_BLOCKS = 6, 9, 12
STUDIO_WEIGHT = 0.2  # of a folder's pair beside a table's
MARGIN = 13
INSIDE = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
NUISANCE_AXES = 40

_PLACES = np.dstack(np.mgrid[:176, :176][::-1]).astype(np.float32) - MARGIN
# The eyes, the nose and the mouth, each a soft ellipse with a centre and two radii.
_PARTS = [
    np.clip(2.5 * (1.25 - np.linalg.norm((_PLACES - centre) / radii, axis=2)), 0, 1).astype(np.float32)
    for centre, radii in (((75, 42), (52, 19)), ((75, 77), (20, 17)), ((75, 106), (33, 17)))
]


@dataclass(frozen=True, eq=False)
class Example:
    person: str
    artist: Path  # the sketch's folder
    traced: bool
    photo: np.ndarray  # crops with a margin
    sketch: np.ndarray
    yaw: float


def read_examples(sources: list[Path]) -> list[Example]:
    rows = []
    for source in sources:
        if source.is_dir():
            pairs = pair_folders(source / "photos", source / "sketches").pairs
            rows += [(Row(str(photo), photo, sketch), False) for photo, sketch in pairs]
        else:
            rows += [(row, True) for row in read_table(source)]
    examples = []
    for row, traced in progress.track(rows, "Finding faces"):
        try:
            (photo, in_photo), (sketch, in_sketch) = main_face(row.photo), main_face(row.sketch)
        except NoFaceError as error:
            print(f"left out {row.photo}: {error}", file=sys.stderr)
            continue
        crops = (
            identity.crop(photo, (in_sketch if traced else in_photo).landmarks, margin=MARGIN),
            identity.whitened_paper(identity.crop(sketch, in_sketch.landmarks, margin=MARGIN)),
        )
        examples.append(Example(row.person, row.sketch.parent, traced, *crops, in_photo.yaw))
    return examples


def shares(examples: list[Example]) -> np.ndarray:
    """People with many photos count for more, but not in proportion."""
    counts = Counter(example.person for example in examples)
    found = np.array([counts[each.person] ** -0.5 if each.traced else STUDIO_WEIGHT for each in examples])
    return found / found.sum()


def mixed(base: Example, examples: list[Example], random: np.random.Generator) -> list[np.ndarray]:
    """A pair of a new person, who has some parts of others that the same artist drew in a like pose."""
    photo, sketch = base.photo.astype(np.float32), base.sketch
    others = (each for each in examples if each.artist == base.artist)
    near = sorted(others, key=lambda each: abs(abs(each.yaw) - abs(base.yaw)))[:30]
    for part in _PARTS:
        if random.random() < 0.6:
            other = near[random.integers(len(near))]
            facing = np.s_[:, :: 1 if base.yaw * other.yaw >= 0 else -1]
            skins = [crop[70:110, 55:120].mean(axis=(0, 1)) + 5 for crop in (photo, other.photo[facing])]
            photo = photo + part[..., None] * (other.photo[facing] * skins[0] / skins[1] - photo)
            sketch = sketch + part * (other.sketch[facing] - sketch)
    return [np.clip(photo, 0, 255).astype(np.float32), sketch]


def varied(pair: list[np.ndarray], random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Both are bent alike, and the sketch gets another pencil."""
    linear = (np.eye(2) * random.normal(1, 0.03) + random.normal(0, 0.02, (2, 2))) * [
        random.choice([-1, 1]),
        1,
    ]
    places = (_PLACES[INSIDE] - 74.5) @ linear.T + 74.5 + MARGIN + random.normal(0, 1.5, 2)
    for knots, pixels in (4, 1.8), (7, 0.9):
        places += cv2.resize(
            random.normal(0, pixels, (knots, knots, 2)), (150, 150), interpolation=cv2.INTER_CUBIC
        )
    photo, sketch = (
        cv2.remap(crop, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for crop in pair
    )
    if random.random() < 0.1:
        sketch = identity.outlined(photo, *random.uniform((2, 1, 0), (8, 4, 0.7)).tolist())
    if random.random() < 0.3:
        sketch = cv2.GaussianBlur(sketch, (0, 0), random.uniform(0.4, 1.2))
    return photo, 255 * (np.maximum(sketch, 0) / 255) ** random.lognormal(0, 0.3)


def whitening(samples: np.ndarray) -> np.ndarray:
    """Half of it, since a sketch says little along the weakest axes."""
    variances, axes = np.linalg.eigh(np.cov(samples.T))
    return (axes * (variances + 0.6 * variances.mean()) ** -0.25).astype(np.float32)


def tune(examples: list[Example], photos: np.ndarray, steps: int = STEPS) -> dict[str, np.ndarray]:
    """Changes to dlib's weights, under which a sketch gives what its photo gives without them."""
    random, fixed, weights = np.random.default_rng(0), dlib.weights(), shares(examples)
    keys = [f"{layer}.{part}" for layer in range(TUNED_LAYERS) for part in ("weight", "bias")]
    # Each filter moves in proportion to its own size.
    sizes = {
        key: fixed[key].square().mean((1, 2, 3), keepdim=True).sqrt() if "weight" in key else fixed[key].std()
        for key in keys
    }
    learned = {key: torch.zeros_like(fixed[key], requires_grad=True) for key in keys}
    optimiser = torch.optim.Adam(learned.values(), RATE, betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, steps, pct_start=0.08, anneal_strategy="linear", cycle_momentum=False
    )
    mean, axes = (torch.tensor(part).float() for part in (weights @ photos[LAST], whitening(photos[LAST])))
    for _ in progress.track(range(steps), "Tuning"):
        pairs = []
        for base in (examples[index] for index in random.choice(len(examples), BATCH, p=weights)):
            plain = [base.photo.astype(np.float32), base.sketch]
            pairs.append(varied(mixed(base, examples, random) if random.random() < 0.75 else plain, random))
        with torch.no_grad():
            wanted = dlib.activations(identity.batch([photo for photo, _ in pairs]), fixed)
        current = {**fixed, **{key: fixed[key] + sizes[key] * learned[key] for key in keys}}
        found = dlib.activations(identity.batch([sketch for _, sketch in pairs]), current)
        loss = 1 - functional.cosine_similarity((found[-1] - mean) @ axes, (wanted[-1] - mean) @ axes).mean()
        for block in MATCHED_BLOCKS:
            loss += 0.25 * functional.mse_loss(found[block], wanted[block]) / wanted[block].var(0).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learned.values(), 1)
        optimiser.step()
        schedule.step()
    return {key: (sizes[key] * learned[key]).detach().numpy() for key in keys}


def fit(examples: list[Example], changes: dict[str, np.ndarray], found: np.ndarray) -> IdentityMatcher:
    """`found` has the features of the photos, of the outlined photos and of the sketches."""
    means = shares(examples) @ found
    middle = (found - means[:, None])[[0, 2]][MIDDLE]
    by_person = defaultdict(list)
    for index, example in enumerate(examples):
        by_person[example.person].append(index)
    within = [
        side[own] - side[own].mean(axis=0) for own in by_person.values() if len(own) > 1 for side in middle
    ]
    # The axes along which one person's pictures differ most are shrunk.
    _, spreads, axes = np.linalg.svd(np.concatenate(within), full_matrices=False)
    shrink = np.eye(axes.shape[1]) - (axes.T * (1 - 1 / np.hypot(1, spreads / spreads[NUISANCE_AXES]))) @ axes
    _, spreads, axes = np.linalg.svd(np.concatenate(middle) @ shrink, full_matrices=False)
    kept = (axes.T * (spreads / spreads[0]) ** -0.25)[:, : identity.MIDDLE_AXES]
    return IdentityMatcher(changes, means, whitening(found[0][LAST]), shrink @ kept)


def described(crops: list[np.ndarray], weights: dlib.Weights) -> np.ndarray:
    return np.array([identity.features([crop], weights) for crop in progress.track(crops, "Describing")])


def main(sources: list[Path]) -> None:
    examples = read_examples(sources)
    if len(examples) - len({example.person for example in examples}) < 100:
        sys.exit("name a table in which people have several photos each: 100 beyond their first, in all")
    crops = [example.photo[INSIDE] for example in examples]
    photos = described(crops, dlib.weights())
    changes = tune(examples, photos)
    drawn = list(map(identity.outlined, crops)), [example.sketch[INSIDE] for example in examples]
    found = np.array([photos, *(described(some, identity.tuned(changes)) for some in drawn)])
    write_atomically(identity.FILE, fit(examples, changes, found).to_bytes())
    print(f"{identity.FILE}: learned from {len(examples)} pairs")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
