"""Gatys et al.'s style transfer: the photo's content under one sketch's Gram matrices."""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.errors import SettingError
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.images import to_grey
from facesketch.methods.base import Job
from facesketch.methods.canvas import CanvasMethod
from facesketch.methods.neural.losses import feature_loss, features_of
from facesketch.methods.neural.optimisation import optimise
from facesketch.methods.neural.settings import LAYERS, OptimiserSettings
from facesketch.nets.vgg import gram
from facesketch.runtime.settings import setting, with_defaults

CONTENT_LAYER = "conv4_2"


@dataclass(frozen=True)
class TransferSettings(OptimiserSettings):
    exemplar: int = setting(0, "The pair whose sketch is the style, from 1; 0 is the most alike.", 0, 20_000)
    style_weight: float = setting(1000.0, "The style loss against the content loss.", 0, 1e9)


class Transfer(CanvasMethod):
    """A method that takes its style from one sketch."""

    def style_sketch(self, photo: Rgb, job: Job) -> Grey:
        pairs, chosen = self.style.pairs, self.settings.exemplar
        self.require_pairs(max(1, chosen), f"exemplar={chosen}")
        if chosen - 1 == job.without:
            raise SettingError(f"exemplar={chosen} is the pair that is left out")
        if not chosen:
            self.require_pairs(1, "style transfer", job)
            distances = [
                np.inf if i == job.without else cv2.norm(photo, p.canvas_photo) for i, p in enumerate(pairs)
            ]
            chosen = 1 + int(np.argmin(distances))
        return pairs[chosen - 1].canvas_sketch


class Gatys(Transfer):
    Settings = with_defaults(TransferSettings, optimiser="l-bfgs-b", iterations=100)

    def draw_canvas(self, photo: Rgb, job: Job) -> Grey:
        settings, layers = self.settings, (*LAYERS, "conv5_1")
        maps = features_of(self.style_sketch(photo, job), layers, settings, self.device)
        grams = {layer: gram(each)[0] for layer, each in zip(layers, maps, strict=True)}
        (content,) = features_of(photo, [CONTENT_LAYER], settings, self.device)
        loss = feature_loss(
            settings, {CONTENT_LAYER: (1.0, content)}, grams, settings.style_weight / len(layers)
        )
        return optimise(loss, to_grey(photo), settings, self.device, job.progress)
