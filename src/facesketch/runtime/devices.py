"""Torch devices: which are here, and what they do well."""

import re

lazy import torch

from facesketch.errors import SettingError
from facesketch.runtime import extras


def check_device(name: str) -> str:
    """Torch has other devices, such as mps, which lack double precision and operations that we use."""
    if not re.fullmatch(r"cpu|auto|cuda(:[0-9]{1,2})?", str(name)):
        raise SettingError(f"device must be cpu, auto, cuda or cuda:N, not {name!r}")
    if name == "cpu":
        return name
    if name == "auto":
        return "cuda" if extras.installed("neural") and torch.cuda.is_available() else "cpu"
    extras.require("neural", "CUDA")
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingError(f"the device {name!r} is not available here; use cpu or auto") from error
    return name


def has_fast_bfloat16(device: str) -> bool:
    if device.startswith("cuda"):
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
