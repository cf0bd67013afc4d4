"""The stage that exemplar methods share: from any portrait to the canvas, and back."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import cv2
import numpy as np

from facesketch.face.landmarks import fit_face
from facesketch.face.portrait import Sitter
from facesketch.imaging import images
from facesketch.imaging.arrays import Grey, Mask, Points, Rgb
from facesketch.imaging.flow import gradient
from facesketch.imaging.geometry import CANVAS, Grid, Pyramid, apply, blur, smoothstep, warp
from facesketch.imaging.optical_flow import moved
from facesketch.methods.base import Job, Method, Tone
from facesketch.methods.histogram import Histogram
from facesketch.methods.lines import Lines
from facesketch.runtime import progress
from facesketch.style.cache import derived
from facesketch.style.exemplar import sample, shade_of
from facesketch.style.pair import Pair
from facesketch.style.posing import mesh_offsets

_VERSION = 1
_CHEEKS = np.s_[135:170, 68:132]
_TOP_CORNERS = np.s_[5:35, np.r_[5:25, 175:195]]
_STIFFNESS = 0.01  # of the warp between poses: a turn and a smile go, and the shapes of features stay
CANVAS_FADE = Grid(CANVAS, np.eye(3)).inside(CANVAS, np.eye(3), feather=12)


class CanvasMethod(Method):
    """A method that draws one aligned 200×250 photo at a time.

    Any other sitter is first given the exemplars' pose, light and backdrop. The drawing is moved back onto
    the photo, whose own lines stay wherever it does not fit them, and beyond the canvas.
    """

    poses_pairs: ClassVar[bool] = True  # false for a method that reads no pair while it draws

    @abstractmethod
    def draw_canvas(self, photo: Rgb, job: Job) -> Grey: ...

    def tone(self, sitter: Sitter, region: Grid, job: Job) -> Tone:
        if sitter.aligned:
            return Tone(self.draw_canvas(sitter.photo.view(sitter.canvas), job), sitter.canvas)
        own, photo = self._own_lines.tone(sitter, region, job), self.in_studio(sitter, not job.background)
        there = back = np.zeros((*CANVAS[::-1], 2), np.float32)
        if sitter.face and self.style.pairs:
            mesh = apply(sitter.canvas.from_photo, sitter.face.landmarks)
            there = mesh_offsets(self._pose, mesh, CANVAS, _STIFFNESS)
            back = mesh_offsets(mesh, self._pose, CANVAS, _STIFFNESS)
        drawn = moved(self._posed.draw_canvas(moved(photo, there), job), back)
        usable = moved(CANVAS_FADE, back).clip(0, 1) * CANVAS_FADE * (1 - _strain(back))
        drawn, usable = (
            warp(each, sitter.canvas.to(own.grid), own.grid.size, fill=0) for each in (1 - drawn, usable)
        )
        return Tone(1 - _merged(1 - own.values, drawn.clip(0, 1), usable, sitter.zoom(own.grid)), own.grid)

    def in_studio(self, sitter: Sitter, blank: bool = True) -> Rgb:
        """The sitter on the canvas, under the light and before the backdrop that the exemplars had."""
        photo = sitter.photo.view(sitter.canvas)
        if not self.style.pairs:
            return photo
        skin, backdrop = self._studio
        own = np.median(photo[_CHEEKS].reshape(-1, 3), axis=0)
        lit = photo * np.clip(skin / (own + 1), 0.4, 4)
        person = sitter.mask.on(sitter.canvas)[..., None] if blank else 1
        return (person * lit.clip(0, 255) + (1 - person) * backdrop).round().astype(np.uint8)

    @cached_property
    def _own_lines(self) -> Method:
        kind = Histogram if self.style.pairs or self.style.drawings else Lines
        return kind(self.style, kind.Settings())

    @cached_property
    def _from_a_studio(self) -> bool:
        """Pairs that came on the canvas share a pose and a backdrop already."""
        return all(pair.aligned for pair in self.style.pairs)

    @cached_property
    def _studio(self) -> tuple[np.ndarray, np.ndarray]:
        """The usual colours of skin and backdrop in the style's photos."""
        photos = np.stack([pair.canvas_photo for pair in self.style.pairs[:64]])
        skin, backdrop = (
            np.median(photos[:, *part].reshape(-1, 3), axis=0) for part in (_CHEEKS, _TOP_CORNERS)
        )
        return skin, backdrop if self._from_a_studio or not self.poses_pairs else np.full(3, 235.0)

    @cached_property
    def _pose(self) -> Points:
        """The mean of the exemplars' meshes, on the canvas."""
        faces = (fit_face(Pyramid(pair.canvas_photo), np.eye(3), 2) for pair in sample(self.style.pairs))
        return np.mean([face.landmarks for face in faces], axis=0)

    @cached_property
    def _posed(self) -> Self:
        """The same method, on pairs that all have that pose, one light and one backdrop."""
        if self._from_a_studio or not self.poses_pairs:
            return self

        def rows() -> Iterator[dict[str, np.ndarray]]:
            for pair in progress.track(self.style.pairs, "Posing the pairs"):
                photo = Pyramid(images.read_photo(pair.photo.png))
                face = fit_face(photo, pair.photo.to_canvas, 2)
                field = mesh_offsets(
                    self._pose, apply(pair.photo.to_canvas, face.landmarks), CANVAS, _STIFFNESS
                )
                lit = self.in_studio(Sitter(photo, pair.photo.to_canvas, face))
                sketch = pair.canvas_sketch / max(0.5, float(np.quantile(pair.canvas_sketch, 0.8)) - 0.01)
                yield {"photos": moved(lit, field), "sketches": moved(sketch, field).clip(0, 1)}

        posed = derived(self.style, ("posed pairs", _VERSION), rows)
        pictures = zip(self.style.pairs, posed["photos"], posed["sketches"], strict=True)
        pairs = [Pair.of(pair.name, photo, sketch, aligned=True) for pair, photo, sketch in pictures]
        return type(self)(replace(self.style, pairs=pairs), self.settings, self.device)


def _strain(field: np.ndarray) -> Mask:
    """Where a warp stretches or folds so much that the photo cannot have shown what belongs there."""
    dx, dy = gradient(field)
    return smoothstep(blur(np.sqrt((dx**2 + dy**2).sum(axis=2)), 3), 0.6, 1.1)


def _merged(own: Mask, drawn: Mask, usable: Mask, zoom: float) -> Mask:
    """The exemplars' ink where its broad tone agrees with the photo's, and the firm lines that it lacks."""
    disputed = smoothstep(np.abs(blur(drawn - own, 3 * zoom)), 0.07, 0.2)
    share = usable.clip(0, 1) * (1 - blur(disputed, 2 * zoom))
    own_lines, drawn_lines = own - shade_of(own, zoom), drawn - shade_of(drawn, zoom)
    near = cv2.dilate(drawn_lines, np.ones((1 + 2 * round(zoom),) * 2, np.uint8))
    lacking = (own_lines - near).clip(0) * smoothstep(blur(own_lines, 0.5 * zoom), 0.04, 0.15)
    return (own + share * (drawn + lacking - own)).clip(0, 1)
