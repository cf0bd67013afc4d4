import numpy as np
import pytest

from facesketch import SAMPLE
from facesketch.imaging import images
from facesketch.nets import vgg
from facesketch.nets.lpips import lpips


# From the authors' lpips 0.1.4: LPIPS(net="vgg")(changed, crop, normalize=True), grey in all three channels.
@pytest.mark.parametrize(
    ("window", "moved", "darkened"),
    [(np.s_[30:280, 120:320], 0.161772, 0.090119), (np.s_[60:161, 150:227], 0.188319, 0.048485)],
)
def test_lpips_is_the_authors(window, moved, darkened):
    crop = images.read_grey(SAMPLE)[window]
    found = lpips(np.roll(crop, 3, 1), crop), lpips(np.square(crop), crop)
    assert found == pytest.approx((moved, darkened), abs=1e-5)


def test_vgg_still_gives_gradients_after_lpips_has_loaded_it():
    vgg._weights.cache_clear()
    vgg._colour_statistics.cache_clear()
    picture = images.read_grey(SAMPLE)[:16, :16]
    assert lpips(picture, picture) == 0
    pixels = vgg.as_tensor(picture).requires_grad_()
    vgg.features(pixels, ["conv1_2"])[0].sum().backward()
    assert pixels.grad.any()
