"""A training run's state in the cache. Losing it costs time, and nothing else."""

import hashlib
import io
from pathlib import Path
from typing import Any

import torch

from facesketch import __version__
from facesketch.errors import OutputError
from facesketch.runtime import progress
from facesketch.runtime.files import write_atomically

_SEAL_BYTES = 32


def save(path: Path, state: dict[str, Any]) -> None:
    torch.save(state, content := io.BytesIO())
    try:
        write_atomically(path, _seal(content.getvalue()) + content.getvalue())
    except OutputError as error:
        progress.console.print(f"Training goes on without a checkpoint: {error}")


def load(path: Path, device: str) -> dict[str, Any] | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    if content[:_SEAL_BYTES] != _seal(content[_SEAL_BYTES:]):
        progress.console.print("The checkpoint is damaged, or from another version; training starts again")
        return None
    return torch.load(io.BytesIO(content[_SEAL_BYTES:]), device, weights_only=True)


def _seal(content: bytes) -> bytes:
    """Torch checks nothing that it loads, and one changed bit can make every weight NaN."""
    return hashlib.sha256(__version__.encode() + content).digest()
