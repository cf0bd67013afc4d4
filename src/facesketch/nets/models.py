"""Pretrained files: where each comes from, its SHA-256, and the folder that keeps them."""

import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

lazy from huggingface_hub import HfFileSystem

from facesketch.errors import ModelError, OutputError
from facesketch.runtime import progress
from facesketch.runtime.files import cache_folder, locked, write_atomically

_ATTEMPTS = 2


@dataclass(frozen=True)
class Pretrained:
    name: str
    size: int
    sha256: str | None  # None where no digest could be pinned: the size alone is checked
    download: Callable[[], bytes]

    def accepts(self, content: bytes) -> bool:
        return len(content) == self.size and self.sha256 in (None, hashlib.sha256(content).hexdigest())


def models_folder() -> Path:
    return Path(os.environ.get("FACESKETCH_MODELS") or cache_folder() / "models")


def load(model: Pretrained, folder: Path | None = None) -> bytes:
    """The file's checked content, fetched first if it is missing or damaged."""
    path = (folder or models_folder()) / model.name
    if content := _stored(model, path):
        return content
    try:
        with locked(path):
            if not (content := _stored(model, path)):  # another process may have fetched it while we waited
                content = _fetch(model, path.parent)
                write_atomically(path, content)
    except OutputError as error:
        raise ModelError(f"{error}; models need a folder that can be written (FACESKETCH_MODELS)") from error
    return content


def _stored(model: Pretrained, path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return content if model.accepts(content) else None


def _fetch(model: Pretrained, folder: Path) -> bytes:
    for _ in range(_ATTEMPTS):
        try:
            content = model.download()
        except Exception as error:  # each HTTP client has a family of its own
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            continue
        if model.accepts(content):
            return content
        cause = "the download was cut off or corrupt"
    raise ModelError(
        f"cannot fetch {model.name} into {folder} ({cause}). Connect to the network, or run "
        "`facesketch download --to FOLDER` on a connected machine and set FACESKETCH_MODELS to a copy of it"
    )


def from_hub(repository: str, *tensors: str) -> bytes:
    """The raw bytes of some tensors of a hub model, in the order given. Only those are transferred."""

    with HfFileSystem().open(f"{repository}/model.safetensors", "rb", cache_type="none") as file:
        start = 8 + int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(start - 8))
        spans = [header[tensor]["data_offsets"] for tensor in tensors]
        parts = []
        with progress.bar(f"Fetching {repository.partition('@')[0]}", sum(b - a for a, b in spans)) as update:
            for first, last in spans:
                file.seek(start + first)
                parts.append(file.read(last - first))
                update(advance=last - first)
    return b"".join(parts)


_MEDIAPIPE_MEMBERS = (
    "face_detection/face_detection_short_range.tflite",
    "face_landmark/face_landmark.tflite",
    "selfie_segmentation/selfie_segmentation.tflite",
)


@functools.cache
def _mediapipe_files() -> dict[str, bytes]:
    """Google ships these models in its wheel, which is unpacked here and never installed."""
    with tempfile.TemporaryDirectory() as folder, progress.bar("Fetching the face models", None):
        wheel = ["mediapipe==0.10.21", "--no-deps", "--only-binary=:all:", "--python-version=3.11"]
        options = ["--platform=manylinux_2_28_x86_64", "--retries=1", "--no-input", "--dest", folder]
        command = [sys.executable, "-P", "-m", "pip", "download", *wheel, *options]
        if subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).returncode:
            raise OSError("pip could not download mediapipe 0.10.21")
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as archive:
            return {member: archive.read(f"mediapipe/modules/{member}") for member in _MEDIAPIPE_MEMBERS}


def _mediapipe(member: str, size: int, sha256: str) -> Pretrained:
    return Pretrained(Path(member).name, size, sha256, lambda: _mediapipe_files()[member])


FACE_DETECTOR, FACE_LANDMARKS, PERSON_MASK = map(
    _mediapipe,
    _MEDIAPIPE_MEMBERS,
    (229_714, 1_242_398, 249_505),
    (
        "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
        "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
        "9ee168ec7c8f2a16c56fe8e1cfbc514974cbbb7e434051b455635f1bd1462f5c",
    ),
    strict=False,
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
}


def _vgg(
    name: str, repository: str, blocks: tuple[int, ...], sha256: dict[str, str]
) -> dict[str, Pretrained]:
    """One file a convolution: its bias, then its weight, as little-endian float32."""
    layers, index, inputs = {}, 0, 3
    for block, (count, outputs) in enumerate(zip(blocks, (64, 128, 256, 512, 512), strict=True), 1):
        for number in range(1, count + 1):
            layer = f"conv{block}_{number}"
            download = functools.partial(
                from_hub, repository, f"features.{index}.bias", f"features.{index}.weight"
            )
            size = 4 * outputs * (1 + 9 * inputs)
            layers[layer] = Pretrained(f"{name}-{layer}.bin", size, sha256.get(layer), download)
            index, inputs = index + 2, outputs
        index += 1
    return layers


VGG = {
    "vgg16": _vgg(
        "vgg16", "timm/vgg16.tv_in1k@b8d8aa2dd860af9233c8c67385a8097fd6c35d3f", (2, 2, 3, 3, 1), _VGG16_SHA256
    ),
    "vgg19": _vgg("vgg19", "timm/vgg19.tv_in1k", (2, 2, 4, 4, 1), {}),
}


def _whole_from_hub(repository: str) -> bytes:

    with progress.bar(f"Fetching {repository.partition('@')[0]}", None):
        return HfFileSystem().read_bytes(f"{repository}/model.safetensors")


DINOV2 = Pretrained(
    "dinov2-small.safetensors",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    functools.partial(_whole_from_hub, "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056"),
)

DEFAULT_MODELS = (FACE_DETECTOR, FACE_LANDMARKS, PERSON_MASK, *VGG["vgg16"].values(), DINOV2)
"""All that any feature needs under its default settings."""
