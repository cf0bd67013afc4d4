from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import torch

from facesketch import Style, StyleError
from facesketch.methods.network.tiles import run_tiled
from facesketch.nets import unet
from facesketch.nets.torch_unet import UNet


@pytest.fixture(scope="module")
def weights():
    return Style.load("bold").weights["network"]


def inputs(height, width):
    return np.random.default_rng(0).standard_normal((height, width, unet.INPUTS), np.float32)


def test_opencv_draws_what_torch_draws(weights):
    opencv, reference = unet.load(weights), UNet.of(weights)
    for size in (64, 48), (8, 8), (40, 96):
        assert opencv(inputs(*size)) == pytest.approx(reference.run(inputs(*size)), abs=1e-4)


def test_tiles_leave_no_seams_and_keep_to_their_size(weights):
    network, sides = unet.load(weights), []

    def watched(part):
        sides.extend(part.shape[:2])
        return network(part)

    whole = run_tiled(network, inputs(301, 270))
    assert whole.std() > 0.02  # a blank page would have no seams either
    assert run_tiled(watched, inputs(301, 270), tile=224) == pytest.approx(whole, abs=1e-4)
    assert max(sides) <= 224


def test_threads_may_share_networks_of_several_styles(weights):
    jobs = [(unet.load(each), inputs(32, 32)) for each in (weights, UNet().export())]
    jobs.append((jobs[0][0], inputs(48, 16)))
    alone = [network(picture) for network, picture in jobs]
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda job: job[0](job[1]), jobs * 4)
    assert all(map(np.array_equal, together, alone * 4, strict=True))


def test_an_exported_style_draws_as_it_did_in_the_shared_network():
    shared, picture = UNet(styles=2), inputs(32, 32)
    for layer in shared.layers.values():
        torch.nn.init.normal_(layer.styles, 0, 0.2)
    alone = unet.load(shared.export(1))(picture)
    assert np.allclose(alone, shared.run(picture, 1), atol=2e-3)
    assert not np.allclose(alone, shared.run(picture, 0), atol=2e-3)


@pytest.mark.parametrize("bias", [np.float16([np.nan]), np.float16([0, 0])])
def test_weights_that_are_no_numbers_or_do_not_fit_are_refused(weights, bias):
    with pytest.raises(StyleError, match="damaged"):
        unet.load(safetensors.numpy.save(safetensors.numpy.load(weights) | {"last.bias": bias}))
