"""Pretrained files: where each comes from, its SHA-256, and the folder that keeps them."""

import hashlib
import logging
import os
import textwrap
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from facesketch.errors import ModelError, OutputError
from facesketch.nets.sources import from_hub, from_url, from_wheel, tensors_from_hub
from facesketch.runtime import extras, progress
from facesketch.runtime.files import cache_folder, locked, write_atomically

_ATTEMPTS = 2
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pretrained:
    name: str
    size: int
    sha256: str | None  # None where no digest could be pinned: the size alone is checked
    sources: tuple[Callable[[], bytes], ...]  # tried in turn
    optional: bool = False  # its feature works without it

    def accepts(self, content: bytes) -> bool:
        return len(content) == self.size and self.sha256 in (None, hashlib.sha256(content).hexdigest())


def models_folder() -> Path:
    return Path(os.environ.get("FACESKETCH_MODELS") or cache_folder() / "models")


def load(model: Pretrained, folder: Path | None = None, must_store: bool = False) -> bytes:
    """The file's checked content, fetched first if it is missing or damaged."""
    path = (folder or models_folder()) / model.name
    if content := _stored(model, path):
        return content
    with ExitStack() as stack:
        with suppress(*() if must_store else (OutputError,)):
            stack.enter_context(locked(path))
        if content := _stored(model, path):  # another process fetched it while we waited
            return content
        content = _fetch(model, path.parent)
        try:
            write_atomically(path, content)
        except OutputError as error:
            if must_store:
                raise
            _log.warning("%s; it will be fetched again, unless FACESKETCH_MODELS names another folder", error)
    return content


def download(folder: str | os.PathLike[str] | None = None) -> Path:
    """Store all that the installed features need under their default settings. Returns the folder."""
    folder = Path(folder or models_folder())
    for model in (*CORE, *NEURAL) if extras.installed("neural") else CORE:
        try:
            load(model, folder, must_store=True)
        except ModelError as error:
            if not model.optional:
                raise
            _log.warning("going on without an optional model: %s", error)
    return folder


def _stored(model: Pretrained, path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return content if model.accepts(content) else None


def _fetch(model: Pretrained, folder: Path) -> bytes:
    causes = {}
    with progress.bar(f"Fetching {model.name}", None):
        for source in model.sources * (1 if model.optional else _ATTEMPTS):
            try:
                content = source()
            except Exception as error:  # HTTP, zip, bz2 and JSON each have a family of their own
                causes[source] = textwrap.shorten(str(error), 600) or type(error).__name__
                continue
            if model.accepts(content):
                return content
            causes[source] = "the download was cut off or corrupt"
    raise ModelError(
        f"cannot fetch {model.name} into {folder} ({'; '.join(causes.values())}). Connect to the network, or "
        "run `facesketch download --to FOLDER` on a connected machine and set FACESKETCH_MODELS to a copy"
    )


_MEDIAPIPE_ASSETS = "https://storage.googleapis.com/mediapipe-assets"


def mediapipe(member: str, size: int, sha256: str, generation: int) -> Pretrained:
    """A model in Google's wheel. `generation` names the same file at Google's permanent address."""
    name = Path(member).name
    wheel = partial(from_wheel, "mediapipe==0.10.21", f"mediapipe/modules/{member}")
    address = f"{name}?generation={generation}"
    return Pretrained(name, size, sha256, (wheel, lambda: from_url(f"{_MEDIAPIPE_ASSETS}/{address}")))


FACE_DETECTOR = mediapipe(
    "face_detection/face_detection_short_range.tflite",
    229_714,
    "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    1677044301978921,
)
FAR_FACE_DETECTOR = mediapipe(
    "face_detection/face_detection_full_range_sparse.tflite",
    676_746,
    "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    1674261618323821,
)
FACE_LANDMARKS = mediapipe(
    "face_landmark/face_landmark.tflite",
    1_242_398,
    "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    1676316347980492,
)
PERSON_MASK = mediapipe(
    "selfie_segmentation/selfie_segmentation.tflite",
    249_505,
    "9ee168ec7c8f2a16c56fe8e1cfbc514974cbbb7e434051b455635f1bd1462f5c",
    1683332563830600,
)
IRIS_LANDMARKS = mediapipe(
    "iris_landmark/iris_landmark.tflite",
    2_640_568,
    "d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f",
    1662065468653224,
)
POSE_LANDMARKS = mediapipe(
    "pose_landmark/pose_landmark_full.tflite",
    6_440_512,
    "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    1661875894245786,
)

_VGG16_SHA256 = {
    "conv1_1": "0d89170ee41930c06caa938c450d94ca7fa4c89589a331e32739d39c63c58ba0",
    "conv1_2": "933d3b3e8e920a9e514fc7a9de06229d73a7210245b548b0add7243f22483e0c",
    "conv2_1": "3807ab19b65b28ba6ef9ca4cdef2c8426f0d088dd18a0642273882313ddc9120",
    "conv2_2": "25a07bba5ecc6f93da1acf12eb94785f7593b479e892dc75350db9154e54c828",
    "conv3_1": "e27db9d2119f461bcfb2612aea6ac13fc05336283948e967f3536ab719be2765",
    "conv3_2": "f03c67532daba4e591b5f4edefd2ea72bd5b174ddbc199f1cd7b81372f3d318e",
    "conv3_3": "8db1ee8fb5af0d248550d36955868ec4205c8f5e10f2c63a6dc3689d419a1395",
    "conv4_1": "30f8ac096a67e5dcf1210ba013b503054ecb1ac0c5153ca8983cefed62b7d4df",
    "conv4_2": "3259e2b1949fc3e1e19937b3766b8c7fac6d343f86520c5730589c8b39bd283e",
    "conv4_3": "8b636f94a6f04ea065ea62f23fdf69799b0a5221f47065e6f71f68f0fe9b35c3",
    "conv5_1": "8d8b6084bdfad373165327e580b434d4dc20eb71963047a315c2ae18f63abdd3",
    "conv5_2": "231c79b0247a9ce634d300ff938c366c555341c6bf652d591e7b0f00d1d3fa8a",
    "conv5_3": "d4539c8621022dca279255749d3e5a1e9125caf629f5770b11da530f398d8d41",
}


def _vgg(
    name: str, repository: str, blocks: tuple[int, ...], sha256: dict[str, str]
) -> dict[str, Pretrained]:
    """One file a convolution: its bias, then its weight, as little-endian float32."""
    layers, index, inputs = {}, 0, 3
    for block, (count, outputs) in enumerate(zip(blocks, (64, 128, 256, 512, 512), strict=True), 1):
        for number in range(1, count + 1):
            layer = f"conv{block}_{number}"
            tensors = f"features.{index}.bias", f"features.{index}.weight"
            source = partial(tensors_from_hub, repository, *tensors)
            size = 4 * outputs * (1 + 9 * inputs)
            layers[layer] = Pretrained(f"{name}-{layer}.bin", size, sha256.get(layer), (source,))
            index, inputs = index + 2, outputs
        index += 1
    return layers


VGG = {
    "vgg16": _vgg(
        "vgg16", "timm/vgg16.tv_in1k@b8d8aa2dd860af9233c8c67385a8097fd6c35d3f", (2, 2, 3, 3, 3), _VGG16_SHA256
    ),
    "vgg19": _vgg("vgg19", "timm/vgg19.tv_in1k", (2, 2, 4, 4, 1), {}),
}


DINOV2 = Pretrained(
    "dinov2-small.safetensors",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    (partial(from_hub, "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056"),),
)
LPIPS = Pretrained(
    "lpips-vgg.pth",
    7289,
    "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868",
    (partial(from_wheel, "lpips==0.1.4", "lpips/weights/v0.1/vgg.pth"),),
)
_DLIB = "dlib_face_recognition_resnet_model_v1.dat"
FACE_EMBEDDING = Pretrained(
    _DLIB,
    22_466_066,
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    (
        partial(from_url, f"https://github.com/davisking/dlib-models/raw/master/{_DLIB}.bz2"),
        partial(from_url, f"https://dlib.net/files/{_DLIB}.bz2"),
    ),
    optional=True,
)

# What `download` fetches: for every installation, and for one with the neural extra.
CORE = (FACE_DETECTOR, FAR_FACE_DETECTOR, FACE_LANDMARKS, PERSON_MASK, IRIS_LANDMARKS, POSE_LANDMARKS)
NEURAL = (*VGG["vgg16"].values(), DINOV2, LPIPS, FACE_EMBEDDING)
