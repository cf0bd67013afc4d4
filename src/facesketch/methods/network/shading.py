"""The tone of the skin, which the network is blind to and most artists in the data leave as bare paper."""

import numpy as np

from facesketch.arrays import Grey
from facesketch.geometry import blur, ramp
from facesketch.methods.network.inputs import Scene

_DEEPEST = 0.36  # the ink on the darkest skin


def skin_darkness(scene: Scene) -> float:
    """0 for pale skin, 1 for the darkest. It is judged against the picture's white, not its exposure."""
    white = max(0.6, float(np.quantile(scene.photo[::4, ::4].max(axis=2), 0.995)) / 255)
    return float(np.clip((0.76 - scene.skin_tone[0] / white) / 0.44, 0, 1))


def skin_shading(scene: Scene) -> Grey:
    """A layer to multiply the drawing by. Highlights, teeth and the whites of the eyes stay light."""
    darkness = skin_darkness(scene)
    if not darkness:
        return np.ones_like(scene.person)
    light, hue = scene.relative()
    alike = 1 - ramp(np.hypot(*blur(hue, 1).transpose(2, 0, 1)), 0.15, 0.35)
    skin = np.maximum(alike * ramp(scene.person, 0.4, 0.8), blur(scene.oval, 2))
    unlit = 1 - ramp(light, 0.55, 1.75)
    return 1 - np.float32(_DEEPEST * darkness) * skin * unlit
