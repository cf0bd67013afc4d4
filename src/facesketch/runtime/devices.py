"""Torch devices: which are here, and what they do well."""

lazy import torch

from facesketch.errors import SettingError


def check_device(name: str) -> str:
    if name == "cpu":
        return name

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingError(f"the device {name!r} is not available here; use cpu, auto or cuda") from error
    return name


def has_fast_bfloat16(device: str) -> bool:

    if device.startswith("cuda"):
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
