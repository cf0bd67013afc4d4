"""The exemplars' features, computed once for a style and kept in the cache."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from facesketch.methods.neural.columns import columns, principal_axes
from facesketch.nets.vgg import as_tensor, features, gram
from facesketch.runtime import progress
from facesketch.style.cache import derived
from facesketch.style.pair import Pair
from facesketch.style.style import Style

_VERSION = 1
_AXES_PAIRS = 12


def cells(maps: Tensor) -> np.ndarray:
    """1×C×H×W as the kernels' H×W×C."""
    return maps[0].permute(1, 2, 0).float().contiguous().cpu().numpy()


def projected(column_map: Tensor, axes: np.ndarray) -> np.ndarray:
    """D×H×W, as the local search takes it."""
    return (
        (column_map @ torch.from_numpy(axes).to(column_map.device))
        .permute(2, 0, 1)
        .contiguous()
        .cpu()
        .numpy()
    )


class Bank:
    """Each part is made when it is first asked for. `side` is "photo" or "sketch"."""

    def __init__(self, style: Style, network: str, device: str) -> None:
        self._style, self._network, self._device = style, network, device

    def _features(self, picture: np.ndarray, layers: tuple[str, ...]) -> list[Tensor]:
        return features(as_tensor(picture, self._device), layers, self._network)

    def maps(self, side: str, layers: tuple[str, ...]) -> dict[str, np.ndarray]:
        """By layer, N×H×W×C in half precision. Sketches also have "pixels" and, by layer, "…_gram"."""

        def rows() -> Iterator[dict[str, np.ndarray]]:
            for pair in progress.track(self._style.pairs, f"Preparing {side} features"):
                picture = pair.canvas_photo if side == "photo" else pair.canvas_sketch
                found = dict(zip(layers, self._features(picture, layers), strict=True))
                row = {layer: cells(maps) for layer, maps in found.items()}
                if side == "sketch":
                    row["pixels"] = picture[..., None]
                    row |= {f"{layer}_gram": gram(maps)[0].cpu().numpy() for layer, maps in found.items()}
                yield {name: torch.from_numpy(values).half().numpy() for name, values in row.items()}

        recipe = "vgg maps", _VERSION, self._network, side, layers
        return derived(self._style, recipe, rows)

    def columns(self, layers: tuple[str, ...], cosine: bool) -> tuple[np.ndarray, np.ndarray]:
        """The projection of the columns, and the exemplar photos' projected columns, N×D×H×W."""

        def of(pair: Pair) -> Tensor:
            return columns(self._features(pair.canvas_photo, layers), cosine)

        def rows() -> Iterator[dict[str, np.ndarray]]:
            pairs = self._style.pairs
            sample = {pair: of(pair) for pair in pairs[:: -(-len(pairs) // _AXES_PAIRS)]}
            axes = principal_axes([each[::2, ::2] for each in sample.values()]).cpu().numpy()
            yield {"axes": axes}
            for pair in progress.track(pairs, "Preparing the search"):
                yield {"columns": projected(sample.pop(pair) if pair in sample else of(pair), axes)}

        arrays = derived(self._style, ("vgg columns", _VERSION, self._network, "photo", layers, cosine), rows)
        return arrays["axes"][0], arrays["columns"]
