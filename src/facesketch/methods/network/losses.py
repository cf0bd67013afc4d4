"""What the network is asked for: lines in the right place, with the artist's texture around them."""

import torch
from torch import Tensor
from torch.nn import functional

from facesketch.methods.neural.features import gram

LAYERS = ("conv2_1", "conv3_1")


def drawing_loss(
    drawn: Tensor, sketch: Tensor, got: list[Tensor], wanted: list[Tensor], roughness: float
) -> Tensor:
    """`got` and `wanted` are the two pictures' features at `LAYERS`.

    Pixel losses alone reward a blur, since no one can say where each stroke of a hatching falls. The
    texture, grain and shades terms ask for the right strokes in a region without fixing their places.
    """
    content = _relative(got[1], wanted[1])
    texture = sum(_relative(gram(_cells(a)), gram(_cells(b))) for a, b in zip(got, wanted, strict=True))
    tone = functional.avg_pool2d(drawn - sketch, 6).square().mean().sqrt()
    grain = (_grain(drawn) - _grain(sketch)).abs().mean()
    shades = (_shades(drawn) - _shades(sketch)).abs().mean()
    places = 4 * tone + (1 - _ssim(drawn, sketch)) + content + 2 * edge_mismatch(drawn, sketch)
    return places + roughness * (0.3 * texture + 7 * grain + 4 * shades)


def edge_mismatch(a: Tensor, b: Tensor) -> Tensor:
    """A faint line where the artist drew a firm one costs nearly as much as none."""
    slope_a, slope_b = _slope(a), _slope(b)
    return ((slope_a - slope_b).square() / (slope_a.square() + slope_b.square() + 0.0025)).mean()


def _slope(picture: Tensor) -> Tensor:
    """The length of Scharr's gradient."""
    squares = []
    for turned in picture, picture.mT:
        across = turned[..., 2:] - turned[..., :-2]
        squares.append((3 * (across[..., :-2, :] + across[..., 2:, :]) + 10 * across[..., 1:-1, :]).square())
    return ((squares[0] + squares[1].mT) / 256 + 1e-5).sqrt()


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
