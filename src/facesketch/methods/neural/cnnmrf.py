"""Li and Wand's CNNMRF: every feature patch of the drawing resembles some patch of one sketch."""

import cv2
import torch
from torch import Tensor
from torch.nn import functional

from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import CANVAS
from facesketch.imaging.images import to_grey
from facesketch.methods.base import Job, Progress
from facesketch.methods.neural.gatys import CONTENT_LAYER, Transfer, TransferSettings
from facesketch.methods.neural.losses import features_of
from facesketch.methods.neural.optimisation import optimise
from facesketch.nets.vgg import features
from facesketch.runtime.settings import with_defaults

_PATCH_LAYERS = ("conv3_1", "conv4_1")
_SHRINKS = (4, 2, 1)
_SMOOTHNESS = 20.0


def patches(maps: Tensor) -> Tensor:
    """Every 3×3 patch of 1×C×H×W maps, one to a row."""
    return functional.unfold(maps.float(), 3)[0].T


def nearest_patches(drawn: Tensor, style: Tensor) -> Tensor:
    """For each row of `drawn`, the row of `style` with the highest normalised cross-correlation."""
    return style[(drawn.detach() @ functional.normalize(style, dim=1).T).argmax(dim=1)]


class CnnMrf(Transfer):
    Settings = with_defaults(TransferSettings, optimiser="l-bfgs-b", iterations=40, style_weight=0.2)

    def draw_canvas(self, photo: Rgb, job: Job) -> Grey:
        sketch, drawing = self.style_sketch(photo, job), to_grey(photo)
        for level, shrink in enumerate(_SHRINKS):
            size = CANVAS[0] // shrink, CANVAS[1] // shrink
            small_photo, small_sketch = (
                cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (photo, sketch)
            )

            def report(fraction: float, emerging: Grey | None, done: int = level) -> None:
                job.progress((done + fraction) / len(_SHRINKS), emerging)

            drawing = self._at_one_scale(small_photo, small_sketch, cv2.resize(drawing, size), report)
        return drawing

    def _at_one_scale(self, photo: Rgb, sketch: Grey, start: Grey, progress: Progress) -> Grey:
        settings = self.settings
        styles = [patches(maps) for maps in features_of(sketch, _PATCH_LAYERS, settings, self.device)]
        (content,) = features_of(photo, [CONTENT_LAYER], settings, self.device)

        def loss(drawing: Tensor) -> Tensor:
            layers = (*_PATCH_LAYERS, CONTENT_LAYER)
            *shallow, deep = features(drawing, layers, settings.network, getattr(torch, settings.precision))
            total = (deep - content).square().sum()
            for rows, style in zip(map(patches, shallow), styles, strict=True):
                total = total + settings.style_weight * (rows - nearest_patches(rows, style)).square().sum()
            return total + _SMOOTHNESS * sum(drawing.diff(dim=axis).square().sum() for axis in (2, 3))

        return optimise(loss, start, settings, self.device, progress)
