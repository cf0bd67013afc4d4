"""What the network is asked for: lines in the right place, with the artist's texture around them."""

import torch
from torch import Tensor
from torch.nn import functional

from facesketch.nets.edges import gradient_magnitude, gradient_mismatch
from facesketch.nets.unet import STRIDE
from facesketch.nets.vgg import gram

LAYERS = ("conv2_1", "conv3_1")


def drawing_loss(
    drawn: Tensor, sketch: Tensor, near: Tensor, got: list[Tensor], wanted: list[Tensor], roughness: float
) -> Tensor:
    """`near` is the sketch, perhaps moved onto the drawing, and then only the tones pull towards where
    the artist put things. `got` and `wanted` are the features of the drawing and of `near`, at `LAYERS`.

    Pixel losses alone reward a blur, since no one can say where each stroke of a hatching falls. The
    texture, grain and shades terms ask for the right strokes in a region without fixing their places.
    """
    content = _relative(got[1], wanted[1])
    texture = sum(_relative(gram(_cells(a)), gram(_cells(b))) for a, b in zip(got, wanted, strict=True))
    tone = functional.avg_pool2d(drawn - sketch, 6).square().mean().sqrt()
    grain = (_grain(drawn) - _grain(sketch)).abs().mean()
    shades = (_shades(drawn) - _shades(near)).abs().mean()
    edges = gradient_mismatch(gradient_magnitude(drawn), gradient_magnitude(near)).mean()
    places = 4 * tone + (1 - _ssim(drawn, near)) + content + 2 * edges
    return places + roughness * (0.3 * texture + 7 * grain + 4 * shades)


def weave_loss(drawn: Tensor, sketch: Tensor) -> Tensor:
    """A pattern that repeats with its stride is the network's cheapest texture, and looks like cloth."""
    return (_repeating(drawn) - _repeating(sketch)).relu().mean()


def _repeating(picture: Tensor) -> Tensor:
    detail = functional.pad(picture[..., 1:-1, 1:-1] - functional.avg_pool2d(picture, 3, 1), (1, 1, 1, 1))
    tiles = _cells(detail).unflatten(3, (-1, STRIDE)).unflatten(2, (-1, STRIDE))
    return (tiles.mean((2, 4)).square().mean((1, 2, 3)) + 1e-7).sqrt()


def _shades(picture: Tensor) -> Tensor:
    """The sorted greys of each cell of 48 pixels: dark lines on white differ from an even grey."""
    return _cells(picture[..., ::2, ::2]).flatten(1).sort().values


def _relative(got: Tensor, wanted: Tensor) -> Tensor:
    got, wanted = got.float(), wanted.float()
    return functional.mse_loss(got, wanted) / wanted.square().mean()


def _cells(maps: Tensor) -> Tensor:
    """Each crop as nine smaller ones."""
    return torch.cat([cell for band in maps.chunk(3, dim=2) for cell in band.chunk(3, dim=3)])


def _grain(picture: Tensor) -> Tensor:
    """How much neighbouring pixels differ, in four directions, over cells of 36 pixels."""
    a, b, c, d = picture[..., :-1, :-1], picture[..., :-1, 1:], picture[..., 1:, :-1], picture[..., 1:, 1:]
    energy = torch.cat([a - b, a - c, a - d, b - c], dim=1).square()
    return (functional.avg_pool2d(energy, 36, ceil_mode=True) + 1e-4).sqrt()


def _ssim(a: Tensor, b: Tensor) -> Tensor:
    planes = torch.cat([a, b, a * a + b * b, a * b], dim=1)
    mean_a, mean_b, squares, product = functional.avg_pool2d(planes, 7, stride=3).unbind(1)
    cross, power = mean_a * mean_b, mean_a**2 + mean_b**2
    return (
        (2 * cross + 1e-4) / (power + 1e-4) * (2 * (product - cross) + 9e-4) / (squares - power + 9e-4)
    ).mean()
