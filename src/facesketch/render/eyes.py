"""Eyes, drawn from their lids and irises: too small for any method's tone, and what is looked at first."""

from dataclasses import dataclass

import cv2
import numpy as np

from facesketch.face import anatomy
from facesketch.imaging.arrays import Mask, Points
from facesketch.imaging.geometry import apply, blur, bounds, scale_of, smoothstep
from facesketch.render.regions import Regions
from facesketch.render.strokes import Stage, Strokes
from facesketch.render.tracing import sample, sample_points
from facesketch.style.strokes import StrokeSettings

_SHUT, _NARROWEST = 0.16, 16  # height over width; width in the page's units
_LEAST_CONTRAST = 0.14  # in log brightness, between white and iris; behind sunglasses or hair there is less
_DIMMEST_WHITE = -0.6  # in log brightness, against lit skin
_LID_HEIGHT = 0.62  # above the iris's centre, in its radii
_LID_POINTS = 25
_CATCHLIGHT, _PUPIL = 0.19, 0.42  # radii, as shares of the iris's


@dataclass(frozen=True, eq=False)
class OpenEye:
    """An eye that the photo shows clearly. Points are in the page's units, and the mask covers `box`."""

    upper: Points
    lower: Points
    centre: np.ndarray
    radius: float
    iris: float  # how much graphite it takes
    lashes: float  # how heavy they are, from 0 to 1
    box: tuple[slice, slice]
    opening: Mask

    @property
    def corner(self) -> np.ndarray:
        return np.array([self.box[1].start, self.box[0].start])


def open_eyes(regions: Regions) -> list[OpenEye]:
    found, clear, page, brightness = [], False, regions.page, regions.fine_brightness
    if regions.size * 80 < _NARROWEST:  # before the cost of fitting them
        return []
    for eye in regions.sitter.eyes:
        upper, lower = (anatomy.spline(apply(page.from_photo, lid), _LID_POINTS) for lid in eye[:2])
        centre, radius = apply(page.from_photo, eye.centre), 1.06 * eye.radius * scale_of(page.from_photo)
        # A lid that clears the iris stares, and in a small photo the model tends to fit one.
        height = float(np.linalg.norm(upper - centre, axis=1).min())
        gaps = lower - upper
        upper = upper + gaps * np.clip(
            (height - _LID_HEIGHT * radius) / (np.linalg.norm(gaps, axis=1).max() + 1e-6), 0, 0.2
        )
        left, top, right, bottom = bounds(np.vstack([upper, lower]), page.size, margin=radius)
        box = np.s_[top:bottom, left:right]
        opening = anatomy.filled((right - left, bottom - top), np.vstack([upper, lower[::-1]]) - (left, top))
        y, x = np.mgrid[box]
        away = np.hypot(x - centre[0], y - centre[1]) / radius
        iris, white = (brightness[box][(opening > 0.9) & part] for part in (away < 0.85, away > 1.1))
        if eye.openness < _SHUT or min(iris.size, white.size) < 5:
            continue
        level, whitest = float(np.median(iris)), float(np.quantile(white, 0.8))
        if whitest - level < _LEAST_CONTRAST / 2 or whitest < _DIMMEST_WHITE - 0.35:
            continue
        clear |= whitest - level > _LEAST_CONTRAST and whitest > _DIMMEST_WHITE
        fringe = sample_points(brightness, upper[2:12] + 0.25 * (upper[2:12] - lower[2:12]))
        found.append(
            OpenEye(
                upper,
                lower,
                centre,
                radius,
                float(np.interp(0.5 * whitest - level, (0.2, 1.25), (0.38, 1.4))),
                float(np.interp(-fringe.mean(), (0.55, 1.2), (0, 1))),
                box,
                opening,
            )
        )
    return found if clear else []  # one clear eye vouches for a dim one, so that they match


def eye_marks(
    eye: OpenEye, light: np.ndarray, pencil: StrokeSettings, rng: np.random.Generator
) -> tuple[Strokes, np.ndarray]:
    """The strokes, and the smudge over the eye's box. The catchlight lies towards `light`, a unit vector."""
    catchlight = eye.centre + 0.36 * eye.radius * light
    under_lid = eye.upper[np.abs(eye.upper[:, 0] - catchlight[0]).argmin(), 1]
    catchlight[1] = max(catchlight[1], under_lid + 0.36 * eye.radius)
    shadow = 1 - blur(np.roll(eye.opening, round(0.35 * eye.radius), axis=0), 0.25 * eye.radius)

    def tone(points: np.ndarray) -> np.ndarray:
        away, glint = (np.linalg.norm(points - at, axis=2) / eye.radius for at in (eye.centre, catchlight))
        local = (points - eye.corner).astype(np.float32)
        shade = sample(shadow, local)
        lit = smoothstep(
            (eye.centre - points) @ light / eye.radius, 0.1, 0.7
        )  # light falls through the cornea
        iris = eye.iris * (1 - 0.45 * lit) + 0.55 * smoothstep(away, 0.72, 0.95) + 0.5 * shade
        iris += 1.3 * (1 - smoothstep(away, _PUPIL - 0.07, _PUPIL + 0.07))
        inside = 1 - smoothstep(away, 0.96, 1.06)
        clear = smoothstep(glint, _CATCHLIGHT, _CATCHLIGHT + 0.07) * sample(eye.opening, local)
        return ((inside * iris + (1 - inside) * (0.02 + 0.26 * shade)) * clear).astype(np.float32)

    width = min(pencil.width, 1.1) if not pencil.pen else pencil.width
    radii = np.arange(eye.radius - 0.4 * width, 0, -0.8 * width)[:, None]
    angles = np.linspace(0, 2 * np.pi, 64) + rng.uniform(0, 2 * np.pi, radii.shape)
    rings = eye.centre + np.dstack([radii * np.cos(angles), radii * np.sin(angles)])
    wanted = tone(rings)
    rings += rng.normal(0, 0.012 * eye.radius, (len(rings), 1, 2))  # no hand draws a true circle
    if pencil.pen:
        pressures = (wanted > np.resize([0.3, 1.25, 0.8], radii.shape)).astype(np.float32)
    else:
        turn = angles + rng.normal(0, 0.05, radii.shape)
        fibres = np.interp(turn, np.linspace(0, 2 * np.pi, 30), rng.lognormal(0, 0.3, 30), period=2 * np.pi)
        pressures = fibres * wanted * (wanted > 0.2) * 0.54 * rng.lognormal(0, 0.22, radii.shape)
    iris = Strokes.along(rings, pressures, width, Stage.FEATURES, 3)
    rubbed = tone(np.dstack([*np.mgrid[eye.box][::-1]]))
    return Strokes.joined([_lids(eye, pencil, rng), iris]), np.minimum(rubbed, 0.14 + 0.22 * rubbed)


def _lids(eye: OpenEye, pencil: StrokeSettings, rng: np.random.Generator) -> Strokes:
    """A firm upper lid that thickens towards the outer corner, a light lower one, and lashes."""
    along, radius = np.linspace(0, 1, _LID_POINTS), eye.radius
    inward = eye.upper[-1] - eye.upper[0]
    inward /= np.linalg.norm(inward)
    up = np.array([inward[1], -inward[0]])
    up *= np.sign(up @ (eye.upper - eye.lower).sum(axis=0))
    thickness = (radius * (0.15 + 0.1 * eye.lashes) + 0.4 * pencil.width) * np.sin(
        np.pi * (0.06 + 0.9 * along) ** 0.65
    ) ** 0.7
    count = max(2, round(thickness.max() / pencil.width / 0.7)) if pencil.pen else 2
    lids = eye.upper + np.linspace(0, 0.8, count)[:, None, None] * thickness[:, None] * up
    upper = Strokes.along(
        lids, np.full(lids.shape[:2], 0.4 + 0.7 * pencil.pressure), 0.75 * thickness + 0.3, Stage.FEATURES
    )
    faint = 0.3 * (1 - 0.6 * along) * (along < (0.6 if pencil.pen else 2))
    lower = Strokes.along(eye.lower[None], faint[None], 0.08 * radius, Stage.FEATURES)

    at = np.sort(rng.uniform(0.02, 0.62, round((7 + 9 * eye.lashes) * (0.5 if pencil.pen else 1))))
    roots = np.column_stack([np.interp(at, along, lids[-1][:, axis]) for axis in (0, 1)])
    reach = radius * (0.2 + 0.33 * eye.lashes) * rng.uniform(0.7, 1.2, len(at)) * (1.1 - at)
    t = np.linspace(0, 1, 5)[:, None]
    curl = -inward * (1.25 - 1.8 * at)[:, None, None] * t * (1.3 - 0.5 * t) + up * t * (0.25 + 0.6 * t)
    paths = roots[:, None] + reach[:, None, None] * curl
    lashes = Strokes.along(paths, np.full(paths.shape[:2], 0.7), 0.07 * radius, Stage.FEATURES)
    return Strokes.joined([upper, lower.tapered(), lashes.tapered(0.01, 0.8)])


def light_of(regions: Regions) -> np.ndarray:
    """Where the light comes from: above, and on the side of the brighter cheek."""
    sides = [
        cv2.mean(regions.light, ((regions.face > 0.5) & side).view(np.uint8))[0]
        for side in (regions.x < 100, regions.x > 100)
    ]
    return np.array([0.7 if sides[1] > sides[0] else -0.7, -0.7])
