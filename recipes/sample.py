"""Draws the README's picture: the sample portrait in each built-in style, and a detail of an A3 print."""

from pathlib import Path

from PIL import Image

from facesketch import SAMPLE, Sketcher, images
from facesketch.face.portrait import Portrait
from facesketch.imaging.geometry import apply
from facesketch.options import DrawOptions

_STYLES = "pencil", "graphite", "ink", "outline", "bold", "fine"
_PANEL = 320, 400
_A3_HEIGHT = 3770  # of the drawing, within the sheet's margins


def main() -> None:
    portrait = Portrait.of(images.read_photo(SAMPLE), DrawOptions())
    drawings = {style: Sketcher(style).sketch_portrait(portrait) for style in _STYLES}
    panels = [Image.fromarray(portrait.photo.view(portrait.grid, fill=255))]
    panels += [
        *(drawing.image() for drawing in drawings.values()),
        drawings["graphite"].image(colour="photo"),
    ]
    width, height = _PANEL
    sheet = Image.new("RGB", (6 * width, 2 * height))
    for index, panel in enumerate(panels):
        sheet.paste(panel.resize(_PANEL, Image.Resampling.LANCZOS), (index % 4 * width, index // 4 * height))
    eye = (
        apply(portrait.grid.from_photo, portrait.sitters[0].face.eyes[0]) * _A3_HEIGHT / portrait.grid.size[1]
    )
    left, top = round(eye[0]) - 400, round(eye[1]) - 450
    detail = drawings["graphite"].image(size=_A3_HEIGHT).crop((left, top, left + 2 * width, top + 2 * height))
    sheet.paste(detail, (4 * width, 0))
    sheet.save(Path(__file__).parents[1] / "docs/sample.jpg", quality=88)


if __name__ == "__main__":
    main()
