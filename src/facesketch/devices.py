"""Checks the name of a torch device."""

from facesketch.errors import SettingError


def check_device(name: str) -> str:
    if name == "cpu":
        return name
    import torch

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingError(f"the device {name!r} is not available here; use cpu, auto or cuda") from error
    return name
