"""Ways to fetch a pretrained file. A request carries its address and nothing of the user's."""

import bz2
import functools
import io
import json
import os
import sys
from pathlib import Path
lazy import subprocess
lazy import tempfile
lazy import zipfile
lazy from urllib.request import Request, urlopen

from facesketch.runtime import progress

_PATIENCE_SECONDS = 10


def from_url(url: str, span: range | None = None, patience: float = _PATIENCE_SECONDS) -> bytes:
    """A file, or a span of its bytes. A name that ends in .bz2 is unpacked."""
    headers = {"User-Agent": "facesketch"} | ({"Range": f"bytes={span[0]}-{span[-1]}"} if span else {})
    content = io.BytesIO()
    try:
        with urlopen(Request(url, headers=headers), timeout=patience) as answer:
            if span and answer.status != 206:
                raise OSError("the server does not send parts of a file")
            with progress.bar("Downloading", answer.length) as update:
                while block := answer.read(2**18):
                    update(advance=content.write(block))
    except OSError as error:
        raise OSError(f"{Request(url).host}: {getattr(error, 'reason', error)}") from error
    return bz2.decompress(content.getvalue()) if url.endswith(".bz2") else content.getvalue()


def from_hub(repository: str, file: str = "model.safetensors", span: range | None = None) -> bytes:
    """A file of the public model OWNER/NAME[@REVISION] on the Hugging Face hub, or on its mirror."""
    name, _, revision = repository.partition("@")
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    patience = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or _PATIENCE_SECONDS)
    return from_url(f"{endpoint}/{name}/resolve/{revision or 'main'}/{file}", span, patience)


def tensors_from_hub(repository: str, *tensors: str) -> bytes:
    """The raw bytes of some tensors of a hub model, in the order given. Only those are transferred."""
    start = 8 + int.from_bytes(from_hub(repository, span=range(8)), "little")
    header = json.loads(from_hub(repository, span=range(8, start)))
    spans = [header[tensor]["data_offsets"] for tensor in tensors]
    return b"".join(from_hub(repository, span=range(start + first, start + last)) for first, last in spans)


def from_wheel(requirement: str, member: str) -> bytes:
    """A file that its makers ship in their wheel, which is never installed."""
    with zipfile.ZipFile(io.BytesIO(_wheel(requirement))) as archive:
        return archive.read(member)


@functools.lru_cache(maxsize=1)  # one wheel holds several models
def _wheel(requirement: str) -> bytes:
    """Through pip, which knows the user's index, proxy and certificates."""
    with tempfile.TemporaryDirectory() as folder:
        wheel = ["--only-binary=:all:", "--python-version=3.11", "--platform=manylinux_2_28_x86_64"]
        options = ["--no-deps", "--retries=1", "--no-input", "--disable-pip-version-check", "--dest", folder]
        command = [sys.executable, "-P", "-m", "pip", "download", requirement, *wheel, *options]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, errors="replace")
        if done.returncode:
            raise OSError(f"pip: {done.stderr}")
        return next(Path(folder).glob("*.whl")).read_bytes()
