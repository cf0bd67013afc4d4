"""DINOv2's small vision transformer (Oquab et al. 2023)."""

import functools

import numpy as np
import safetensors.torch
import torch
from torch.nn import functional

from facesketch.imaging.arrays import Grey
from facesketch.nets import models

_PATCH = 14
_WIDTH = 384
_HEADS = 6
_BLOCKS = 12
_TRAINED_GRID = 37
_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
_SPREAD = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)


@functools.cache
def _weights() -> dict[str, torch.Tensor]:
    return safetensors.torch.load(models.load(models.DINOV2))


def _affine(name: str) -> tuple[torch.Tensor, torch.Tensor]:
    return _weights()[f"{name}.weight"], _weights()[f"{name}.bias"]


@functools.cache
def _positions(rows: int, columns: int) -> torch.Tensor:
    stored = _weights()["embeddings.position_embeddings"]
    grid = stored[:, 1:].unflatten(1, (_TRAINED_GRID, _TRAINED_GRID)).permute(0, 3, 1, 2)
    resized = functional.interpolate(grid, (rows, columns), mode="bicubic")
    return torch.cat([stored[:, :1], resized.flatten(2).mT], dim=1)


def _block(tokens: torch.Tensor, index: int) -> torch.Tensor:
    prefix = f"encoder.layer.{index}"

    def linear(values: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(values, *_affine(f"{prefix}.{name}"))

    def normalised(values: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(values, [_WIDTH], *_affine(f"{prefix}.{name}"), eps=1e-6)

    seen = normalised(tokens, "norm1")
    query, key, value = (
        linear(seen, f"attention.attention.{name}").unflatten(2, (_HEADS, -1)).transpose(1, 2)
        for name in ("query", "key", "value")
    )
    attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
    tokens = (
        tokens + linear(attended, "attention.output.dense") * _weights()[f"{prefix}.layer_scale1.lambda1"]
    )
    hidden = functional.gelu(linear(normalised(tokens, "norm2"), "mlp.fc1"))
    return tokens + linear(hidden, "mlp.fc2") * _weights()[f"{prefix}.layer_scale2.lambda1"]


def _tokens(picture: Grey, blocks: int) -> torch.Tensor:
    pixels = (torch.from_numpy(picture)[None, None] - _MEAN) / _SPREAD
    patches = functional.conv2d(pixels, *_affine("embeddings.patch_embeddings.projection"), stride=_PATCH)
    grid = patches.shape[2:]
    tokens = torch.cat([_weights()["embeddings.cls_token"], patches.flatten(2).mT], dim=1) + _positions(*grid)
    for index in range(blocks):
        tokens = _block(tokens, index)
    return tokens[0]


@torch.inference_mode()
def patch_tokens(picture: Grey, blocks: int) -> np.ndarray:
    """Patches × channels, row by row, after the first `blocks`. The picture's sides are multiples of 14."""
    return _tokens(picture, blocks)[1:].numpy()


@torch.inference_mode()
def class_token(picture: Grey) -> np.ndarray:
    """The model's embedding of the whole picture, whose sides are multiples of 14."""
    token = _tokens(picture, _BLOCKS)[0]
    return functional.layer_norm(token, [_WIDTH], *_affine("layernorm"), eps=1e-6).numpy()
