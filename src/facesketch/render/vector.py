"""Layers as SVG and PDF. A pen's strokes are centre lines, and a pencil's are filled outlines."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np
from PIL import Image
lazy from reportlab.lib.utils import ImageReader
lazy from reportlab.pdfgen.canvas import Canvas

from facesketch.imaging import images
from facesketch.imaging.data_urls import data_url
from facesketch.options import MM_PER_INCH
from facesketch.render.layers import WHITE, Box, Colour, Layers
from facesketch.render.paper import darkening
from facesketch.render.pixels import darkness_of, on_paper
from facesketch.render.strokes import Strokes
from facesketch.render.travel import shortest_order

_STEPS = 10  # coordinates are whole numbers of these to a unit of the page
_OPACITIES = 40
_SMUDGE_SCALE = 2
_PENS = 12  # the most inks that a plotter is asked for


@dataclass(frozen=True)
class _Path:
    points: np.ndarray
    colour: Colour
    opacity: float


def svg(layers: Layers, sheet: tuple[float, float], box: Box, comment: str = "") -> bytes:
    """`sheet` and `box` are in millimetres."""
    unit = box[3] / layers.page[1] / _STEPS
    view = " ".join(f"{each / unit:.1f}" for each in (-box[0], -box[1], *sheet))
    # As a style, since a plotter would trace a rectangle.
    paper = f' style="background:{_hex(layers.paper)}"' if layers.paper and layers.cutout is None else ""
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{sheet[0]:.2f}mm" height="{sheet[1]:.2f}mm" viewBox="{view}"{paper}>',
        f"<!-- {comment} -->",
    ]
    if paper and not layers.pencil.pen:
        x, y, width, height = view.split()
        fill = _hex(layers.paper or WHITE)
        lines.append(f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>')
    if under := _underlay(layers):
        lines.append(
            f'<image width="{layers.page[0] * _STEPS}" height="{layers.page[1] * _STEPS}" '
            f'xlink:href="{data_url(images.encode(under))}"/>'
        )
    if layers.pencil.pen:
        for colour, paths in groupby(_paths(layers), lambda path: path.colour):  # one layer a pen
            lines.append(
                f'<g fill="none" stroke="{_hex(colour)}" stroke-width="{layers.pencil.width * _STEPS:g}" '
                'stroke-linecap="round" stroke-linejoin="round">'
            )
            lines += [*(f'<path d="{_relative(path.points)}"/>' for path in paths), "</g>"]
    else:
        lines += (
            f'<path fill="{_hex(one.colour)}" fill-opacity="{one.opacity:g}" d="{_relative(one.points)}z"/>'
            for one in _paths(layers)
        )
    return "\n".join([*lines, "</svg>\n"]).encode()


def pdf(layers: Layers, sheet: tuple[float, float], box: Box, comment: str = "") -> bytes:
    """`sheet` and `box` are in millimetres."""
    content, point = io.BytesIO(), 72 / MM_PER_INCH
    canvas = Canvas(content, (sheet[0] * point, sheet[1] * point), pageCompression=1, invariant=1)
    canvas.setCreator("facesketch")
    canvas.setAuthor("")
    canvas.setTitle("Drawing")
    canvas.setSubject("")
    canvas.scale(point, point)
    if layers.paper and layers.paper != WHITE and layers.cutout is None:
        canvas.setFillColorRGB(*np.divide(layers.paper, 255).tolist())
        canvas.rect(0, 0, *sheet, stroke=0, fill=1)
    if under := _underlay(layers):
        canvas.drawImage(ImageReader(under), box[0], sheet[1] - box[1] - box[3], box[2], box[3], mask="auto")
    unit = box[3] / layers.page[1] / _STEPS
    canvas.transform(unit, 0, 0, -unit, box[0], sheet[1] - box[1])
    canvas.setLineWidth(layers.pencil.width * _STEPS)
    canvas.setLineCap(1)
    canvas.setLineJoin(1)
    choose, paint = (canvas.setStrokeColorRGB, "S") if layers.pencil.pen else (canvas.setFillColorRGB, "f")
    for (colour, opacity), paths in groupby(_paths(layers), lambda path: (path.colour, path.opacity)):
        choose(*np.divide(colour, 255).tolist(), alpha=None if layers.pencil.pen else opacity)
        for path in paths:
            operators = "{} {} m " + "{} {} l " * (len(path.points) - 1) + paint
            canvas.addLiteral(operators.format(*path.points.ravel().tolist()))
    canvas.save()
    # After the table of offsets, which then stay true, and near the end, where it is looked for.
    body, mark, end = content.getvalue().rpartition(b"trailer")
    return body + f"% ({comment})\n".encode() + mark + end


def _underlay(layers: Layers) -> Image.Image | None:
    """What is not strokes, on transparency: the smudge, and the paper of a cutout."""
    if not layers.smudge.any() and layers.cutout is None:
        return None
    none = None if layers.pigments is None else layers.pigments[:0]
    bare = replace(layers, strokes=Strokes.none(), pigments=none)
    if layers.cutout is None:
        bare = replace(bare, paper=None)
    return on_paper(bare, darkness_of(bare, (layers.page[0] * _SMUDGE_SCALE, layers.page[1] * _SMUDGE_SCALE)))


def _paths(layers: Layers) -> Iterator[_Path]:
    strokes = layers.strokes
    if not len(strokes):
        return
    if layers.pigments is None:
        colours = np.tile(layers.colour, (len(strokes), 1))
    else:
        colours = np.round(255 * (1 - layers.pigments)).clip(0, 255).astype(int)
    yield from _centre_lines(strokes, colours) if layers.pencil.pen else _outlines(strokes, colours)


def _centre_lines(strokes: Strokes, colours: np.ndarray) -> Iterator[_Path]:
    """Pen by pen, the palest first, and in the order of least travel."""
    inks = Image.fromarray(colours[None].astype(np.uint8)).quantize(_PENS).convert("RGB")
    pens, chosen = np.unique(np.asarray(inks)[0], axis=0, return_inverse=True)
    for pen in np.argsort(-pens.sum(axis=1, dtype=int)):
        own = strokes.taken(np.flatnonzero(chosen == pen))
        own = own.taken(*shortest_order(own))
        points = _whole(own.points)
        for span in own.spans():
            yield _Path(cv2.approxPolyDP(points[span], 1, False)[:, 0], tuple(pens[pen].tolist()), 1)


def _outlines(strokes: Strokes, colours: np.ndarray) -> Iterator[_Path]:
    """A shape has one opacity, so where the pressure falls it narrows instead."""
    amounts = darkening(strokes.pressures)
    firm = np.sqrt(np.maximum.reduceat(amounts, strokes.starts) * strokes.means(amounts))
    opacities = np.maximum(np.round(firm * _OPACITIES), 1) / _OPACITIES
    widths = strokes.widths * amounts / strokes.by_point(opacities)
    at, last = np.arange(len(widths)), strokes.by_point(strokes.counts - 1)
    heading = strokes.points[at + (strokes.ranks < last)] - strokes.points[at - (strokes.ranks > 0)]
    aside = heading[:, ::-1] * (1, -1) * (widths / 2 / (np.hypot(*heading.T) + 1e-6))[:, None]
    left, right = _whole(strokes.points + aside), _whole(strokes.points - aside)
    for span, colour, opacity in zip(strokes.spans(), colours.tolist(), opacities.tolist(), strict=True):
        yield _Path(np.concatenate([left[span], right[span][::-1]]), tuple(colour), round(opacity, 3))


def _whole(points: np.ndarray) -> np.ndarray:
    return np.round((points + 0.5) * _STEPS).astype(np.int32)


def _relative(points: np.ndarray) -> str:
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())) or "0 0"
    return f"M{points[0, 0]} {points[0, 1]}l{steps.replace(' -', '-')}"


def _hex(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"
