"""The tone of the skin in an aligned face, which the network leaves as bare paper."""

import numpy as np

from facesketch.face.scene import Scene
from facesketch.imaging.arrays import Grey
from facesketch.imaging.geometry import blur, smoothstep

_DEEPEST = 0.5  # the darkest skin, as a share of the ink in the face's lines, which must show through it
_BARE = 0.04  # more ink than this on the lit part of a face is the artist's own shading
_USUALLY_UNLIT = 0.7


def skin_darkness(scene: Scene) -> float:
    """0 for pale skin, 1 for the darkest. It is judged against the picture's white, not its exposure."""
    white = max(0.6, float(np.quantile(scene.photo[::4, ::4].max(axis=2), 0.995)) / 255)
    return float(np.clip((0.76 - scene.skin_tone[0] / white) / 0.44, 0, 1))


def skin_shading(scene: Scene, drawing: Grey, darkness: float) -> Grey:
    """A layer to multiply the drawing by. Highlights, teeth and the whites of the eyes stay light."""
    face = drawing[scene.oval > 0.5]
    if darkness <= 0 or not face.size:
        return np.ones_like(scene.person)
    light, hue = scene.relative()
    alike = 1 - smoothstep(np.hypot(*blur(hue, 1).transpose(2, 0, 1)), 0.15, 0.35)
    skin = np.maximum(alike * smoothstep(scene.person, 0.4, 0.8), blur(scene.oval, 2))
    unlit = 1 - smoothstep(light, 0.55, 1.75)
    depth = _DEEPEST * (1 - np.quantile(face, 0.03)) * darkness
    shaded_already = max(0, np.quantile(drawing, 0.95) - np.quantile(face, 0.75) - _BARE)
    return 1 - np.float32(max(0, depth - shaded_already / _USUALLY_UNLIT)) * skin * unlit
