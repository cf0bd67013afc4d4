"""The stage that exemplar methods share: from any portrait to the canvas."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from facesketch.face.portrait import Sitter
from facesketch.imaging.arrays import Grey, Rgb
from facesketch.imaging.geometry import CANVAS, Grid
from facesketch.methods.base import Job, Method, Tone

_CHEEKS = np.s_[135:170, 68:132]
_TOP_CORNERS = np.s_[5:35, np.r_[5:25, 175:195]]
CANVAS_FADE = Grid(CANVAS, np.eye(3)).inside(CANVAS, np.eye(3), feather=12)


class CanvasMethod(Method):
    """A method that draws one aligned 200×250 photo at a time."""

    @abstractmethod
    def draw_canvas(self, photo: Rgb, job: Job) -> Grey: ...

    def tone(self, sitter: Sitter, region: Grid, job: Job) -> Tone:
        if sitter.aligned:
            return Tone(self.draw_canvas(sitter.photo.view(sitter.canvas), job), sitter.canvas)
        drawn = self.draw_canvas(self.in_studio(sitter, not job.background), job)
        return Tone(1 - (1 - drawn) * CANVAS_FADE, sitter.canvas)

    @cached_property
    def _studio(self) -> tuple[np.ndarray, np.ndarray]:
        """The usual colours of skin and backdrop in the style's photos."""
        photos = np.stack([pair.canvas_photo for pair in self.style.pairs[:64]])
        skin, backdrop = (
            np.median(photos[:, *part].reshape(-1, 3), axis=0) for part in (_CHEEKS, _TOP_CORNERS)
        )
        return skin, backdrop

    def in_studio(self, sitter: Sitter, blank: bool = True) -> Rgb:
        """The sitter on the canvas, under the light and before the backdrop that the exemplars had."""
        skin, backdrop = self._studio
        photo = sitter.photo.view(sitter.canvas)
        own = np.median(photo[_CHEEKS].reshape(-1, 3), axis=0)
        lit = photo * np.clip(skin / (own + 1), 0.4, 4)
        person = sitter.mask.on(sitter.canvas)[..., None] if blank else 1
        return (person * lit.clip(0, 255) + (1 - person) * backdrop).round().astype(np.uint8)
