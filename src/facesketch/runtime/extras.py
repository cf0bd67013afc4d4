"""The optional parts of an installation, and what to say when one is missing."""

from importlib.util import find_spec
from typing import Literal

from facesketch.errors import MissingExtraError

type Extra = Literal["neural", "web", "report", "cluster", "heic"]

_MODULES: dict[Extra, tuple[str, ...]] = {
    "neural": ("torch", "scipy"),
    "web": ("fastapi", "uvicorn", "python_multipart"),
    "report": ("matplotlib", "jinja2", "scipy"),
    "cluster": ("distributed", "cryptography"),
    "heic": ("pillow_heif",),
}


def installed(extra: Extra) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def advice(extra: Extra, feature: str) -> str:
    return f'{feature} needs the {extra} extra: pip install ".[{extra}]" in the facesketch folder'


def require(extra: Extra, feature: str) -> None:
    """Call it before any work is done."""
    if not installed(extra):
        raise MissingExtraError(advice(extra, feature))
